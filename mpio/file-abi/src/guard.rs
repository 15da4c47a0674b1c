//! The one place where a panic stops on its way to C.

use std::{
    any::Any,
    panic::{AssertUnwindSafe, catch_unwind},
};

use mpio_base::{Class, Error};

/// Runs the body of an entry point, and turns a panic into `MPI_ERR_INTERN`.
#[inline]
pub fn guard<T, E: From<Error>>(body: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| Err(internal_error(panic).into()))
}

#[cold]
fn internal_error(panic: Box<dyn Any + Send>) -> Error {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("unknown cause");
    Error::new(Class::Intern, format!("internal error: {text}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_internal_error() {
        let error = guard::<(), Error>(|| panic!("index {}", 7)).unwrap_err();
        assert_eq!(error, Error::new(Class::Intern, "internal error: index 7"));
    }
}
