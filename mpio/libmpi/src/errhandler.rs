//! Error handlers, and the way from a failed call to one.

use std::{
    ffi::{c_int, c_void},
    sync::{Arc, Weak},
};

use mpio_base::{Class, Error, Result, ensure};
use mpio_file_abi::{Out, Raise, Table, export};

use crate::{
    comm, environment, error,
    handle::{Errhandler, prefix},
};

const FATAL: Errhandler = Errhandler(0x5400_0000);
pub const RETURN: Errhandler = Errhandler(0x5400_0001);
const ABORT: Errhandler = Errhandler(0x5400_0003);

static HANDLERS: Table<Entry> =
    Table::new(prefix(Errhandler::NULL.0), Class::Errhandler, "error handler");

/// It takes the address of an object's handle, and that of the code.
pub type HandlerFunction = Option<unsafe extern "C" fn(*mut c_void, *mut c_int, ...)>;

/// The kinds of object that have error handlers or attributes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Comm,
    File,
    Type,
    Win,
}

/// An error handler as an object holds it.
#[derive(Clone)]
pub struct Handler {
    handle: Errhandler,
    custom: Option<Arc<Custom>>,
}

struct Custom {
    handle: Errhandler,
    kind: Kind,
    function: unsafe extern "C" fn(*mut c_void, *mut c_int, ...),
}

/// A handler keeps its handle for as long as an object or the program holds it.
#[derive(Default)]
struct Entry {
    custom: Weak<Custom>,
    /// One for each time that the program got the handle and has not freed it.
    holds: Vec<Arc<Custom>>,
}

impl Drop for Custom {
    fn drop(&mut self) {
        HANDLERS.remove(self.handle.0).expect("only this removes the entry");
    }
}

impl Errhandler {
    pub fn create(kind: Kind, function: HandlerFunction, result: Out<Self>) -> Result<()> {
        result.check()?;
        result.set(Self::new(kind, function)?)
    }

    pub fn new(kind: Kind, function: HandlerFunction) -> Result<Self> {
        let function = function.ok_or_else(|| Error::new(Class::Arg, "the function is null"))?;
        let handle = Self(HANDLERS.insert(Entry::default())?);
        let custom = Arc::new(Custom { handle, kind, function });
        HANDLERS.with(handle.0, |entry| entry.custom = Arc::downgrade(&custom))?;
        Handler { handle, custom: Some(custom) }.hand_out()
    }

    /// The handler, if it suits this kind of object.
    pub fn get(self, kind: Kind) -> Result<Handler> {
        if [FATAL, RETURN, ABORT].contains(&self) {
            return Ok(Handler { handle: self, custom: None });
        }
        let custom = HANDLERS.with(self.0, |entry| entry.custom.upgrade())?;
        let suits = custom.as_ref().is_some_and(|custom| custom.kind == kind);
        ensure!(suits, Errhandler, "the error handler was made for another kind of object");
        Ok(Handler { handle: self, custom })
    }
}

impl Handler {
    pub const FATAL: Self = Self { handle: FATAL, custom: None };

    /// Gives the program a handle, which it must free.
    pub fn hand_out(&self) -> Result<Errhandler> {
        if let Some(custom) = &self.custom {
            HANDLERS.with(self.handle.0, |entry| entry.holds.push(Arc::clone(custom)))?;
        }
        Ok(self.handle)
    }

    /// Handles an error on the object with the handle `object`. `cause` is the code whose text a
    /// fatal handler prints. Gives the code for the call to return, which a handler may change.
    pub fn invoke<H>(&self, mut object: H, mut code: c_int, cause: c_int) -> c_int {
        match &self.custom {
            // SAFETY: the program registered a function that takes this kind of handle.
            Some(custom) => unsafe { (custom.function)((&raw mut object).cast(), &raw mut code) },
            None if self.handle == RETURN => {}
            None => {
                let text = error::text(cause).ok().filter(|text| !text.is_empty());
                let text = text.unwrap_or_else(|| format!("error code {cause}").into());
                environment::abort(1, &String::from_utf8_lossy(&text));
            }
        }
        code
    }
}

/// An object with an error handler.
pub trait Subject: Send + Sync {
    /// Calls [`Handler::invoke`].
    fn report(&self, code: c_int, cause: c_int) -> c_int;
}

/// Reports an error to an object or, if there is none, where [`Anywhere`] does.
pub fn raise(subject: Option<&dyn Subject>, call: &str, error: &Error) -> c_int {
    let code = error::code(call, error);
    subject.unwrap_or(&Anywhere).report(code, code)
}

/// Where the errors of calls without a valid object go.
pub struct Anywhere;

impl Subject for Anywhere {
    fn report(&self, code: c_int, cause: c_int) -> c_int {
        match comm::for_other_errors() {
            Some(comm) => comm.report(code, cause),
            None => Handler::FATAL.invoke((), code, cause),
        }
    }
}

impl Raise for Anywhere {
    type Error = Error;

    fn raise(self, call: &'static str, error: Error) -> c_int {
        raise(None, call, &error)
    }
}

export! {
    fn Errhandler_free(errhandler: Out<Errhandler>) [Anywhere] {
        let handle = errhandler.get()?;
        if ![FATAL, RETURN, ABORT].contains(&handle) {
            let hold = HANDLERS.with(handle.0, |entry| entry.holds.pop())?;
            ensure!(hold.is_some(), Errhandler, "the error handler is already freed");
        }
        errhandler.set(Errhandler::NULL)
    }
}
