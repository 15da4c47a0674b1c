//! Why a datatype cannot be built, or a value cannot be converted.

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("{0} is negative ({1})")]
    Negative(&'static str, i64),
    #[error("{0}")]
    Argument(String),
    #[error("a size or an offset exceeds 2^62 bytes")]
    Overflow,
    #[error("the datatype is nested more than {} levels deep", crate::MAX_DEPTH)]
    TooDeep,
    #[error("{0}")]
    Conversion(String),
}
