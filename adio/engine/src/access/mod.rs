//! The two sides of an access: the bytes of the file that a view selects, and the user's memory.

mod data;
mod datarep;
mod device;
mod log;
mod selection;
mod view;

pub use data::Adapter;
pub(crate) use data::Data;
pub use datarep::{Converter, Datarep};
pub use device::{DEVICE_CHUNK, DeviceMemory, Rows};
pub(crate) use log::{Index, Log, hull, overlap};
pub(crate) use selection::Selection;
pub(crate) use view::Tiling;
pub use view::View;
