//! A seeded simulator. It runs the engine's own code for every rank of a job on one thread, in
//! virtual time, over a modelled network, clients that cache, a lock server and a file in memory.
//!
//! This crate is internal to mpio. Its interface may change in any release.
//!
//! A [`Simulation`] runs any program, with messages in random order and injected errors if it is
//! asked to, and fails if ranks are left waiting. [`estimate`] gives the costs of one access.
//!
//! ```
//! use mpio_engine::hints::Hints;
//! use mpio_sim::{Machine, Simulation};
//!
//! let simulation = Simulation::new(Machine::new(6, 2)).disordered(7).recorded(Vec::new());
//! let outcomes = simulation.run(async |rank| {
//!     let file = rank.open(Hints::default()).await?;
//!     file.set_size(100).await?;
//!     file.close().await
//! })?;
//! assert!(outcomes.iter().all(Result::is_ok));
//! assert_eq!(simulation.contents().len(), 100);
//! # Ok::<(), mpio_sim::Failure>(())
//! ```

mod account;
mod comm;
mod cost;
mod disk;
mod driver;
mod estimate;
mod executor;
mod locks;
mod machine;
mod simulation;
mod world;

pub use account::{Costs, Message, Record, Transfer};
pub use estimate::{Part, estimate};
pub use executor::Threads;
pub use machine::{FileSystem, Machine, Network, Placement};
pub use simulation::{Failure, Faults, Rank, Simulation};
pub use world::running_rank;
