//! Planning: which method an access takes, who aggregates, and how the file is divided among them.
//! All of it is pure, with no I/O, globals or clock.

mod access_hints;
mod aggregators;
mod combining;
mod domains;
mod method;
mod parts;
mod platform;
mod shape;
mod step_counts;
#[cfg(test)]
mod tests;

pub(crate) use access_hints::AccessHints;
pub use aggregators::{Aggregators, Candidates};
pub use domains::{Domains, Strategy};
pub(crate) use method::{Holes, Plan, Route, Stage, plan};
pub(crate) use parts::Part;
pub(crate) use platform::{Locking, Platform, Sharing};
pub(crate) use shape::Shape;
pub(crate) use step_counts::StepCounts;
