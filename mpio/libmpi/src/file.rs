//! The file routines, over the handles of this library.

use std::{borrow::Cow, ffi::c_int, sync::Arc};

use mpio_base::{Error, Result};
use mpio_engine::hints::Hints;
use mpio_file_abi::{
    Constants, Done, FileHandle, Files, HandlerFunction, Host, OnFile, Out, export_file_api,
};
use mpio_layout::Datatype;

use crate::{
    errhandler::{self, ErrorTarget, Handler, Kind},
    error,
    handle::{Comm, Errhandler, Group, Info, Request, Type},
    info,
    status::{Status, StatusOut},
};

struct Core;

export_file_api!(Core);

pub fn finalize() -> Result<()> {
    mpio_file_abi::finalize::<Core>()
}

impl Host for Core {
    type Handle = c_int;
    type Status = Status;
    type Group = mpio_core::Group;
    type Handler = Handler;

    fn files() -> &'static Files<Self> {
        static FILES: Files<Core> = Files::new();
        &FILES
    }

    fn constants() -> &'static Constants {
        &Constants::MPICH
    }

    fn join(comm: c_int) -> Result<(Arc<dyn mpio_base::Comm>, Self::Group)> {
        let comm = Comm(comm).get()?;
        Ok((comm.core.channel(), comm.core.group().clone()))
    }

    fn new_group(group: &Self::Group) -> Result<c_int> {
        Ok(Group::new(group.clone())?.0)
    }

    fn datatype(handle: c_int) -> Result<Datatype> {
        Type(handle).datatype()
    }

    #[inline]
    fn committed_datatype(handle: c_int) -> Result<Cow<'static, Datatype>> {
        Type(handle).committed()
    }

    fn new_datatype(datatype: &Datatype) -> Result<c_int> {
        Ok(Type::of(datatype)?.0)
    }

    fn free_datatype(handle: c_int) {
        // This refuses a predefined one.
        let _ = Type(handle).free();
    }

    fn hints(info: c_int) -> Result<Hints> {
        if Info(info) == Info::NULL {
            return Ok(Hints::default());
        }
        let text = String::from_utf8_lossy;
        let pairs = Info(info).read(Clone::clone)?;
        Ok(Hints::from_pairs(pairs.iter().map(|(key, value)| (text(key), text(value)))))
    }

    fn new_info(pairs: Vec<(&str, String)>) -> Result<c_int> {
        let fitting = pairs.into_iter().filter(|(_, value)| value.len() < info::MAX_VALUE);
        Ok(Info::new(fitting.map(|(key, value)| (key.into(), value)))?.0)
    }

    #[inline]
    fn check_status(status: Out<Status>) -> Result<()> {
        status.check()
    }

    #[inline]
    fn set_status(status: Out<Status>, bytes: u64) -> Result<()> {
        StatusOut(status).set(Status::EMPTY.with_count(bytes, false))
    }

    fn new_request(file: FileHandle, start: impl FnOnce(Done) -> Result<()>) -> Result<c_int> {
        let (operation, completer) = mpio_core::Request::manual();
        start(Box::new(move |bytes| completer.complete(bytes)))?;
        Ok(Request::new(operation, Arc::new(OnFile::<Core>::new(file)), Status::EMPTY)?.0)
    }

    fn new_handler(function: HandlerFunction) -> Result<c_int> {
        // SAFETY: only the type of a pointer differs, and a handler for files gets a file's.
        let function: errhandler::HandlerFunction = unsafe { std::mem::transmute(function) };
        Ok(Errhandler::new(Kind::File, function)?.0)
    }

    fn handler(handle: c_int) -> Result<Handler> {
        Errhandler(handle).get(Kind::File)
    }

    fn handler_handle(handler: Option<&Handler>) -> Result<c_int> {
        Ok(handler.map_or(Ok(errhandler::RETURN), Handler::retain)?.0)
    }

    fn call_handler(handler: &Handler, file: FileHandle, code: c_int, cause: c_int) -> c_int {
        handler.invoke(file, code, cause)
    }

    fn error_code(call: &'static str, error: Error) -> c_int {
        error::code(call, &error)
    }
}

impl ErrorTarget for OnFile<Core> {
    fn report(&self, code: c_int, cause: c_int) -> c_int {
        self.notify(code, cause)
    }
}
