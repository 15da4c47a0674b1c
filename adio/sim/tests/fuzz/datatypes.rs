//! Datatypes from every constructor: refused, or consistent in all that they answer.

use fastrand::Rng;
use mpio_layout::{
    ArrayOrder, Constructor, Datatype, Dimension, Distribution, Layout, MAX_BYTES, Order, Pair,
    Primitive, Signature, Slice, Unit,
};

use crate::{fuzz, number, pick};

fn numbers(random: &mut Rng, len: usize) -> Vec<i64> {
    let mut numbers: Vec<i64> = (0..len).map(|_| number(random)).collect();
    if random.bool() {
        (1..len).for_each(|i| numbers[i] = numbers[i].wrapping_add(numbers[i - 1]).wrapping_add(4));
    }
    numbers
}

fn slice(random: &mut Rng) -> Slice {
    let [len, start, rest] = [(); 3].map(|()| number(random));
    let size = if random.u8(..8) == 0 { rest } else { len.wrapping_add(start).wrapping_add(rest) };
    Slice { size, len, start }
}

fn darray(random: &mut Rng, len: usize, order: ArrayOrder, of: Datatype) -> Constructor {
    let dimension = |_| Dimension {
        size: number(random),
        distribution: pick(
            random,
            &[Distribution::None, Distribution::Block, Distribution::Cyclic],
        ),
        argument: random.bool().then(|| number(random)),
        ranks: number(random),
    };
    let dimensions: Vec<Dimension> = (0..len).map(dimension).collect();
    let ranks = dimensions.iter().fold(1, |all: i64, dimension| all.wrapping_mul(dimension.ranks));
    let rank = if random.bool() { ranks.wrapping_sub(1) } else { number(random) };
    Constructor::Darray { ranks, rank, dimensions, order, of }
}

fn constructor(random: &mut Rng, made: &[Datatype]) -> Constructor {
    let (of, parts) = (pick(random, &made[made.len().saturating_sub(2)..]), random.usize(..4));
    let [count, len, stride] = [(); 3].map(|()| number(random));
    let unit = pick(random, &[Unit::Extents, Unit::Bytes]);
    let order = pick(random, &[ArrayOrder::C, ArrayOrder::Fortran]);
    let lens = Vec::from_iter((0..parts).map(|_| number(random))).into();
    let displacements = numbers(random, parts).into();
    match random.u8(..10) {
        0 => Constructor::Contiguous { count, of },
        1 | 2 => Constructor::Vector { count, len, stride, unit, of },
        3 => Constructor::Indexed { lens, displacements, unit, of },
        4 => Constructor::IndexedBlock { len, displacements, unit, of },
        5 => {
            let types = (0..parts).map(|_| pick(random, made)).collect();
            Constructor::Struct { lens, displacements, types }
        }
        6 => {
            Constructor::Subarray { slices: (0..parts).map(|_| slice(random)).collect(), order, of }
        }
        7 => darray(random, parts, order, of),
        _ => Constructor::Resized { lower_bound: count, extent: stride, of },
    }
}

/// The given datatypes, followed by those of so many attempts that were not refused.
pub fn grow(random: &mut Rng, mut made: Vec<Datatype>, attempts: usize) -> Vec<Datatype> {
    for _ in 0..attempts {
        made.extend(Datatype::new(constructor(random, &made)));
    }
    made
}

/// A few positions of a stream that is not empty, often at either end.
fn stretch(random: &mut Rng, size: u64) -> std::ops::Range<u64> {
    let anywhere = random.u64(..size);
    let start = pick(random, &[0, size.saturating_sub(9), anywhere]);
    start..size.min(start + 40)
}

fn check_layout(random: &mut Rng, layout: &Layout) {
    let bounds = layout.bounds();
    assert!(layout.size().max(bounds.start.unsigned_abs()) <= MAX_BYTES as u64);
    assert!(bounds.end <= MAX_BYTES && layout.mean_block() <= layout.size());
    if layout.size() == 0 {
        return;
    }
    let (stream, mut offsets) = (stretch(random, layout.size()), Vec::new());
    layout.runs(stream.clone(), &mut |runs| {
        runs.for_each(|at, len| offsets.extend(at..at + len as i64))
    });
    assert_eq!(offsets, Vec::from_iter(stream.clone().map(|position| layout.offset_at(position))));
    assert!(offsets.iter().all(|offset| bounds.contains(offset)));
    if layout.order() == Order::Ascending {
        assert!(offsets.iter().map(|&offset| layout.position_at(offset)).eq(stream));
        assert!(layout.position_at(number(random)) <= layout.size());
    }
}

fn check_signature(random: &mut Rng, signature: &Signature) {
    let totals = signature.totals();
    if totals.elements == 0 {
        return;
    }
    let (elements, mut bytes) = (stretch(random, totals.elements), 0);
    let [before, after] =
        [elements.start, elements.end].map(|end| signature.prefix(|it| it.elements, end));
    let mut add = |primitive: Primitive, count| {
        bytes += primitive.size() * count;
        Ok::<_, ()>(())
    };
    signature.runs(elements, &mut add).unwrap();
    assert_eq!(bytes, after.native - before.native);
    assert_eq!(signature.prefix(|it| it.external, after.external), after);
}

fn check(random: &mut Rng, datatype: &Datatype) {
    assert_eq!(datatype.signature().totals().native, datatype.size());
    assert!(datatype.extent().abs().max(datatype.lower_bound().abs()) <= MAX_BYTES);
    check_layout(random, datatype.layout());
    check_signature(random, datatype.signature());
    if let Ok(moved) = datatype.tiled(number(random)).and_then(|it| it.shifted(number(random))) {
        check_layout(random, &moved);
    }
    let size = pick(random, &[1, 3, 1 << 20]);
    if let Ok(in_file) = datatype.in_file(&mut |_| Ok(size)) {
        assert_eq!(in_file.size(), size * datatype.signature().totals().elements);
        check_layout(random, in_file.layout());
    }
    if let Ok(resized) = datatype.signature().resized(&mut |_| Ok(size)) {
        check_signature(random, &resized);
    }
}

#[test]
fn datatypes_are_refused_or_consistent() {
    fuzz(20_000, |random| {
        let pair = Datatype::new(Constructor::Pair(pick(random, Pair::ALL))).unwrap();
        let leaves = vec![pair, pick(random, Primitive::ALL).into(), Primitive::Byte.into()];
        grow(random, leaves, 12).iter().skip(3).for_each(|datatype| check(random, datatype));
    });
}
