//! Waiting for requests and testing them: one, any, some or all.

use std::ffi::c_int;

use mpio_base::{Class, Error};
use mpio_core::Request as Operation;
use mpio_file_abi::{Out, OutArray, Raise, export, length};

use crate::{
    constants::UNDEFINED,
    errhandler::{ErrorTarget, NoObject},
    error::class_number,
    handle::Request,
    process::process,
    request::Completion,
    status::{Status, StatusOut, Statuses},
};

type Result<T = ()> = std::result::Result<T, Failure>;

/// A `const MPI_Request []`.
type RequestsIn = Out<Request>;

const INSPECT: &str = "MPI_Request_get_status";

enum Failure {
    Call(Error),
    /// An operation failed, and the call returns this code.
    Operation(Completion, c_int),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Call(error)
    }
}

/// Sends an operation's error to the object that it belongs to.
struct Owner;

impl Raise for Owner {
    type Error = Failure;

    fn raise(self, call: &'static str, failure: Failure) -> c_int {
        match failure {
            Failure::Call(error) => NoObject.raise(call, error),
            Failure::Operation(Completion { status, error_target }, code) => error_target
                .as_deref()
                .unwrap_or(&NoObject as &dyn ErrorTarget)
                .report(code, status.error),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Wait,
    Test,
    /// Tests, and leaves the requests as they are.
    Inspect,
}

impl Mode {
    /// Whether `ready` holds, after as much progress as this mode makes.
    #[inline]
    fn reach(self, mut ready: impl FnMut() -> bool) -> Result<bool> {
        let process = process()?;
        if ready() {
            return Ok(true);
        }
        if self == Self::Wait {
            process.wait_until(ready);
            return Ok(true);
        }
        process.poll();
        Ok(ready())
    }

    #[inline]
    fn end(self, request: Out<Request>) -> Result<Completion> {
        Ok(match self {
            Self::Wait => Request::retire(request, "MPI_Wait"),
            Self::Test => Request::retire(request, "MPI_Test"),
            Self::Inspect => request.get()?.inspect(INSPECT),
        }?)
    }

    #[inline]
    fn one(
        self,
        request: Request,
        status: StatusOut,
        flag: Option<Out<c_int>>,
        end: impl FnOnce() -> Result<Completion>,
    ) -> Result {
        status.check()?;
        let operation = request.operation()?;
        let is_done = self.reach(|| operation.as_ref().is_none_or(Operation::is_done))?;
        set_flag(flag, is_done)?;
        match operation {
            Some(_) if is_done => conclude(end()?, status),
            Some(_) => Ok(()),
            None => Ok(status.set_with_error(Status::EMPTY)?),
        }
    }

    fn any(
        self,
        list: List,
        index: Out<c_int>,
        flag: Option<Out<c_int>>,
        status: StatusOut,
    ) -> Result {
        status.check().and(index.set(UNDEFINED))?;
        set_flag(flag, self.reach(|| list.is_idle() || list.done().next().is_some())?)?;
        match list.done().next() {
            Some(found) => {
                index.fit(found).and(set_flag(flag, true))?;
                conclude(self.end(list.handles.at(found))?, status)
            }
            None if list.is_idle() => Ok(status.set_with_error(Status::EMPTY)?),
            None => Ok(()),
        }
    }

    fn some(
        self,
        list: List,
        count: Out<c_int>,
        indices: OutArray<c_int>,
        statuses: Statuses,
    ) -> Result {
        count.set(UNDEFINED)?;
        if list.is_idle() {
            return Ok(());
        }
        statuses.at(0).check().and(indices.at(0).check())?;
        self.reach(|| list.done().next().is_some())?;
        let done: Vec<_> = list.done().collect();
        count.fit(done.len()).and(indices.fill(done.iter().map(|&index| index as c_int)))?;
        self.conclude_many(&list, done.into_iter(), statuses)
    }

    fn all(self, list: List, flag: Option<Out<c_int>>, statuses: Statuses) -> Result {
        if !list.operations.is_empty() {
            statuses.at(0).check()?;
        }
        let mut pending = list.operations.iter().flatten().peekable();
        let is_done = self.reach(|| {
            while pending.next_if(|operation| operation.is_done()).is_some() {}
            pending.peek().is_none()
        })?;
        set_flag(flag, is_done)?;
        if is_done { self.conclude_many(&list, 0..list.operations.len(), statuses) } else { Ok(()) }
    }

    fn conclude_many(
        self,
        list: &List,
        indices: impl Iterator<Item = usize>,
        statuses: Statuses,
    ) -> Result {
        let mut failed = None;
        for (place, index) in indices.enumerate() {
            let completion = list.operations[index]
                .as_ref()
                .map(|_| self.end(list.handles.at(index)))
                .transpose()?;
            statuses.at(place).set_with_error(
                completion.as_ref().map_or(Status::EMPTY, |completion| completion.status),
            )?;
            failed = failed.or(completion.filter(|completion| completion.status.error != 0));
        }
        failed.map_or(Ok(()), |completion| {
            Err(Failure::Operation(completion, class_number(Class::InStatus)))
        })
    }
}

fn set_flag(flag: Option<Out<c_int>>, value: bool) -> mpio_base::Result<()> {
    flag.map_or(Ok(()), |flag| flag.set(value.into()))
}

#[inline]
fn conclude(completion: Completion, status: StatusOut) -> Result {
    status.set(completion.status)?;
    match completion.status.error {
        0 => Ok(()),
        code => Err(Failure::Operation(completion, code)),
    }
}

struct List {
    handles: OutArray<Request>,
    /// `None` for a request that is null or inactive.
    operations: Vec<Option<Operation>>,
}

impl List {
    fn new(count: c_int, handles: OutArray<Request>) -> Result<Self> {
        length(count)?;
        let operations = handles.iter().map(|handle| handle.get()?.operation());
        Ok(Self { handles, operations: operations.collect::<mpio_base::Result<_>>()? })
    }

    fn is_idle(&self) -> bool {
        self.operations.iter().all(Option::is_none)
    }

    fn done(&self) -> impl Iterator<Item = usize> {
        (0..self.operations.len())
            .filter(|&index| self.operations[index].as_ref().is_some_and(Operation::is_done))
    }
}

export! {
    fn Wait(request: Out<Request>, status: StatusOut) [Owner] {
        mpio_file_abi::take_over(request.get()?.0);
        Mode::Wait.one(request.get()?, status, None, || Mode::Wait.end(request))
    }

    fn Test(request: Out<Request>, flag: Out<c_int>, status: StatusOut) [Owner] {
        Mode::Test.one(request.get()?, status, Some(flag), || Mode::Test.end(request))
    }

    fn Request_get_status(request: Request, flag: Out<c_int>, status: StatusOut) [Owner] {
        Mode::Inspect.one(request, status, Some(flag), || Ok(request.inspect(INSPECT)?))
    }

    fn Waitany(
        count: c_int, requests: Out<Request> [count], index: Out<c_int>, status: StatusOut,
    ) [Owner] {
        Mode::Wait.any(List::new(count, requests)?, index, None, status)
    }

    fn Testany(
        count: c_int, requests: Out<Request> [count], index: Out<c_int>, flag: Out<c_int>,
        status: StatusOut,
    ) [Owner] {
        Mode::Test.any(List::new(count, requests)?, index, Some(flag), status)
    }

    fn Request_get_status_any(
        count: c_int, requests: RequestsIn [count], index: Out<c_int>, flag: Out<c_int>,
        status: StatusOut,
    ) [Owner] {
        Mode::Inspect.any(List::new(count, requests)?, index, Some(flag), status)
    }

    fn Waitsome(
        incount: c_int, requests: Out<Request> [incount], outcount: Out<c_int>,
        indices: Out<c_int> [incount], statuses: StatusOut [incount],
    ) [Owner] {
        Mode::Wait.some(List::new(incount, requests)?, outcount, indices, statuses)
    }

    fn Testsome(
        incount: c_int, requests: Out<Request> [incount], outcount: Out<c_int>,
        indices: Out<c_int> [incount], statuses: StatusOut [incount],
    ) [Owner] {
        Mode::Test.some(List::new(incount, requests)?, outcount, indices, statuses)
    }

    fn Request_get_status_some(
        incount: c_int, requests: RequestsIn [incount], outcount: Out<c_int>,
        indices: Out<c_int> [incount], statuses: StatusOut [incount],
    ) [Owner] {
        Mode::Inspect.some(List::new(incount, requests)?, outcount, indices, statuses)
    }

    fn Waitall(count: c_int, requests: Out<Request> [count], statuses: StatusOut [count]) [Owner] {
        Mode::Wait.all(List::new(count, requests)?, None, statuses)
    }

    fn Testall(
        count: c_int, requests: Out<Request> [count], flag: Out<c_int>, statuses: StatusOut [count],
    ) [Owner] {
        Mode::Test.all(List::new(count, requests)?, Some(flag), statuses)
    }

    fn Request_get_status_all(
        count: c_int, requests: RequestsIn [count], flag: Out<c_int>, statuses: StatusOut [count],
    ) [Owner] {
        Mode::Inspect.all(List::new(count, requests)?, Some(flag), statuses)
    }
}
