//! The handles of MPICH's interface, which are all integers, in Fortran too.

use std::ffi::c_int;

use mpio_file_abi::export;

macro_rules! handles {
    ($($type:ident $null:literal $c2f:ident $f2c:ident $toint:ident $fromint:ident,)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(transparent)]
        pub struct $type(pub c_int);

        #[allow(dead_code, reason = "no call makes a session")]
        impl $type {
            pub const NULL: Self = Self($null);
        }

        export! {
            fn $c2f(handle: $type) -> c_int { handle.0 }
            fn $f2c(number: c_int) -> $type { $type(number) }
            fn $toint(handle: $type) -> c_int { handle.0 }
            fn $fromint(number: c_int) -> $type { $type(number) }
        }
    )*};
}

handles! {
    Comm 0x0400_0000 Comm_c2f Comm_f2c Comm_toint Comm_fromint,
    Group 0x0800_0000 Group_c2f Group_f2c Group_toint Group_fromint,
    Type 0x0c00_0000 Type_c2f Type_f2c Type_toint Type_fromint,
    Errhandler 0x1400_0000 Errhandler_c2f Errhandler_f2c Errhandler_toint Errhandler_fromint,
    Op 0x1800_0000 Op_c2f Op_f2c Op_toint Op_fromint,
    Info 0x1c00_0000 Info_c2f Info_f2c Info_toint Info_fromint,
    Win 0x2000_0000 Win_c2f Win_f2c Win_toint Win_fromint,
    Request 0x2c00_0000 Request_c2f Request_f2c Request_toint Request_fromint,
    Message 0x2c00_0000 Message_c2f Message_f2c Message_toint Message_fromint,
    Session 0x3800_0000 Session_c2f Session_f2c Session_toint Session_fromint,
}

/// How the handles of objects that a program makes begin, given the null handle of their kind.
pub const fn prefix(null: c_int) -> u32 {
    null as u32 | 0x8000_0000
}
