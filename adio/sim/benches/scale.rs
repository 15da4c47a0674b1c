//! How a rank's memory and messages grow with the job: `cargo bench -p mpio-sim`.
//!
//! Each rank writes its block of a three-dimensional array, with 64 ranks on a node. The program
//! fails if the largest job passes its limits, or if the totals grow like ranks squared.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    fs,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    time::Instant,
};

use mpio_engine::{Direction, View, hints::Hints};
use mpio_layout::{ArrayOrder, Constructor, Datatype, Primitive, Slice};
use mpio_sim::{Costs, Machine, Part, estimate, running_rank};

const GRIDS: [[usize; 3]; 3] = [[16, 8, 8], [16, 16, 16], [32, 32, 16]];
const MOST_RANKS: usize = 16384;
const RANKS_PER_NODE: usize = 64;
/// Doubles along each side of a rank's block, which makes 256 KiB.
const SIDE: usize = 32;

const MOST_SECONDS: f64 = 60.0;
const MOST_RESIDENT_MIB: usize = 4096;
/// Sixteen times the ranks may cost each of them this much more; ranks squared would be 16.
const MOST_GROWTH: usize = 4;

/// Charges each allocation to the rank that made it, whoever frees it. The rank is kept in front.
struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// By rank, and last for the simulator itself.
static HELD: [AtomicUsize; MOST_RANKS + 1] = [const { AtomicUsize::new(0) }; MOST_RANKS + 1];
static PEAK: [AtomicUsize; MOST_RANKS + 1] = [const { AtomicUsize::new(0) }; MOST_RANKS + 1];

fn with_owner(layout: Layout) -> (Layout, usize) {
    Layout::new::<usize>().extend(layout).unwrap_or_else(|_| std::process::abort())
}

// SAFETY: each block is the end of one of the system's, with the size and alignment asked for.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let ((whole, offset), owner) = (with_owner(layout), running_rank().unwrap_or(MOST_RANKS));
        PEAK[owner]
            .fetch_max(HELD[owner].fetch_add(layout.size(), Relaxed) + layout.size(), Relaxed);
        // SAFETY: the whole is not empty, and has the owner at its start and the block at `offset`.
        unsafe {
            let start = System.alloc(whole);
            if start.is_null() {
                return start;
            }
            start.cast::<usize>().write(owner);
            start.add(offset)
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        let (whole, offset) = with_owner(layout);
        // SAFETY: `alloc` made the block from the same layout.
        unsafe {
            let start = block.sub(offset);
            HELD[start.cast::<usize>().read()].fetch_sub(layout.size(), Relaxed);
            System.dealloc(start, whole);
        }
    }
}

fn block(grid: [usize; 3], rank: usize) -> mpio_base::Result<Part> {
    let place = [rank / (grid[1] * grid[2]), rank / grid[2] % grid[1], rank % grid[2]];
    let slice = |i: usize| {
        let [size, len, start] = [grid[i], 1, place[i]].map(|blocks| (blocks * SIDE) as i64);
        Slice { size, len, start }
    };
    let (slices, of) = ((0..3).map(slice).collect(), Primitive::Double.into());
    let filetype = Datatype::new(Constructor::Subarray { slices, order: ArrayOrder::C, of })?;
    Ok(Part { bytes: filetype.size(), view: View { filetype, ..View::default() } })
}

fn peak_resident_mib() -> usize {
    let status = fs::read_to_string("/proc/self/status").expect("/proc is mounted");
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
    let kib = line.and_then(|line| line.trim_end_matches("kB").trim().parse::<usize>().ok());
    kib.expect("the kernel reports the peak") >> 10
}

/// Prints a row, and returns the heap of the median rank and the messages of the mean one.
fn measure(grid: [usize; 3]) -> [usize; 2] {
    let (ranks, start) = (grid.iter().product(), Instant::now());
    PEAK.iter().for_each(|peak| peak.store(0, Relaxed));
    let machine = Machine::new(ranks, RANKS_PER_NODE);
    let Costs { messages, most_messages, file_bytes, .. } =
        estimate(&machine, Direction::Write, &Hints::default(), |rank| block(grid, rank))
            .expect("the write succeeds");
    let (seconds, resident) = (start.elapsed().as_secs_f64(), peak_resident_mib());

    let mut peaks: Vec<usize> = PEAK[..ranks].iter().map(|peak| peak.load(Relaxed)).collect();
    peaks.sort_unstable();
    let [median, most] = [peaks[ranks / 2], peaks[ranks - 1]].map(|bytes| bytes as f64 / 1024.0);
    let (nodes, mib, mean) = (machine.nodes(), file_bytes >> 20, messages as f64 / ranks as f64);
    println!(
        "| {ranks} | {nodes} | {mib} | {median:.1} | {most:.0} | {mean:.1} | {most_messages} \
         | {seconds:.1} | {resident} |"
    );
    assert_eq!(file_bytes as usize, ranks * SIDE.pow(3) * size_of::<f64>());
    assert!(seconds <= MOST_SECONDS && resident <= MOST_RESIDENT_MIB, "past the limits");
    [peaks[ranks / 2], messages as usize / ranks]
}

fn main() {
    println!(
        "| Ranks | Nodes | File, MiB | Heap of the median rank, KiB | Largest heap, KiB \
         | Messages of the mean rank | Most messages | Simulator, s | Simulator, MiB |\n{}|",
        "|---:".repeat(9)
    );
    let [least, _, most] = GRIDS.map(measure);
    assert!((0..2).all(|i| most[i] <= MOST_GROWTH * least[i]), "a rank's costs grow with the job");
    println!(
        "\nHeaps are peaks from open to close. The largest is an aggregator's, with the data that \
         it has in flight. A node's shared windows are not heap."
    );
}
