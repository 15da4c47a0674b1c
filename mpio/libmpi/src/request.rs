//! Request handles: plain, persistent and generalized.

use std::{ffi::c_int, sync::Arc};

use mpio_base::{Class, Error, Result};
use mpio_core::{Completer, Request as Operation};
use mpio_file_abi::{Out, Raise, Table, export, length};
use parking_lot::Mutex;

use crate::{
    constants::Opaque,
    errhandler::{ErrorTarget, NoObject, raise},
    error::{self, check_callback},
    handle::{Request, prefix},
    process::process,
    section::{Sections, Staged},
    status::Status,
};

static REQUESTS: Table<Entry> = Table::new(prefix(Request::NULL.0), Class::Request, "request");
/// Requests that were freed while they were active, and whose sections are still in use.
static ABANDONED: Mutex<Vec<(Operation, Arc<Sections>)>> = Mutex::new(Vec::new());

type QueryFunction = Option<unsafe extern "C" fn(Opaque, *mut Status) -> c_int>;
type FreeFunction = Option<unsafe extern "C" fn(Opaque) -> c_int>;
type CancelFunction = Option<unsafe extern "C" fn(Opaque, c_int) -> c_int>;
pub type Starter = Arc<dyn Fn() -> Result<Operation> + Send + Sync>;

#[derive(Clone)]
struct Entry {
    /// `None` while a persistent request is inactive.
    operation: Option<Operation>,
    /// The status, unless a message arrives.
    initial: Status,
    /// The object whose error handler is called if the operation fails.
    error_target: Option<Arc<dyn ErrorTarget>>,
    kind: Kind,
    /// The copies of Fortran array sections that the operation works on.
    sections: Option<Arc<Sections>>,
}

#[derive(Clone)]
enum Kind {
    Plain,
    Persistent(Starter),
    Generalized(Arc<Generalized>),
}

struct Generalized {
    query: QueryFunction,
    free: FreeFunction,
    cancel: CancelFunction,
    state: Opaque,
    /// `Some` until the program completes the request. The flag says that it has freed it already.
    pending: Mutex<Option<(Completer, bool)>>,
}

impl Generalized {
    fn query(&self, status: &mut Status) -> c_int {
        // SAFETY: the program registered it for these arguments.
        self.query.map_or(0, |query| unsafe { query(self.state, status) })
    }

    fn free(&self) -> c_int {
        // SAFETY: as in `query`.
        self.free.map_or(0, |free| unsafe { free(self.state) })
    }

    fn cancel(&self) -> c_int {
        let is_complete = self.pending.lock().is_none();
        // SAFETY: as in `query`.
        self.cancel.map_or(0, |cancel| unsafe { cancel(self.state, is_complete.into()) })
    }
}

/// How an operation ended. The error field of the status has the code.
pub struct Completion {
    pub status: Status,
    pub error_target: Option<Arc<dyn ErrorTarget>>,
}

impl Request {
    /// Gives the program a request for the operation that `start` begins.
    #[inline]
    pub fn start(
        result: Out<Self>,
        error_target: Arc<dyn ErrorTarget>,
        start: impl FnOnce() -> Result<Operation>,
    ) -> Result<()> {
        Self::start_with(result, error_target, Status::EMPTY, start)
    }

    /// As [`Request::start`], with the status to give if no message arrives.
    #[inline]
    pub fn start_with(
        result: Out<Self>,
        error_target: Arc<dyn ErrorTarget>,
        initial: Status,
        start: impl FnOnce() -> Result<Operation>,
    ) -> Result<()> {
        result.set(Self::NULL)?;
        Self::hand_out(result, start(), error_target, initial)
    }

    #[inline(never)]
    fn hand_out(
        result: Out<Self>,
        started: Result<Operation>,
        error_target: Arc<dyn ErrorTarget>,
        initial: Status,
    ) -> Result<()> {
        result.set(Self::new(started?, error_target, initial)?)
    }

    #[inline]
    pub fn new(
        operation: Operation,
        error_target: Arc<dyn ErrorTarget>,
        initial: Status,
    ) -> Result<Self> {
        let entry = Entry {
            operation: Some(operation),
            initial,
            error_target: Some(error_target),
            kind: Kind::Plain,
            sections: None,
        };
        REQUESTS.insert(entry).map(Self)
    }

    pub fn persistent(
        result: Out<Self>,
        error_target: Arc<dyn ErrorTarget>,
        initial: Status,
        start: Starter,
    ) -> Result<()> {
        result.check()?;
        let entry = Entry {
            operation: None,
            initial,
            error_target: Some(error_target),
            kind: Kind::Persistent(start),
            sections: None,
        };
        result.set(Self(REQUESTS.insert(entry)?))
    }

    /// `None` if the request is null or inactive.
    #[inline]
    pub fn operation(self) -> Result<Option<Operation>> {
        if self == Self::NULL {
            Ok(None)
        } else {
            REQUESTS.with(self.0, |entry| entry.operation.clone())
        }
    }

    /// Says how the request ended, and leaves it as it is.
    pub fn inspect(self, call: &str) -> Result<Completion> {
        Ok(REQUESTS.get(self.0)?.completion(call))
    }

    /// Says how the request ended, and frees it or makes it inactive.
    #[inline]
    pub fn retire(handle: Out<Self>, call: &str) -> Result<Completion> {
        let request = handle.get()?;
        let persistent = REQUESTS.with(request.0, |entry| {
            matches!(entry.kind, Kind::Persistent(_))
                .then(|| Entry { operation: entry.operation.take(), ..entry.clone() })
        })?;
        if let Some(entry) = persistent {
            return Ok(entry.completion(call));
        }
        let entry = REQUESTS.remove(request.0)?;
        handle.set(Self::NULL)?;
        let Kind::Generalized(generalized) = entry.kind.clone() else {
            return Ok(entry.completion(call));
        };
        let mut completion = entry.completion(call);
        let code = generalized.free();
        if code != 0 {
            completion.status.error = code;
        }
        Ok(completion)
    }

    fn restart(self) -> Result<()> {
        let (start, sections) =
            REQUESTS.with(self.0, |entry| match (&entry.kind, &entry.operation) {
                (Kind::Persistent(start), None) => Ok((Arc::clone(start), entry.sections.clone())),
                _ => Err(Error::new(Class::Request, "the request is not persistent, or is active")),
            })??;
        sections.inspect(|sections| sections.copy_in());
        let operation = start()?;
        REQUESTS.with(self.0, |entry| entry.operation = Some(operation))
    }

    fn generalized(self) -> Result<Option<Arc<Generalized>>> {
        REQUESTS.with(self.0, |entry| match &entry.kind {
            Kind::Generalized(generalized) => Some(Arc::clone(generalized)),
            _ => None,
        })
    }

    fn free(self) -> Result<()> {
        let generalized = self.generalized()?;
        // The program still needs the handle to complete it.
        if let Some(generalized) = &generalized
            && let Some((_, is_freed)) = &mut *generalized.pending.lock()
        {
            *is_freed = true;
            return Ok(());
        }
        if let Entry { operation: Some(operation), sections: Some(sections), .. } =
            REQUESTS.remove(self.0)?
        {
            let mut abandoned = ABANDONED.lock();
            abandoned.push((operation, sections));
            let done = abandoned.extract_if(.., |(operation, _)| operation.is_done());
            done.for_each(|(_, sections)| sections.copy_out());
        }
        check_callback("free", generalized.map_or(0, |generalized| generalized.free()))
    }
}

impl Entry {
    #[inline]
    fn completion(self, call: &str) -> Completion {
        self.sections.inspect(|sections| sections.copy_out());
        let mut status = self.initial;
        if let Kind::Generalized(generalized) = &self.kind {
            status.error = generalized.query(&mut status);
        } else if let Some(outcome) = self.operation.as_ref().and_then(Operation::outcome) {
            status = status.after(outcome.status);
            status.error = outcome.error.as_ref().map_or(0, |error| error::code(call, error));
        }
        Completion { status, error_target: self.error_target }
    }
}

/// Sends the errors of a call on one request to the object that it belongs to.
struct Owner(Out<Request>);

impl Raise for Owner {
    type Error = Error;

    fn raise(self, call: &'static str, error: Error) -> c_int {
        let entry = self.0.get().and_then(|request| REQUESTS.get(request.0));
        raise(entry.ok().and_then(|entry| entry.error_target).as_deref(), call, &error)
    }
}

export! {
    fn Start(request: Out<Request>) [Owner(request)] { request.get()?.restart() }

    fn Startall(count: c_int, requests: Out<Request> [count]) [NoObject] {
        length(count)?;
        requests.iter().try_for_each(|request| request.get()?.restart())
    }

    fn Request_free(request: Out<Request>) [Owner(request)] {
        request.get()?.free()?;
        request.set(Request::NULL)
    }

    fn Cancel(request: Out<Request>) [Owner(request)] {
        let request = request.get()?;
        if let Some(generalized) = request.generalized()? {
            return check_callback("cancel", generalized.cancel());
        }
        request.operation()?.inspect(Operation::cancel);
        Ok(())
    }

    fn Grequest_start(
        query: QueryFunction, free: FreeFunction, cancel: CancelFunction, state: Opaque,
        request: Out<Request>,
    ) [NoObject] {
        process().and(request.check())?;
        let (operation, completer) = Operation::manual();
        let pending = Mutex::new(Some((completer, false)));
        let kind = Kind::Generalized(Arc::new(Generalized { query, free, cancel, state, pending }));
        let (operation, initial) = (Some(operation), Status::EMPTY);
        let entry = Entry { operation, initial, error_target: None, kind, sections: None };
        request.set(Request(REQUESTS.insert(entry)?))
    }

    fn Grequest_complete(request: Request) [NoObject] {
        let pending =
            request.generalized()?.and_then(|generalized| generalized.pending.lock().take());
        let refusal =
            || Error::new(Class::Request, "the request is not generalized, or is complete");
        let (completer, is_freed) = pending.ok_or_else(refusal)?;
        completer.complete(Ok(0));
        if is_freed { request.free() } else { Ok(()) }
    }
}

export! {
    prefix "MPIO_";

    /// Hands the sections of a call to the request that it has made.
    fn Section_attach(sections: &mut Staged, request: Request) [NoObject] {
        REQUESTS.with(request.0, |entry| entry.sections = sections.take())
    }
}
