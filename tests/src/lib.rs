//! The harness of the black-box tests: it builds the commands, compiles C and C++ programs for an
//! MPI, and runs jobs in scratch folders with a time limit. Whatever goes wrong is a panic.
//!
//! ```no_run
//! use mpio_tests::Mpi;
//!
//! let program = Mpi::Core.compile("cases/view_empty_selection.c");
//! let outcome = program.job(3).hint("cb_nodes", "2").run().expect_success();
//! assert!(outcome.path("data").exists());
//! ```

mod directives;
mod job;
mod mpi;
mod places;
mod program;
mod setup;

pub use directives::{directive, is_strict_on, job_sizes, runs_on};
pub use job::{Job, Outcome, Running};
pub use mpi::{Host, Mpi};
pub use places::{command, mpio, peer, profile_folder, scratch, source};
pub use program::{Program, files_in};
pub use setup::{Setup, rings_work};
