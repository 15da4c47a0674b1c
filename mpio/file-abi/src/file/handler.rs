//! The error handlers of files and of `MPI_FILE_NULL`.

use std::{ffi::c_int, marker::PhantomData};

use mpio_base::{Class, Error, Result};

use super::FileHandle;
use crate::{HandlerFunction, Host, Out, Raise};

/// Sends an error to the handler of a file, or to that of `MPI_FILE_NULL` if there is no such file.
pub struct OnFile<H>(FileHandle, PhantomData<fn() -> H>);

impl<H: Host> OnFile<H> {
    pub fn new(file: FileHandle) -> Self {
        Self(file, PhantomData)
    }

    pub fn null() -> Self {
        Self::new(H::constants().file_null)
    }

    /// As [`Host::call_handler`].
    pub fn notify(&self, code: c_int, cause: c_int) -> c_int {
        let notify = |file| invoke::<H>(file, code, cause);
        notify(self.0).or_else(|_| notify(H::constants().file_null)).unwrap_or(code)
    }
}

impl<H: Host> Raise for OnFile<H> {
    type Error = Error;

    #[cold]
    fn raise(self, name: &'static str, error: Error) -> c_int {
        let code = H::error_code(name, error);
        self.notify(code, code)
    }
}

fn with_handler<H: Host, T>(
    file: FileHandle,
    action: impl FnOnce(&mut Option<H::Handler>) -> T,
) -> Result<T> {
    if file.is_null::<H>() {
        return Ok(action(&mut H::files().default_handler.lock()));
    }
    if let Some(hosted) = H::files().hosted(file) {
        return Ok(action(&mut hosted.handler.lock()));
    }
    Ok(action(&mut file.entry::<H>()?.handler.lock()))
}

pub fn create<H: Host>(function: Option<HandlerFunction>, out: Out<H::Handle>) -> Result<()> {
    let function = function.ok_or_else(|| Error::new(Class::Arg, "the function is null"))?;
    out.check()?;
    H::give(H::new_handler(function)?, out)
}

pub fn set<H: Host>(file: FileHandle, handler: H::Handle) -> Result<()> {
    with_handler::<H, _>(file, |_| ())?;
    let handler = H::handler(handler)?;
    with_handler::<H, _>(file, |slot| slot.replace(handler)).map(drop)
}

pub fn get<H: Host>(file: FileHandle, out: Out<H::Handle>) -> Result<()> {
    let handler = with_handler::<H, _>(file, |slot| slot.clone())?;
    out.check()?;
    H::give(H::handler_handle(handler.as_ref())?, out)
}

/// The handler runs outside the panic guard, which would stop an exception of C++.
pub fn call<H: Host>(file: FileHandle, code: c_int) -> c_int {
    let raise = |error| OnFile::<H>::new(file).raise("MPI_File_call_errhandler", error);
    invoke::<H>(file, code, code).map_or_else(raise, |_| 0)
}

/// No lock is held around the handler, which may use the file.
fn invoke<H: Host>(file: FileHandle, code: c_int, cause: c_int) -> Result<c_int> {
    let handler = with_handler::<H, _>(file, |slot| slot.clone())?;
    Ok(handler.map_or(code, |handler| H::call_handler(&handler, file, code, cause)))
}
