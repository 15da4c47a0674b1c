//! The two sides of an access: the bytes of the file that a view selects, and the user's memory.

mod data;
mod datarep;
mod selection;
mod view;

pub(crate) use data::Data;
pub use datarep::{Converter, Datarep};
pub(crate) use selection::Selection;
pub(crate) use view::Tiling;
pub use view::View;
