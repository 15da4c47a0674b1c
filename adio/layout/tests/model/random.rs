//! Random nested datatypes from every constructor.

use mpio_layout::{
    ArrayOrder, Constructor, Datatype, Dimension, Distribution, Primitive, Slice, Unit,
};
use proptest::{collection::vec, prelude::*, sample::select};

fn dimension() -> impl Strategy<Value = Dimension> {
    let distributions =
        select(&[Distribution::None, Distribution::Block, Distribution::Cyclic][..]);
    (1..8i64, distributions, proptest::option::of(1..4i64), 1..4i64).prop_map(
        |(size, distribution, argument, ranks)| {
            let least = if distribution == Distribution::Block { (size - 1) / ranks } else { 0 };
            Dimension {
                size,
                distribution,
                argument: argument.map(|argument| argument + least),
                ranks,
            }
        },
    )
}

fn constructor(child: BoxedStrategy<Datatype>) -> impl Strategy<Value = Constructor> {
    let unit = || select(&[Unit::Extents, Unit::Bytes][..]);
    let order = || select(&[ArrayOrder::C, ArrayOrder::Fortran][..]);
    let slice = (0..2i64, 0..4i64, 0..2i64).prop_map(|(start, len, rest)| Slice {
        size: start + len + rest,
        len,
        start,
    });
    let ascending = vec((0..4i64, 0..3i64), 0..7).prop_map(|mut blocks| {
        (1..blocks.len()).for_each(|i| blocks[i].1 += blocks[i - 1].0 + blocks[i - 1].1);
        blocks
    });
    let blocks = prop_oneof![ascending, vec((0..4i64, -20..40i64), 0..5)];
    prop_oneof![
        child.clone().prop_map(Constructor::Dup),
        (0..4i64, child.clone()).prop_map(|(count, of)| Constructor::Contiguous { count, of }),
        (0..5i64, 0..4i64, -6..20i64, unit(), child.clone()).prop_map(
            |(count, len, stride, unit, of)| Constructor::Vector { count, len, stride, unit, of }
        ),
        (blocks, unit(), child.clone())
            .prop_map(|(blocks, unit, of)| Constructor::indexed(blocks, unit, of)),
        (0..3i64, vec(-5..30i32, 0..5), unit(), child.clone()).prop_map(
            |(len, displacements, unit, of)| Constructor::IndexedBlock {
                len,
                displacements: displacements.into(),
                unit,
                of
            }
        ),
        vec((0..3i64, -30..30i64, child.clone()), 0..4).prop_map(|members| {
            let spread =
                members.into_iter().zip(0..).map(|((len, at, of), i)| (len, at + 100 * i, of));
            let (lens, ats, types): (Vec<_>, Vec<_>, _) = spread.collect();
            Constructor::Struct { lens: lens.into(), displacements: ats.into(), types }
        }),
        (vec(slice, 1..4), order(), child.clone())
            .prop_map(|(slices, order, of)| Constructor::Subarray { slices, order, of }),
        (vec(dimension(), 1..3), 0..9i64, order(), child.clone()).prop_map(
            |(dimensions, rank, order, of)| {
                let ranks = dimensions.iter().map(|dimension| dimension.ranks).product();
                Constructor::Darray { ranks, rank: rank % ranks, dimensions, order, of }
            }
        ),
        (-9..9i64, -8..60i64, child).prop_map(|(lower_bound, extent, of)| Constructor::Resized {
            lower_bound,
            extent,
            of
        }),
    ]
}

pub fn datatype() -> impl Strategy<Value = Datatype> {
    use Primitive::*;
    let leaf =
        select(&[Byte, Short, Int, Long, Double, CDoubleComplex][..]).prop_map(Datatype::from);
    leaf.prop_recursive(3, 64, 2, |child| {
        constructor(child).prop_map(|made| Datatype::new(made).unwrap())
    })
}
