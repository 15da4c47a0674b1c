//! A look at the tree of a layout, for whoever stores it.

use super::{Layout, Shape};

/// The root of a layout. Its offsets count from the first byte of the layout's stream.
pub enum Tree<'a> {
    Block,
    /// The first copy starts at offset 0, wherever the child says that it lies.
    Repeat {
        count: u64,
        stride: i64,
        child: &'a Layout,
    },
    /// Block `i` is `sums[i + 1] - sums[i]` bytes at `offsets[i]`.
    List {
        offsets: &'a [i64],
        sums: &'a [u64],
    },
    Sequence(&'a [Layout]),
}

impl Layout {
    pub fn tree(&self) -> Tree<'_> {
        match &self.shape {
            Shape::Block => Tree::Block,
            Shape::Repeat { count, stride, child } => {
                Tree::Repeat { count: *count, stride: *stride, child }
            }
            Shape::List(list) => Tree::List { offsets: &list.parts, sums: &list.sums },
            Shape::Sequence(sequence) => Tree::Sequence(&sequence.parts),
        }
    }
}
