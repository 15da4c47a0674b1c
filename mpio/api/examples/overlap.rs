//! Checkpoints that are written while the next step is computed, on tokio.
//!
//! ```text
//! mpio run -n 4 overlap history.dat 10
//! ```
//!
//! The file holds the whole array once for each step, from step 0 on.

use std::{env, error::Error};

use mpio::{Distribution, OpenOptions, Position, Selection};

const LEN: usize = 100_000;
const BLOCK: usize = 64;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let [_, path, steps] = &env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: overlap FILE STEPS".into());
    };
    let mut world = mpio::init()?;
    let (rank, size) = (world.rank(), world.size());
    let mine = Selection::<u64>::darray(&[LEN], &[Distribution::Cyclic(BLOCK)], &[size], rank)?;
    let index = |i: usize| ((i / BLOCK * size + rank) * BLOCK + i % BLOCK) as u64;
    let mut state: Vec<u64> = (0..mine.len()).map(index).collect();

    let mut options = OpenOptions::new();
    let mut file =
        options.write(true).create(true).truncate(true).start_open(&mut world, path).await?;
    file.start_set_view(mine.view()).await?;

    let mut snapshot = Vec::new();
    for _ in 0..steps.parse::<u64>()? {
        snapshot.clone_from(&state);
        // The view repeats, so the file pointer moves on to the next copy of the array.
        let writing = file.start_write_all(Position::Individual, snapshot);
        state.iter_mut().for_each(|value| *value = value.wrapping_mul(3).wrapping_add(1));
        let written;
        (written, snapshot) = writing.await;
        written?;
    }
    file.start_sync().await?;
    file.start_close().await?;
    Ok(world.finalize()?)
}
