//! The copy and byte-order kernels beside `memcpy`: `cargo bench -p mpio-benches --bench kernels`.
//!
//! After criterion's own report comes a table of each case's best speed as a share of `memcpy`'s on
//! as many bytes. Gaps are as long as blocks, so a strided case touches half as much memory again.

use std::{
    hint::black_box,
    time::{Duration, Instant},
};

use criterion::{Criterion, Throughput};
use mpio_layout::{Buffer, Constructor, Datatype, Primitive, Unit, instruction_set};

/// The bytes of a case: within the second-level cache as a window is, and far beyond the caches.
const SIZES: [(&str, usize); 2] = [("256 KiB", 256 << 10), ("64 MiB", 64 << 20)];

const NUMBERS: [(&str, Primitive); 3] =
    [("short", Primitive::Short), ("int", Primitive::Int), ("double", Primitive::Double)];

type Kernel = fn(&Buffer, &mut [u8]);

const COPIES: [(&str, Kernel); 2] = [
    ("gather", |buffer, packed| buffer.pack(0, packed)),
    ("scatter", |buffer, packed| buffer.unpack(0, packed)),
];

const SWAPS: [(&str, Kernel); 2] = [
    ("encode", |buffer, packed| buffer.pack_external(0, packed).expect("the values fit")),
    ("decode", |buffer, packed| buffer.unpack_external(0, packed).expect("the values fit")),
];

/// Blocks of `len` items, `stride` items apart, that hold at most `size` bytes.
fn strided(size: usize, len: usize, stride: usize, of: Primitive) -> Constructor {
    let [count, len, stride] = [size / len / of.size() as usize, len, stride].map(|it| it as i64);
    Constructor::Vector { count, len, stride, unit: Unit::Extents, of: of.into() }
}

/// Blocks of 1 to 8 doubles, each followed by a gap as long.
fn irregular(size: usize) -> Constructor {
    let (mut random, mut at) = (fastrand::Rng::with_seed(1), 0);
    let blocks = std::iter::from_fn(|| {
        let len = random.i64(1..=8);
        at += len;
        (8 * at <= size as i64).then_some((len, 2 * (at - len)))
    });
    Constructor::indexed(blocks, Unit::Extents, Primitive::Double.into())
}

struct Bench<'a> {
    criterion: &'a mut Criterion,
    label: &'static str,
    /// Each case that has run, with its best bytes a second.
    speeds: Vec<(String, f64)>,
}

impl Bench<'_> {
    fn measure(&mut self, name: String, bytes: usize, mut work: impl FnMut()) {
        let (mut group, mut best) = (self.criterion.benchmark_group(self.label), 0.0_f64);
        group.throughput(Throughput::Bytes(bytes as u64)).bench_function(&name, |bencher| {
            bencher.iter_custom(|repeats| {
                let start = Instant::now();
                (0..repeats).for_each(|_| work());
                let time = start.elapsed();
                best = best.max((bytes as u64 * repeats) as f64 / time.as_secs_f64());
                time
            });
        });
        self.speeds.push((name, best));
    }

    fn run(mut self, size: usize) -> Vec<(String, f64)> {
        let (mut memory, mut packed) = (vec![1_u8; 2 * size], vec![2_u8; size]);
        self.measure("memcpy".into(), size, || {
            black_box(&mut packed).copy_from_slice(black_box(&memory[..size]));
        });
        let blocks = [1, 4, 8, 24, 64, 256, 1024, 4096].map(|len| {
            (format!("blocks of {len}"), strided(size, len, 2 * len, Primitive::Byte), COPIES)
        });
        let numbers =
            NUMBERS.map(|(name, of)| (format!("{name}s"), strided(size, 1, 1, of), SWAPS));
        let others = [
            ("irregular blocks".into(), irregular(size), COPIES),
            ("doubles in blocks of 16".into(), strided(size, 16, 32, Primitive::Double), SWAPS),
        ];
        for (shape, constructor, kernels) in blocks.into_iter().chain(others).chain(numbers) {
            let datatype = Datatype::new(constructor).expect("the datatype is valid");
            assert!(datatype.layout().bounds().end <= memory.len() as i64);
            // SAFETY: the datatype lies within the memory, which nothing else uses meanwhile.
            let buffer = unsafe { Buffer::new(memory.as_mut_ptr(), 1, &datatype) };
            let (buffer, len) = (buffer.expect("one item is valid"), datatype.size() as usize);
            for (action, kernel) in kernels {
                let work = || kernel(&buffer, black_box(&mut packed[..len]));
                self.measure(format!("{action} {shape}"), len, work);
            }
        }
        self.speeds
    }
}

fn main() {
    let brief = Criterion::default().sample_size(10).nresamples(1001);
    let brief = brief.warm_up_time(Duration::from_millis(50));
    let criterion = &mut brief.measurement_time(Duration::from_millis(250)).configure_from_args();
    let [small, large] =
        SIZES.map(|(label, size)| Bench { criterion, label, speeds: Vec::new() }.run(size));

    let [(first, _), (second, _)] = SIZES;
    let set = instruction_set();
    println!("\n| Kernel ({set}) | {first}, GB/s | Of memcpy | {second}, GB/s | Of memcpy |");
    println!("|---|---:|---:|---:|---:|");
    let cell = |speed: f64, memcpy: f64| format!("{:.1} | {:.2}", speed / 1e9, speed / memcpy);
    // A filter on the command line leaves some cases out.
    for ((name, near), (_, far)) in small.iter().zip(&large).filter(|(case, _)| case.1 > 0.0) {
        println!("| {name} | {} | {} |", cell(*near, small[0].1), cell(*far, large[0].1));
    }
}
