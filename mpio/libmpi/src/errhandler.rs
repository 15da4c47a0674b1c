//! Error handlers, and the way from a failed call to one.

use std::{
    ffi::{c_char, c_int, c_void},
    sync::{
        Arc, LazyLock, Weak,
        atomic::{AtomicI32, Ordering},
    },
};

use mpio_base::{Class, Error, Result, ensure};
use mpio_file_abi::{Out, Raise, Table, Text, export};
use parking_lot::Mutex;

use crate::{
    error::{self, MAX_ERROR_STRING, add, class_of, remove, set_text},
    handle::{Errhandler, prefix},
    process,
};

const FATAL: Errhandler = Errhandler(0x5400_0000);
pub const RETURN: Errhandler = Errhandler(0x5400_0001);
const ABORT: Errhandler = Errhandler(0x5400_0003);

static HANDLERS: Table<Entry> =
    Table::new(prefix(Errhandler::NULL.0), Class::Errhandler, "error handler");
/// The handlers of `MPI_COMM_WORLD` and `MPI_COMM_SELF`.
pub static PREDEFINED_SLOTS: LazyLock<[Arc<HandlerSlot>; 2]> = LazyLock::new(Default::default);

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
    pub fn new(kind: Kind, function: HandlerFunction) -> Result<Self> {
        let function = function.ok_or_else(|| Error::new(Class::Arg, "the function is null"))?;
        let handle = Self(HANDLERS.insert(Entry::default())?);
        let custom = Arc::new(Custom { handle, kind, function });
        HANDLERS.with(handle.0, |entry| entry.custom = Arc::downgrade(&custom))?;
        Handler { handle, custom: Some(custom) }.retain()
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
    /// Gives the program a handle, which it must free.
    pub fn retain(&self) -> Result<Errhandler> {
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
                process::abort(1, &String::from_utf8_lossy(&text));
            }
        }
        code
    }
}

/// An object whose error handler an error can be sent to.
pub trait ErrorTarget: Send + Sync {
    /// Calls [`Handler::invoke`].
    fn report(&self, code: c_int, cause: c_int) -> c_int;
}

/// The error handler of a communicator or a window, with the handle that it is called with.
#[derive(Default)]
pub struct HandlerSlot {
    pub object: AtomicI32,
    /// `None` until the program sets one, and then errors are fatal.
    pub handler: Mutex<Option<Handler>>,
}

impl HandlerSlot {
    fn current(&self) -> Handler {
        self.handler.lock().clone().unwrap_or(Handler { handle: FATAL, custom: None })
    }

    pub fn set(&self, kind: Kind, errhandler: Errhandler) -> Result<()> {
        *self.handler.lock() = Some(errhandler.get(kind)?);
        Ok(())
    }

    pub fn get(&self, result: Out<Errhandler>) -> Result<()> {
        result.check()?;
        result.set(self.current().retain()?)
    }
}

impl ErrorTarget for HandlerSlot {
    fn report(&self, code: c_int, cause: c_int) -> c_int {
        self.current().invoke(self.object.load(Ordering::Relaxed), code, cause)
    }
}

/// Reports an error to an object, or to [`NoObject`] if there is none.
pub fn raise(error_target: Option<&dyn ErrorTarget>, call: &str, error: &Error) -> c_int {
    let code = error::code(call, error);
    error_target.unwrap_or(&NoObject).report(code, code)
}

/// Takes the errors of calls without a valid object. They go to `MPI_COMM_SELF`. Before MPI 4 they
/// went to `MPI_COMM_WORLD`, and still do for a program that has set no handler on the former.
pub struct NoObject;

impl ErrorTarget for NoObject {
    fn report(&self, code: c_int, cause: c_int) -> c_int {
        let [world, alone] = &*PREDEFINED_SLOTS;
        let slot = if alone.handler.lock().is_some() { alone } else { world };
        slot.report(code, cause)
    }
}

impl Raise for NoObject {
    type Error = Error;

    fn raise(self, call: &'static str, error: Error) -> c_int {
        raise(None, call, &error)
    }
}

export! {
    fn Errhandler_free(errhandler: Out<Errhandler>) [NoObject] {
        let handle = errhandler.get()?;
        if ![FATAL, RETURN, ABORT].contains(&handle) {
            let hold = HANDLERS.with(handle.0, |entry| entry.holds.pop())?;
            ensure!(hold.is_some(), Errhandler, "the error handler is already freed");
        }
        errhandler.set(Errhandler::NULL)
    }

    fn Error_class(errorcode: c_int, errorclass: Out<c_int>) [NoObject] {
        errorclass.set(class_of(errorcode)?)
    }

    fn Error_string(
        errorcode: c_int, string: Out<c_char> [MAX_ERROR_STRING], resultlen: Out<c_int>,
    ) [NoObject] {
        resultlen.fit(string.set_text(error::text(errorcode)?)?)
    }

    fn Add_error_class(errorclass: Out<c_int>) [NoObject] { add(None, errorclass) }

    fn Add_error_code(errorclass: c_int, errorcode: Out<c_int>) [NoObject] {
        ensure!(class_of(errorclass)? == errorclass, Arg, "{errorclass} is not an error class");
        add(Some(errorclass), errorcode)
    }

    fn Add_error_string(errorcode: c_int, string: Text) [NoObject] {
        set_text(errorcode, string.bytes()?)
    }

    fn Remove_error_class(errorclass: c_int) [NoObject] { remove(errorclass, true) }
    fn Remove_error_code(errorcode: c_int) [NoObject] { remove(errorcode, false) }
    fn Remove_error_string(errorcode: c_int) [NoObject] { set_text(errorcode, b"") }
}
