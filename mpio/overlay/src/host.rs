//! The file routines, over the handles of the host.

use std::{
    borrow::Cow,
    ffi::{OsStr, c_int},
    sync::{Arc, LazyLock},
};

use mpio_base::{Comm, Error, Result, ensure};
use mpio_engine::hints::Hints;
use mpio_file_abi::{
    Constants, Done, FileHandle, Files, HandlerFunction, Host, Out, export_file_api,
};
use mpio_host::{
    abi::{Family, Handle},
    comm, environment,
    mpi::{mpi, result},
};
use mpio_layout::Datatype;

use crate::{
    datatype, ending, error,
    handler::{self, Action, Handler},
    hosted, info, request, state, status,
};

pub struct Overlay;

export_file_api!(Overlay, [crate::hosted::route]);

pub struct Group(Handle);

impl Drop for Group {
    fn drop(&mut self) {
        // The host's error handler has heard of a failure, and nothing depends on it.
        let _ = state::check().and_then(|()| mpi().group_free(&mut self.0));
    }
}

impl Host for Overlay {
    type Handle = Handle;
    /// The first of its `int`s.
    type Status = c_int;
    type Group = Group;
    type Handler = Handler;

    fn files() -> &'static Files<Self> {
        static FILES: Files<Overlay> = Files::new();
        &FILES
    }

    fn constants() -> &'static Constants {
        static CONSTANTS: LazyLock<Constants> = LazyLock::new(|| match mpi().abi.family {
            Family::Mpich => Constants::MPICH,
            Family::OpenMpi { file_null } => {
                Constants { file_null: FileHandle(file_null.0), ..Constants::MPICH }
            }
            Family::Standard => Constants {
                modes: [16, 256, 32, 2, 8, 4, 128, 64, 1],
                whences: [403, 401, 402],
                displacement_current: -1,
                file_null: FileHandle(0x118),
                file_null_index: 0x118,
            },
        });
        &CONSTANTS
    }

    fn has_better_driver(name: &OsStr, hints: &Hints) -> bool {
        hosted::is_wanted(name, hints)
    }

    fn give(handle: Handle, to: Out<Handle>) -> Result<()> {
        if !mpi().abi.is_narrow {
            return to.set(handle);
        }
        // SAFETY: the handles of this host are `int`s.
        unsafe { to.cast::<c_int>() }.set(handle.0 as c_int)
    }

    fn join(comm: Handle) -> Result<(Arc<dyn Comm>, Group)> {
        let (mpi, comm) = (mpi(), mpi().abi.clean(comm));
        state::check()?;
        ensure!(![mpi.abi.comm_null, Handle(0)].contains(&comm), Comm, "the communicator is null");
        let is_inter = result(|flag| mpi.comm_is_inter(comm, flag))? != 0;
        ensure!(!is_inter, Comm, "a file cannot be opened on an intercommunicator");
        ending::watch::<Self>();
        Ok((comm::open(comm)?, Group(result(|group| mpi.comm_group(comm, group))?)))
    }

    fn new_group(group: &Group) -> Result<Handle> {
        result(|new| mpi().group_union(group.0, group.0, new))
    }

    fn datatype(handle: Handle) -> Result<Datatype> {
        Self::committed_datatype(handle).map(Cow::into_owned)
    }

    #[inline]
    fn committed_datatype(handle: Handle) -> Result<Cow<'static, Datatype>> {
        datatype::get(mpi().abi.clean(handle))
    }

    fn new_datatype(datatype: &Datatype) -> Result<Handle> {
        datatype::encode(datatype)
    }

    fn hold_datatype(handle: Handle) -> Option<Handle> {
        datatype::hold(mpi().abi.clean(handle))
    }

    fn held_datatype(holder: Handle) -> Option<Handle> {
        datatype::held(holder).ok()
    }

    fn free_datatype(handle: Handle) {
        datatype::free(handle);
    }

    fn hints(info: Handle) -> Result<Hints> {
        info::hints(mpi().abi.clean(info))
    }

    fn new_info(pairs: Vec<(&str, String)>) -> Result<Handle> {
        info::create(pairs)
    }

    #[inline]
    fn check_status(status: Out<c_int>) -> Result<()> {
        if status.address() == mpi().abi.status.ignore { Ok(()) } else { status.check() }
    }

    #[inline]
    fn set_status(status: Out<c_int>, bytes: u64) -> Result<()> {
        if status.address() == mpi().abi.status.ignore {
            return Ok(());
        }
        // SAFETY: the program passed a status.
        status.check().and_then(|()| unsafe { status::fill(status.pointer(), bytes) })
    }

    fn new_request(file: FileHandle, start: impl FnOnce(Done) -> Result<()>) -> Result<Handle> {
        request::start(file, start)
    }

    fn allows_threads() -> bool {
        environment::is_concurrent()
    }

    fn new_handler(function: HandlerFunction) -> Result<Handle> {
        handler::create(Action::C(function))
    }

    fn handler(handle: Handle) -> Result<Handler> {
        Handler::of(mpi().abi.clean(handle))
    }

    fn handler_handle(handler: Option<&Handler>) -> Result<Handle> {
        handler::hand_out(handler)
    }

    fn call_handler(handler: &Handler, file: FileHandle, code: c_int, cause: c_int) -> c_int {
        handler.call::<Self>(file, code, cause)
    }

    fn error_code(call: &'static str, error: Error) -> c_int {
        error::code(call, &error)
    }
}
