//! Turns a recording into calls that can be made again: a [`Plan`] for the whole job, a [`Script`]
//! for each rank, and the [`Cure`]s that change them.

mod cure;
mod joining;
mod overwritten;
mod plan;
mod rewrite;
mod script;

pub use cure::{CACHE_SIZE, Change, Cure, WRITE_BEHIND};
pub use plan::{Members, Plan};
pub use rewrite::apply;
pub use script::{Script, Step};
