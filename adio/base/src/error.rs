//! Errors: an MPI error class, and a message that says what failed, where and why.

use std::{fmt, io};

use bincode::{Decode, Encode};

pub type Result<T, E = Error> = std::result::Result<T, E>;

macro_rules! classes {
    ($($variant:ident $name:literal $text:literal,)*) => {
        /// The error classes of MPI. Each binary interface gives them numbers of its own.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Encode, Decode)]
        pub enum Class {
            $(#[doc = $text] $variant,)*
        }

        impl Class {
            pub const ALL: &[Class] = &[$(Class::$variant,)*];

            /// The name of the constant in C, such as `MPI_ERR_IO`.
            pub fn name(self) -> &'static str {
                match self {
                    $(Class::$variant => concat!("MPI_ERR_", $name),)*
                }
            }

            /// What the class means, for an error code that carries no message.
            pub fn text(self) -> &'static str {
                match self {
                    $(Class::$variant => $text,)*
                }
            }
        }
    };
}

classes! {
    Access "ACCESS" "permission denied",
    Amode "AMODE" "invalid access mode",
    Arg "ARG" "invalid argument",
    Assert "ASSERT" "invalid assertion",
    BadFile "BAD_FILE" "invalid file name",
    Base "BASE" "invalid base address",
    Buffer "BUFFER" "invalid buffer",
    Comm "COMM" "invalid communicator",
    Conversion "CONVERSION" "data conversion failed",
    Count "COUNT" "invalid count",
    Dims "DIMS" "invalid dimensions",
    Disp "DISP" "invalid displacement",
    DupDatarep "DUP_DATAREP" "data representation already registered",
    Errhandler "ERRHANDLER" "invalid error handler",
    File "FILE" "invalid file handle",
    FileExists "FILE_EXISTS" "file exists",
    FileInUse "FILE_IN_USE" "file in use",
    Group "GROUP" "invalid group",
    Info "INFO" "invalid info object",
    InfoKey "INFO_KEY" "invalid info key",
    InfoNoKey "INFO_NOKEY" "no such info key",
    InfoValue "INFO_VALUE" "invalid info value",
    InStatus "IN_STATUS" "the error is in a status",
    Intern "INTERN" "internal error",
    Io "IO" "input or output failed",
    Keyval "KEYVAL" "invalid attribute key",
    LockType "LOCKTYPE" "invalid lock type",
    NoMem "NO_MEM" "out of memory",
    NoSpace "NO_SPACE" "no space left",
    NoSuchFile "NO_SUCH_FILE" "no such file",
    NotSame "NOT_SAME" "ranks disagree in a collective call",
    Op "OP" "invalid reduction",
    Other "OTHER" "other error",
    Pending "PENDING" "request still pending",
    Quota "QUOTA" "quota exceeded",
    Rank "RANK" "invalid rank",
    ReadOnly "READ_ONLY" "read-only file or file system",
    Request "REQUEST" "invalid request",
    RmaFlavor "RMA_FLAVOR" "wrong kind of window",
    RmaRange "RMA_RANGE" "access outside the window",
    RmaSync "RMA_SYNC" "one-sided calls out of order",
    Root "ROOT" "invalid root",
    Size "SIZE" "invalid size",
    Tag "TAG" "invalid tag",
    Topology "TOPOLOGY" "invalid topology",
    Truncate "TRUNCATE" "message truncated",
    Type "TYPE" "invalid datatype",
    UnsupportedDatarep "UNSUPPORTED_DATAREP" "unknown data representation",
    UnsupportedOperation "UNSUPPORTED_OPERATION" "unsupported operation",
    ValueTooLarge "VALUE_TOO_LARGE" "value too large for its argument",
    Win "WIN" "invalid window",
}

#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub class: Class,
    pub message: String,
}

impl Error {
    pub fn new(class: Class, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { class, message }
    }

    /// Puts what was being done in front of the cause.
    pub fn during(self, action: impl fmt::Display) -> Self {
        Self::new(self.class, format!("{action}: {}", self.message))
    }
}

/// Returns an [`Error`] of the named class, with a formatted message, unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $class:ident, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::new($crate::Class::$class, format!($($message)+)).into());
        }
    };
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        use io::ErrorKind::*;
        let class = match error.kind() {
            NotFound => Class::NoSuchFile,
            AlreadyExists => Class::FileExists,
            PermissionDenied => Class::Access,
            ReadOnlyFilesystem => Class::ReadOnly,
            StorageFull | FileTooLarge => Class::NoSpace,
            QuotaExceeded => Class::Quota,
            InvalidFilename | IsADirectory | NotADirectory => Class::BadFile,
            ResourceBusy | ExecutableFileBusy => Class::FileInUse,
            OutOfMemory => Class::NoMem,
            Unsupported => Class::UnsupportedOperation,
            _ if error.raw_os_error() == Some(libc::ELOOP) => Class::BadFile,
            _ => Class::Io,
        };
        Self::new(class, error.to_string())
    }
}

impl From<mpio_layout::Error> for Error {
    fn from(error: mpio_layout::Error) -> Self {
        use mpio_layout::Error::*;
        let class = match error {
            Negative(..) => Class::Count,
            Argument(_) | Overflow => Class::Arg,
            TooDeep => Class::Type,
            Conversion(_) => Class::Conversion,
        };
        Self::new(class, error.to_string())
    }
}
