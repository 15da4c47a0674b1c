//! Where the bytes of a datatype lie, in a form that is stored. A regular pattern takes a few words.

use bincode::{Decode, Encode};
use mpio_layout::{Constructor, Datatype, Error, Layout, Primitive, Tree, Unit};

/// A tree with each node after its children, so that reading one needs no recursion. Offsets count
/// from the first byte of the stream.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub struct Shape {
    nodes: Vec<Node>,
    /// If not, the layout had too many blocks, and evenly spaced ones stand for them.
    pub is_exact: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub enum Node {
    /// Blocks, each given by its distance from the end of the one before, and its length.
    Blocks(Vec<(i64, u64)>),
    /// Copies of its one child.
    Repeat { count: u64, stride: i64 },
    /// A child at each of these offsets.
    Join(Vec<i64>),
}

impl Node {
    /// The offset and the length of each block of [`Node::Blocks`].
    pub fn placed(blocks: &[(i64, u64)]) -> impl Iterator<Item = (i64, u64)> {
        blocks.iter().scan(0_i64, |end, &(gap, len)| {
            let offset = end.wrapping_add(gap);
            *end = offset.wrapping_add_unsigned(len);
            Some((offset, len))
        })
    }
}

impl Shape {
    /// The most blocks and nodes that a filetype is recorded with, and a datatype in memory.
    pub const MOST_IN_FILE: usize = 1 << 22;
    pub const MOST_IN_MEMORY: usize = 1 << 8;

    pub fn of(layout: &Layout, mut most: usize) -> Self {
        let mut nodes = Vec::new();
        if describe(layout, &mut nodes, &mut most).is_some() {
            return Self { nodes, is_exact: true };
        }
        let (len, span) = (layout.mean_block().max(1), layout.bounds());
        let (count, rest) = (layout.size() / len, layout.size() % len);
        let stride = ((span.end.abs_diff(span.start).saturating_sub(rest)) / count).max(len) as i64;
        nodes = vec![Node::Blocks(vec![(0, len)]), Node::Repeat { count, stride }];
        if rest > 0 {
            let last = stride.saturating_mul(count as i64);
            nodes.extend([Node::Blocks(vec![(0, rest)]), Node::Join(vec![0, last])]);
        }
        Self { nodes, is_exact: false }
    }

    /// Makes something of each node and of what its children became.
    pub fn fold<T, E: From<Error>>(
        &self,
        mut make: impl FnMut(&Node, Vec<T>) -> Result<T, E>,
    ) -> Result<T, E> {
        let malformed = || Error::Argument("a recorded datatype is malformed".into());
        let mut made = Vec::new();
        for node in &self.nodes {
            let children = match node {
                Node::Blocks(_) => 0,
                Node::Repeat { .. } => 1,
                Node::Join(offsets) => offsets.len(),
            };
            let children = made.split_off(made.len().checked_sub(children).ok_or_else(malformed)?);
            made.push(make(node, children)?);
        }
        Ok(made.pop().ok_or_else(malformed)?)
    }

    /// A datatype of bytes that lie so.
    pub fn datatype(&self) -> Result<Datatype, Error> {
        let unit = Unit::Bytes;
        self.fold(|node, mut types: Vec<Datatype>| {
            Datatype::new(match *node {
                Node::Blocks(ref blocks) => {
                    let blocks = Node::placed(blocks).map(|(offset, len)| (len as i64, offset));
                    Constructor::indexed(blocks, unit, Primitive::Byte.into())
                }
                Node::Repeat { count, stride } => {
                    let (count, of) = (count as i64, types.remove(0));
                    Constructor::Vector { count, len: 1, stride, unit, of }
                }
                Node::Join(ref offsets) => Constructor::Struct {
                    lens: vec![1_i32; offsets.len()].into(),
                    displacements: offsets.clone().into(),
                    types,
                },
            })
        })
    }
}

/// Appends the nodes of a layout, unless they are more than are `left`.
fn describe(layout: &Layout, nodes: &mut Vec<Node>, left: &mut usize) -> Option<()> {
    *left = left.checked_sub(1)?;
    let node = match layout.tree() {
        Tree::Block => Node::Blocks(vec![(0, layout.size())]),
        Tree::Repeat { count, stride, child } => {
            describe(child, nodes, left)?;
            Node::Repeat { count, stride }
        }
        Tree::List { offsets, sums } => {
            *left = left.checked_sub(offsets.len())?;
            let mut end = 0;
            let blocks = offsets.iter().zip(sums.windows(2)).map(|(&offset, sums)| {
                let (gap, len) = (offset.wrapping_sub(end), sums[1] - sums[0]);
                end = offset.wrapping_add_unsigned(len);
                (gap, len)
            });
            Node::Blocks(blocks.collect())
        }
        Tree::Sequence(parts) => {
            // A node takes the memory of several blocks.
            *left = left.checked_sub(4 * parts.len())?;
            for part in parts {
                describe(part, nodes, left)?;
            }
            Node::Join(parts.iter().map(|part| part.offset_at(0)).collect())
        }
    };
    nodes.push(node);
    Some(())
}
