//! Parallel file I/O with the semantics of MPI-IO, blocking and async.
//!
//! Start a program with `mpio run -n RANKS PROGRAM`, or on a cluster with the `mpiexec` of MPICH or
//! Open MPI; started directly, it is a job of one rank.
//! Each rank gives the [`File`] a [`View`] of the elements that are its own, and all write at once.
//! A call marked *collective* is made by every rank, in the same order, and on a file it fails on
//! all of them or on none.
//!
//! # A checkpoint that any number of ranks can restart from
//!
//! The file holds the whole array, whichever ranks wrote it. `examples/checkpoint.rs` is a whole
//! program.
//!
//! ```
//! use mpio::{Distribution, File, Selection};
//!
//! # let folder = tempfile::tempdir().unwrap();
//! # let path = folder.path().join("checkpoint");
//! let mut world = mpio::init()?;
//! let distributions = [Distribution::Block, Distribution::Block];
//! let (grid, rank) = ([1, world.size()], world.rank());
//! let mine = Selection::<f64>::darray(&[60, 80], &distributions, &grid, rank)?;
//! let state = vec![0.5; mine.len()];
//!
//! let mut file = File::create(&mut world, &path)?;
//! file.set_view(mine.view())?;
//! file.write_all(0, &state)?;
//! file.sync()?;
//! file.close()?;
//!
//! // A later job makes its selection in the same way, from its own size and rank.
//! let mut restored = vec![0.0; mine.len()];
//! let mut file = File::open(&mut world, &path)?;
//! file.set_view(mine.view())?;
//! assert_eq!(file.read_all(0, &mut restored)?, mine.len());
//! assert_eq!(restored, state);
//! file.close()?;
//! world.finalize()?;
//! # Ok::<(), mpio::Error>(())
//! ```
//!
//! # A checkpoint that overlaps with compute
//!
//! A method whose name begins with `start_` returns at once, and its work goes on in the
//! background. It owns its buffer until the [`Pending`] future hands it back. `examples/overlap.rs`
//! is a whole program.
//!
//! ```
//! use mpio::{OpenOptions, Position, Selection};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> mpio::Result<()> {
//! # let folder = tempfile::tempdir().unwrap();
//! # let path = folder.path().join("history");
//! let mut world = mpio::init()?;
//! let first = 1000 * world.rank();
//! let mine = Selection::<f32>::strided(first..first + 1000, 1000 * world.size(), 1)?;
//! let mut file = OpenOptions::new().write(true).create(true).start_open(&mut world, &path).await?;
//! file.start_set_view(mine.view()).await?;
//!
//! let (mut state, mut snapshot) = (vec![1.0_f32; 1000], Vec::new());
//! for _ in 0..3 {
//!     snapshot.clone_from(&state);
//!     let writing = file.start_write_all(Position::Individual, snapshot);
//!     state.iter_mut().for_each(|value| *value *= 0.5);
//!     let written;
//!     (written, snapshot) = writing.await;
//!     assert_eq!(written?, 1000);
//! }
//! file.start_sync().await?;
//! file.start_close().await?;
//! # assert_eq!(std::fs::read(&path).unwrap()[8000..8004], 0.25_f32.to_ne_bytes());
//! world.finalize()
//! # }
//! ```

#![warn(missing_docs)]

mod backend;
mod background;
mod buffer;
mod communicator;
mod element;
mod error;
mod file;
mod hints;
mod selection;
mod world;

pub use backend::Reduce;
pub use background::Pending;
pub use buffer::{Sink, Source};
pub use communicator::Communicator;
pub use element::{Element, Scalar};
pub use error::{Error, ErrorKind, Result};
pub use file::{File, OpenOptions, Position};
pub use hints::{Driver, Hints, Switch};
pub use mpio_derive::Element;
pub use selection::{Distribution, Selected, Selection, View};
pub use world::{World, init};

/// What the code of `#[derive(Element)]` uses. It may change in any release.
#[doc(hidden)]
pub mod __derive {
    pub use bytemuck::Pod;

    pub use crate::element::Field;
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/rust.md")]
struct Manual;
