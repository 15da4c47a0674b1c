//! The work that `mpio-bench` measures: patterns, recordings and replays, the ranks that perform them, and their results.
//! This is not a public interface.
//!
//! It is the part of the command that passes over every byte or call, and so the part that is optimised.

pub mod hints;
pub mod library;
pub mod machine;
pub mod pattern;
pub mod profile;
pub mod rank;
pub mod recording;
pub mod replay;
pub mod results;
pub mod scratch;
pub mod words;
