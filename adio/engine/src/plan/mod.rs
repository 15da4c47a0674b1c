//! Planning: which method an access takes, who aggregates, and how the file is divided among them.
//! All of it is pure, with no I/O, globals or clock.

mod aggregators;
mod domains;
mod method;
mod setting;
mod shape;
mod tally;
#[cfg(test)]
mod tests;
mod tuning;

pub use aggregators::{Aggregators, Candidates};
pub use domains::{Domains, Strategy};
pub(crate) use method::{Exclusion, Holes, Plan, Route, Stage, Writeback, plan};
pub(crate) use setting::{Consistency, Setting};
pub(crate) use shape::Shape;
pub(crate) use tally::Tally;
pub(crate) use tuning::Tuning;
