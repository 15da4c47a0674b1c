//! What the file routines need from the MPI whose handles they are given.

use std::{
    borrow::Cow,
    ffi::{OsStr, c_int},
    sync::Arc,
};

use mpio_base::{Comm, Error, Result};
use mpio_engine::hints::Hints;
use mpio_layout::Datatype;

use crate::{FileHandle, Files, Out};

/// `MPI_File_errhandler_function`. C declares it variadic, and nothing further is passed.
pub type HandlerFunction = unsafe extern "C-unwind" fn(*mut FileHandle, *mut c_int, ...);

/// Ends a request with a count of bytes. Any thread may call it.
pub type Done = Box<dyn FnOnce(Result<u64>) + Send>;

/// The numbers in which binary interfaces differ.
#[derive(Clone, Copy)]
pub struct Constants {
    /// `MPI_MODE_` + `RDONLY`, `WRONLY`, `RDWR`, `CREATE`, `EXCL`, `DELETE_ON_CLOSE`,
    /// `UNIQUE_OPEN`, `SEQUENTIAL` and `APPEND`.
    pub modes: [c_int; 9],
    /// `MPI_SEEK_` + `SET`, `CUR` and `END`.
    pub whences: [c_int; 3],
    pub displacement_current: i64,
    pub file_null: FileHandle,
    /// `MPI_FILE_NULL` as an integer.
    pub file_null_index: c_int,
}

impl Constants {
    pub const MPICH: Self = Self {
        modes: [2, 4, 8, 1, 64, 16, 32, 256, 128],
        whences: [600, 602, 604],
        displacement_current: -54278278,
        file_null: FileHandle(0),
        file_null_index: 0,
    };
}

/// The owner of every handle but those of files. [`export_file_api`](crate::export_file_api)
/// makes the C functions for one.
pub trait Host: Sized + 'static {
    /// A communicator, datatype, error handler, group, info object or request.
    type Handle: Copy + Send + Sync;
    /// What a pointer to an `MPI_Status` points to.
    type Status: Copy;
    /// The ranks of a file.
    type Group: Send + Sync;
    /// An error handler, which stays usable when the program frees its handle.
    type Handler: Clone + Send + Sync;

    fn files() -> &'static Files<Self>;

    fn constants() -> &'static Constants;

    /// Whether a file is left to the host's own I/O. Opening or deleting it then returns
    /// [`DECLINED`](crate::DECLINED).
    fn has_better_driver(_name: &OsStr, _hints: &Hints) -> bool {
        false
    }

    /// Gives a handle to the program.
    fn give(handle: Self::Handle, to: Out<Self::Handle>) -> Result<()> {
        to.set(handle)
    }

    /// Collective. Makes the message space for one file.
    fn join(comm: Self::Handle) -> Result<(Arc<dyn Comm>, Self::Group)>;

    fn new_group(group: &Self::Group) -> Result<Self::Handle>;

    fn datatype(handle: Self::Handle) -> Result<Datatype>;

    /// Like [`Host::datatype`], where MPI demands a committed one. A predefined one is only lent.
    fn committed_datatype(handle: Self::Handle) -> Result<Cow<'static, Datatype>>;

    /// The predefined handle, or else a new and committed one.
    fn new_datatype(datatype: &Datatype) -> Result<Self::Handle>;

    /// Where [`Host::new_datatype`] takes time, a new datatype that keeps the program's alive.
    fn hold_datatype(_handle: Self::Handle) -> Option<Self::Handle> {
        None
    }

    /// A new and committed handle of the datatype that [`Host::hold_datatype`] keeps.
    fn held_datatype(_holder: Self::Handle) -> Option<Self::Handle> {
        None
    }

    /// Frees what [`Host::new_datatype`] or [`Host::hold_datatype`] made, unless it is predefined.
    fn free_datatype(handle: Self::Handle);

    /// The contents of an info object, which may be `MPI_INFO_NULL`.
    fn hints(info: Self::Handle) -> Result<Hints>;

    /// Leaves out the pairs that are too long for an info object.
    fn new_info(pairs: Vec<(&str, String)>) -> Result<Self::Handle>;

    /// Fails unless this is a status or `MPI_STATUS_IGNORE`.
    fn check_status(status: Out<Self::Status>) -> Result<()>;

    fn set_status(status: Out<Self::Status>, bytes: u64) -> Result<()>;

    /// Makes a request if `start` succeeds. A failure that [`Done`] reports goes to
    /// [`OnFile`](crate::OnFile) in the call that completes the request.
    fn new_request(
        file: FileHandle,
        start: impl FnOnce(Done) -> Result<()>,
    ) -> Result<Self::Handle>;

    /// Whether the progress thread may run a function of the program, which may call MPI.
    fn allows_threads() -> bool {
        true
    }

    fn new_handler(function: HandlerFunction) -> Result<Self::Handle>;

    /// Fails unless the handle is predefined or was made for files.
    fn handler(handle: Self::Handle) -> Result<Self::Handler>;

    /// A handle that the program may free. `None` is `MPI_ERRORS_RETURN`.
    fn handler_handle(handler: Option<&Self::Handler>) -> Result<Self::Handle>;

    /// Gives `code` as the handler leaves it. `cause` is the code whose text a fatal one prints.
    fn call_handler(handler: &Self::Handler, file: FileHandle, code: c_int, cause: c_int) -> c_int;

    /// A code with the class and the message of an error in `call`.
    fn error_code(call: &'static str, error: Error) -> c_int;
}
