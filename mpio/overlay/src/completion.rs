//! Sends the failure of a nonblocking access to its file's error handler.
//!
//! A host would give it to the handler of a communicator, which by default ends the job, and MPICH
//! would lose its class. So the host hears of no failure, and the overlay adds it to what the
//! host's wait and test calls return.

use std::ffi::c_int;

use mpio_base::Class;
use mpio_engine::messages::{self, Communication};
use mpio_file_abi::{FileHandle, OnFile, Out, OutArray};
use mpio_host::{abi::Handle, mpi::mpi};

use crate::{
    host::Overlay,
    intercept::{forward, intercept},
    request,
    status::{self, FAILED},
};

/// Runs a call of the host. `retired` is asked only after a failure.
#[inline]
fn watch(call: impl FnOnce() -> c_int, retired: impl FnOnce() -> Retired) -> c_int {
    match status::watching(|| messages::around(Communication::Hears, call)) {
        (code, Some((file, cause))) => retired().report(code, file, cause),
        (code, None) => code,
    }
}

/// What a call has completed.
enum Retired {
    One(OutArray<c_int>),
    Many(OutArray<c_int>),
    /// A host may look at the requests of a test that then completes none.
    Nothing,
}

impl Retired {
    #[cold]
    fn report(self, of_host: c_int, file: FileHandle, cause: c_int) -> c_int {
        let code = match self {
            Self::Nothing => return of_host,
            Self::One(status) => {
                let _ = set_errors(status, false);
                cause
            }
            Self::Many(statuses) => {
                // A null pointer has failed the host's call already.
                let _ = set_errors(statuses, of_host == 0);
                mpi().abi.class_number(Class::InStatus)
            }
        };
        let code = OnFile::<Overlay>::new(file).notify(code, cause);
        if of_host == 0 { code } else { of_host }
    }

    fn if_set(self, flag: Out<c_int>) -> Self {
        if flag.get() == Ok(0) { Self::Nothing } else { self }
    }
}

/// The integers of an array of statuses. `MPI_STATUSES_IGNORE` has none.
///
/// # Safety
/// The program passed room for `count` statuses.
unsafe fn fields(statuses: Out<c_int>, count: c_int) -> OutArray<c_int> {
    let layout = &mpi().abi.status;
    let count = if statuses.address() == layout.ignore { 0 } else { count.max(0) as usize };
    // SAFETY: a status is `layout.len` integers.
    unsafe { statuses.with_len(count * layout.len) }
}

/// A host that has seen no failure need not have set the error fields.
fn set_errors(statuses: OutArray<c_int>, others_too: bool) -> mpio_base::Result<()> {
    let (abi, layout) = (&mpi().abi, &mpi().abi.status);
    for source in (layout.source..statuses.room()).step_by(layout.len) {
        let [source, tag, error] = [0, 1, 2].map(|field| statuses.at(source + field));
        if source.get()? == FAILED {
            error.set(tag.get()?)?;
            // The next call may leave these fields as they are.
            source.set(abi.any_source).and(tag.set(abi.any_tag))?;
        } else if others_too {
            error.set(0)?;
        }
    }
    Ok(())
}

macro_rules! completions {
    ($($name:ident($($argument:ident: $type:ty),*) => $retired:expr;)*) => {$(
        intercept! {
            fn $name($($argument: $type),*) {
                // SAFETY: each call has room for the statuses that it says it has completed.
                watch(|| forward!($name($($argument: $type),*)), || unsafe { $retired })
            }
        }
    )*};
}

/// Any of the pointers that these calls take.
type To = Out<c_int>;

completions! {
    Test(request: To, flag: To, status: To) => Retired::One(fields(status, 1)).if_set(flag);
    Waitany(count: c_int, requests: To, index: To, status: To)
        => Retired::One(fields(status, 1));
    Testany(count: c_int, requests: To, index: To, flag: To, status: To)
        => Retired::One(fields(status, 1)).if_set(flag);
    Waitall(count: c_int, requests: To, statuses: To) => Retired::Many(fields(statuses, count));
    Testall(count: c_int, requests: To, flag: To, statuses: To)
        => Retired::Many(fields(statuses, count)).if_set(flag);
    Waitsome(count: c_int, requests: To, done: To, indices: To, statuses: To)
        => Retired::Many(fields(statuses, done.get().unwrap_or(0)));
    Testsome(count: c_int, requests: To, done: To, indices: To, statuses: To)
        => Retired::Many(fields(statuses, done.get().unwrap_or(0)));
}

intercept! {
    fn Wait(request: To, status: To) {
        request.get().into_iter().for_each(mpio_file_abi::take_over);
        // SAFETY: the call has room for one status.
        watch(|| forward!(Wait(request: To, status: To)), || Retired::One(unsafe { fields(status, 1) }))
    }

    fn Request_get_status(request: Handle, flag: To, status: To) {
        // MPICH 4.0 does not poll the request here.
        mpi().insist(request::complete_finished());
        let call = || forward!(Request_get_status(request: Handle, flag: To, status: To));
        // SAFETY: the call has room for one status.
        watch(call, || Retired::One(unsafe { fields(status, 1) }).if_set(flag))
    }
}
