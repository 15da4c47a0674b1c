//! Why a datatype cannot be built, or a value cannot be converted.

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("{0} is negative ({1})")]
    Negative(&'static str, i64),
    #[error("{0}")]
    Argument(String),
    #[error("the datatype spans more than 2^62 bytes")]
    Overflow,
    #[error("the datatype is nested more than 256 levels deep")]
    TooDeep,
    #[error("{0}")]
    Conversion(String),
}
