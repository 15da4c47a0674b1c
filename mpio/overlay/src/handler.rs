//! Error handlers of files.
//!
//! The program must be able to pass one to the host's `MPI_Errhandler_free`, so each is a handler
//! for communicators that the host never calls. The overlay keeps one reference to it for ever, and
//! makes more by getting it from a private communicator.

use std::{ffi::c_int, sync::LazyLock};

use mpio_base::{
    Class, Error, Result,
    loader::{self, Scope, Symbol},
};
use mpio_file_abi::{FileHandle, HandlerFunction, Host};
use mpio_host::{
    abi::Handle,
    environment,
    mpi::{mpi, result},
};
use parking_lot::Mutex;

use crate::{error, state};

pub type FortranFunction = unsafe extern "C" fn(&mut c_int, &mut c_int);
pub type StatefulFunction = unsafe extern "C-unwind" fn(FileHandle, c_int, usize);
/// It takes the kind of object first.
pub type CxxCaller =
    unsafe extern "C-unwind" fn(c_int, &mut FileHandle, &mut c_int, HandlerFunction);

const CXX_FILE_KIND: c_int = 1;
/// `MPI::ERRORS_THROW_EXCEPTIONS` of MPICH's C++ binding, which throws when the C call has returned.
const THROWING: Handle = Handle(0x5400_0002);

#[derive(Clone, Copy, PartialEq)]
#[allow(unpredictable_function_pointer_comparisons, reason = "equal ones are interchangeable")]
pub enum Action {
    Return,
    Abort,
    C(HandlerFunction),
    Cxx(CxxCaller, HandlerFunction),
    Fortran(FortranFunction),
    /// MPICH's extension, through which its Fortran bindings go.
    Stateful(StatefulFunction, usize),
}

#[derive(Clone, Copy)]
pub struct Handler {
    handle: Handle,
    action: Action,
}

static MADE: Mutex<Vec<Handler>> = Mutex::new(Vec::new());

static KEEPER: LazyLock<Result<Mutex<Handle>>> =
    LazyLock::new(|| mpi().private_copy(mpi().abi.comm_self).map(Mutex::new));

extern "C" fn never_called() {}

/// A further reference to a handler, for the program to free.
pub fn hand_out(handler: Option<&Handler>) -> Result<Handle> {
    state::check()?;
    let through = |comm| {
        mpi().set_errhandler(comm, handler.map_or(mpi().abi.errors_return, |it| it.handle))?;
        result(|handle| mpi().get_errhandler(comm, handle))
    };
    if environment::has_world() {
        through(*KEEPER.as_ref().map_err(Error::clone)?.lock())
    } else {
        in_own_session(through)
    }
}

/// Lends a communicator to a program without `MPI_COMM_SELF`. A session that stayed open would
/// keep the host from ending.
fn in_own_session(action: impl FnOnce(Handle) -> Result<Handle>) -> Result<Handle> {
    let (mpi, info, errors) = (mpi(), mpi().abi.info_null, mpi().abi.errors_return);
    let mut session = result(|session| mpi.session_init(info, errors, session))?;
    // SAFETY: the name is terminated.
    let mut group = result(|it| unsafe { mpi.group_of_set(session, c"mpi://SELF".as_ptr(), it) })?;
    // SAFETY: as above.
    let mut comm =
        result(|it| unsafe { mpi.comm_of_group(group, c"mpio".as_ptr(), info, errors, it) })?;
    let outcome = action(comm);
    mpi.comm_free(&mut comm).and(mpi.group_free(&mut group))?;
    mpi.session_finalize(&mut session).and(outcome)
}

pub fn create(action: Action) -> Result<Handle> {
    state::check()?;
    let mut made = MADE.lock();
    if !made.iter().any(|handler| handler.action == action) {
        let handle = result(|handle| mpi().create_errhandler(never_called, handle))?;
        made.push(Handler { handle, action });
    }
    hand_out(made.iter().find(|handler| handler.action == action))
}

/// Notes that the function of a handler, if it is one for files, is written in C++.
pub fn call_through(handle: Handle, caller: CxxCaller) {
    for handler in MADE.lock().iter_mut().filter(|handler| handler.handle == handle) {
        if let Action::C(function) = handler.action {
            handler.action = Action::Cxx(caller, function);
        }
    }
}

/// Called as the host ends.
pub fn forget() {
    MADE.lock().clear();
}

impl Handler {
    pub fn of(handle: Handle) -> Result<Self> {
        let abi = &mpi().abi;
        if handle == abi.errors_return || abi.is_narrow && handle == THROWING {
            return Ok(Self { handle, action: Action::Return });
        }
        if abi.errors_fatal.contains(&handle) {
            return Ok(Self { handle, action: Action::Abort });
        }
        let found = MADE.lock().iter().find(|handler| handler.handle == handle).copied();
        found.ok_or_else(|| Error::new(Class::Errhandler, "the error handler is not one for files"))
    }

    pub fn call<H: Host>(&self, mut file: FileHandle, mut code: c_int, cause: c_int) -> c_int {
        // SAFETY: the program registered each function for these arguments.
        unsafe {
            match self.action {
                Action::Return => {}
                Action::Abort => mpi().fail(&error::text(cause)),
                Action::C(function) => function(&mut file, &mut code),
                Action::Cxx(caller, function) => {
                    caller(CXX_FILE_KIND, &mut file, &mut code, function)
                }
                Action::Fortran(function) => function(&mut file.to_integer::<H>(), &mut code),
                Action::Stateful(function, state) => function(file, code, state),
            }
        }
        // That binding would run the handler again for any code that the call returns.
        if self.is_from_cxx_binding() { 0 } else { code }
    }

    fn is_from_cxx_binding(&self) -> bool {
        const ITS_SYMBOL: &str = "_ZNK3MPI4File15Call_errhandlerEi";
        let library_of = |function| Scope::of_library(&loader::library_of(Symbol::new(function)?)?);
        match self.action {
            Action::Cxx(..) => true,
            Action::Stateful(function, _) => {
                library_of(function as *mut _).is_some_and(|it| it.find(ITS_SYMBOL).is_some())
            }
            _ => false,
        }
    }
}
