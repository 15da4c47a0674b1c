//! Makes the C symbols of an MPI function from one definition.

use std::ffi::c_int;

use mpio_base::Error;

/// The object whose error handler hears of a failed call.
pub trait Raise {
    type Error: From<Error>;

    /// Runs the error handler, and gives the code that `call` returns.
    fn raise(self, call: &'static str, error: Self::Error) -> c_int;
}

/// Runs the body of an entry point under the panic guard, and reports its failure to `target`.
/// A thousand entry points share a few copies of this, which keeps the build short.
#[inline(never)]
pub fn enter<R: Raise>(
    call: &'static str,
    body: &mut dyn FnMut() -> Result<(), R::Error>,
    target: &dyn Fn() -> R,
) -> c_int {
    crate::guard(body).map_or_else(|error| target().raise(call, error), |()| 0)
}

/// Exports `MPI_x` and `PMPI_x`, as two thin functions over one private body.
///
/// - `fn x(arguments) [target] { body }` returns an error code. The body gives a `Result<(), _>`,
///   and a failure or panic goes to `target`, a [`Raise`].
/// - `fn x<Count>(…)` also exports `MPI_x_c` and `PMPI_x_c`. Each name in the angle brackets is a
///   type: `c_int` in the plain form, and `i64` in the large-count form.
/// - `fn x(arguments) -> Type { body }` returns what the body does, which must not panic.
/// - `prefix "MPIX_";` before the functions gives them that prefix instead of `MPI_`.
/// - `through [path];` before the functions names a macro that calls the body, or another function
///   instead. It takes what [`direct`](crate::direct) does. The exception of an error handler that
///   is written in C++ passes through such functions.
///
/// The signature also says how much memory lies behind a pointer, so the body needs no `unsafe`:
///
/// - `values: In<T> [len]` reaches the body as `values.with_len(len)`, an [`Array`](crate::Array).
///   An [`Out`](crate::Out) becomes an [`OutArray`](crate::OutArray) in the same way.
/// - `buffer: Type {count, datatype}` reaches it as `buffer.with_shape((count, datatype))`. The
///   expressions in braces can name arrays.
///
/// ```
/// # use std::ffi::c_int;
/// # use mpio_file_abi::{Out, Raise, export};
/// struct Stderr;
///
/// impl Raise for Stderr {
///     type Error = mpio_base::Error;
///
///     fn raise(self, call: &'static str, error: Self::Error) -> c_int {
///         eprintln!("{call}: {error}");
///         1
///     }
/// }
///
/// export! {
///     fn Halve<Count>(count: Count, half: Out<Count>) [Stderr] { half.set(count / 2) }
///     fn Wtick() -> f64 { 1e-9 }
/// }
/// ```
#[macro_export]
macro_rules! export {
    (prefix $prefix:literal; $($functions:tt)*) => {
        $crate::export!(@all ($prefix "C" [$crate::direct]) $($functions)*);
    };
    (through []; $($functions:tt)*) => {
        $crate::export!(prefix "MPI_"; $($functions)*);
    };
    (through $route:tt; $($functions:tt)*) => {
        $crate::export!(@all ("MPI_" "C-unwind" $route) $($functions)*);
    };
    (@all $way:tt $(
        $(#[$meta:meta])*
        fn $name:ident $(<$($wide:ident),+>)? ($($arguments:tt)*)
        $([$target:expr])? $(-> $output:ty)? $body:block
    )*) => {$(
        $crate::export!(@forms $way [$($($wide)+)?] $(#[$meta])* $name ($($arguments)*)
            $([$target])? $(-> $output)? $body);
    )*};
    (@forms $way:tt [] $($function:tt)*) => {
        const _: () = { $crate::export!(@form $way "" $($function)*); };
    };
    (@forms $way:tt [$($wide:ident)+] $($function:tt)*) => {
        const _: () = {
            $(type $wide = ::std::ffi::c_int;)+
            $crate::export!(@form $way "" $($function)*);
        };
        #[allow(clippy::useless_conversion, clippy::unnecessary_cast)]
        const _: () = {
            $(type $wide = i64;)+
            $crate::export!(@form $way "_c" $($function)*);
        };
    };
    (@form ($prefix:literal $abi:tt $route:tt) $suffix:literal $(#[$meta:meta])* $name:ident
        $arguments:tt [$target:expr] $body:block
    ) => {
        $crate::export!(@form ($prefix $abi $route) $suffix $(#[$meta])* $name $arguments
            -> ::std::ffi::c_int {
            $crate::enter(concat!($prefix, stringify!($name), $suffix), &mut || $body, &|| $target)
        });
    };
    (@form ($prefix:literal $abi:tt [$($route:tt)*]) $suffix:literal $(#[$meta:meta])* $name:ident
        ($($argument:ident: $type:ty $([$len:expr])? $({$($shape:expr),+})?),* $(,)?)
        -> $output:ty $body:block
    ) => {
        $(#[$meta])*
        #[allow(clippy::too_many_arguments, unused_braces)]
        #[inline(never)]
        extern $abi fn body($($argument: $type),*) -> $output {
            $($(
                let len = $len;
                // SAFETY: the MPI standard obliges the caller to pass this many elements.
                let $argument = unsafe { $argument.with_len(len) };
            )?)*
            $($(
                let shape = ($($shape),+);
                // SAFETY: the MPI standard obliges the caller to pass a buffer of this shape.
                let $argument = unsafe { $argument.with_shape(shape) };
            )?)*
            $body
        }

        #[unsafe(export_name = concat!($prefix, stringify!($name), $suffix))]
        extern $abi fn plain($($argument: $type),*) -> $output {
            $($route)*!($name, concat!($prefix, stringify!($name), $suffix),
                body($($argument: $type),*) -> $output)
        }

        #[unsafe(export_name = concat!("P", $prefix, stringify!($name), $suffix))]
        extern $abi fn profiled($($argument: $type),*) -> $output {
            $($route)*!($name, concat!("P", $prefix, stringify!($name), $suffix),
                body($($argument: $type),*) -> $output)
        }
    };
    ($($(#[$meta:meta])* fn $($rest:tt)*)?) => {
        $crate::export!(prefix "MPI_"; $($(#[$meta])* fn $($rest)*)?);
    };
}

/// Calls the body of an entry point, given its name without the prefix, its symbol and its signature.
/// The cache is told if it communicates.
#[macro_export]
macro_rules! direct {
    ($name:ident, $symbol:expr, $body:ident($($argument:ident: $type:ty),*) -> $output:ty) => {{
        const KIND: Option<$crate::messages::Communication> = $crate::communication_of(stringify!($name));
        if let Some(kind) = KIND {
            $crate::messages::before(kind);
        }
        let output = $body($($argument),*);
        if KIND.is_some() {
            $crate::messages::after();
        }
        output
    }};
}
