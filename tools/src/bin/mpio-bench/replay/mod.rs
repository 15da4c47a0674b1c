//! Turns a recording into calls that can be made again: a [`Plan`] for the whole job, a [`Script`]
//! for each rank, and the [`Cure`]s that change them.

mod cure;
mod plan;
mod rewrite;
mod script;

pub use cure::{Change, Cure, WRITE_BEHIND, WRITE_BEHIND_SIZE};
pub use plan::{Members, Plan};
pub use rewrite::apply;
pub use script::{Script, Step};
