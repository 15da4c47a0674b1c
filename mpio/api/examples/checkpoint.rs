//! A checkpoint that is restarted at another rank count.
//!
//! ```text
//! mpio run -n 4 checkpoint state.dat 10    # steps 1 to 10
//! mpio run -n 3 checkpoint state.dat 10    # steps 11 to 20
//! ```
//!
//! The file is the number of steps done and then the whole grid, both in external32.

use std::{env, error::Error, fs};

use mpio::{Communicator, ErrorKind, File, Selection, View};

const ROWS: usize = 300;
const COLUMNS: usize = 200;
const HEADER: u64 = size_of::<u64>() as u64;

/// One rank's columns, with a border of ghost cells that is not stored.
struct Grid {
    steps: u64,
    cells: Vec<f64>,
    in_memory: Selection<f64>,
    in_file: View,
}

impl Grid {
    fn new(ranks: &Communicator) -> mpio::Result<Self> {
        let [first, end] = [0, 1].map(|next| COLUMNS * (ranks.rank() + next) / ranks.size());
        let width = end - first + 2;
        let start = |cell: usize| (cell / width + 2 * (first + cell % width)) as f64;
        let in_file = Selection::<f64>::subarray(&[ROWS, COLUMNS], &[0..ROWS, first..end])?;
        Ok(Self {
            steps: 0,
            cells: (0..(ROWS + 2) * width).map(start).collect(),
            in_memory: Selection::subarray(&[ROWS + 2, width], &[1..ROWS + 1, 1..width - 1])?,
            in_file: in_file.view().starting_at(HEADER).external32(),
        })
    }

    fn step(&mut self) {
        self.steps += 1;
        self.cells.iter_mut().for_each(|cell| *cell += self.steps as f64);
    }

    fn restore(&mut self, mut file: File) -> Result<(), Box<dyn Error>> {
        let mut steps = [0];
        file.set_view(View::of::<u64>().external32())?;
        file.read_all(0, &mut steps)?;
        [self.steps] = steps;
        file.set_view(self.in_file.clone())?;
        if file.read_all(0, &mut self.in_memory.of(&mut self.cells))? < self.in_memory.len() {
            return Err("the checkpoint is cut short".into());
        }
        Ok(file.close()?)
    }

    /// The old checkpoint is replaced only when the new one is on the disk.
    fn save(&self, ranks: &mut Communicator, path: &str) -> Result<(), Box<dyn Error>> {
        let draft = format!("{path}.new");
        let mut file = File::create(ranks, &draft)?;
        file.set_view(View::of::<u64>().external32())?;
        if ranks.rank() == 0 {
            file.write(0, &[self.steps])?;
        }
        file.set_view(self.in_file.clone())?;
        file.write_all(0, &self.in_memory.of(&self.cells))?;
        file.sync()?;
        file.close()?;
        if ranks.rank() == 0 {
            fs::rename(draft, path)?;
        }
        Ok(())
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let [_, path, steps] = &env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: checkpoint FILE STEPS".into());
    };
    let mut world = mpio::init()?;
    let mut grid = Grid::new(&world)?;
    match File::open(&mut world, path) {
        Ok(file) => grid.restore(file)?,
        Err(error) if error.kind() == ErrorKind::NotFound => {}
        Err(error) => return Err(error.into()),
    }
    for _ in 0..steps.parse::<u64>()? {
        grid.step();
    }
    grid.save(&mut world, path)?;
    if world.rank() == 0 {
        println!("saved step {} from {} ranks", grid.steps, world.size());
    }
    Ok(world.finalize()?)
}
