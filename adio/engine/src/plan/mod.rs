//! Planning: which method an access takes, who aggregates, and how the file is divided among them.
//! All of it is pure, with no I/O, globals or clock.

mod aggregators;
mod census;
mod domains;
mod method;
mod tuning;

pub use aggregators::{Aggregators, Candidates};
pub(crate) use census::Census;
pub use domains::{Domains, Strategy};
pub(crate) use method::{Density, Opening, Setting, Summary, opening, reads_through, sieves};
pub(crate) use tuning::Tuning;
