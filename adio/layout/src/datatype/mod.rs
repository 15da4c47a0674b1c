//! Datatypes: how each was constructed, its bounds, and the layout and signature that follow.

mod array;
mod build;
mod constructor;
mod integers;

use std::{
    collections::HashMap,
    sync::{Arc, LazyLock},
};

use build::Built;
pub use constructor::{ArrayOrder, Constructor, Dimension, Distribution, Marker, Slice, Unit};
pub use integers::Integers;

use crate::{Error, Layout, MAX_DEPTH, Pair, Primitive, Result, Signature};

/// Immutable and cheap to clone, so an operation keeps its datatype when the user frees it.
#[derive(Clone, Debug)]
pub struct Datatype(Arc<Node>);

#[derive(Debug)]
struct Node {
    constructor: Constructor,
    depth: u32,
    built: Built,
}

impl Datatype {
    pub fn new(constructor: Constructor) -> Result<Self> {
        let depth = constructor.children().iter().map(|child| child.0.depth + 1).max().unwrap_or(0);
        if depth > MAX_DEPTH {
            return Err(Error::TooDeep);
        }
        let built =
            Built::new(&constructor, &mut |primitive| Ok(Built::primitive(primitive)), &|child| {
                &child.0.built
            })?;
        Ok(Self(Arc::new(Node { constructor, depth, built })))
    }

    /// A predefined datatype by the name of its constant in C, such as `MPI_INT`.
    pub fn predefined(name: &str) -> Option<Self> {
        let primitive = Primitive::ALL.iter().find(|primitive| primitive.name() == name);
        let markers = [Marker::Lower, Marker::Upper].map(Constructor::Marker);
        let mut others = Pair::ALL.iter().copied().map(Constructor::Pair).chain(markers);
        primitive
            .map(|&primitive| primitive.into())
            .or_else(|| Self::new(others.find(|other| other.name() == Some(name))?).ok())
    }

    pub fn constructor(&self) -> &Constructor {
        &self.0.constructor
    }

    /// Bytes of data in one item.
    pub fn size(&self) -> u64 {
        self.layout().size()
    }

    pub fn lower_bound(&self) -> i64 {
        self.0.built.lower_bound()
    }

    /// The distance from one item to the next.
    pub fn extent(&self) -> i64 {
        self.0.built.extent()
    }

    /// One item. Its bounds are the true bounds of MPI.
    pub fn layout(&self) -> &Layout {
        &self.0.built.layout
    }

    /// `count` items, one extent apart.
    #[inline(always)]
    pub fn tiled(&self, count: i64) -> Result<Layout> {
        self.0.built.layout.repeated(build::natural("the count", count)?, self.extent())
    }

    /// The offset and the length of `count` items, if they have no gaps.
    #[inline]
    pub fn block(&self, count: i64) -> Option<(i64, u64)> {
        let (layout, count) = (self.layout(), u64::try_from(count).ok()?);
        let is_block =
            layout.is_contiguous() && (count == 1 || self.extent() as u64 == self.size());
        is_block.then_some((layout.bounds().start, self.size().checked_mul(count)?))
    }

    pub fn signature(&self) -> &Signature {
        &self.0.built.signature
    }

    /// This datatype with the bounds that another MPI's padding gives it. Unlike those of
    /// [`Constructor::Resized`], they do not hold [in a file](Self::in_file).
    pub fn padded(&self, lower_bound: i64, extent: i64) -> Result<Self> {
        let Node { constructor, depth, built } = &*self.0;
        let built = built.clone().resized(lower_bound, extent)?;
        Ok(Self(Arc::new(Node { constructor: constructor.clone(), depth: *depth, built })))
    }

    /// Whether both are clones of one datatype.
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// This datatype as it lies in a file whose primitives have other sizes and no alignment.
    /// Distances that were given in extents scale, and those given in bytes stay. Only the
    /// layout and the bounds of the result describe the file.
    pub fn in_file(&self, size_of: &mut dyn FnMut(Primitive) -> Result<u64>) -> Result<Self> {
        let mut done = HashMap::new();
        self.rebuild(size_of, &mut done)?;
        let built = done[&Arc::as_ptr(&self.0)].clone();
        Ok(Self(Arc::new(Node {
            constructor: Constructor::Dup(self.clone()),
            depth: self.0.depth,
            built,
        })))
    }

    /// Datatypes can be shared many times over, so each is rebuilt only once.
    fn rebuild(
        &self,
        size_of: &mut dyn FnMut(Primitive) -> Result<u64>,
        done: &mut HashMap<*const Node, Built>,
    ) -> Result<()> {
        if done.contains_key(&Arc::as_ptr(&self.0)) {
            return Ok(());
        }
        for child in self.constructor().children() {
            child.rebuild(size_of, done)?;
        }
        let primitive = &mut |primitive| Ok(Built::unaligned(primitive, size_of(primitive)?));
        let built =
            Built::new(self.constructor(), primitive, &|child| &done[&Arc::as_ptr(&child.0)])?;
        done.insert(Arc::as_ptr(&self.0), built);
        Ok(())
    }
}

impl From<Primitive> for Datatype {
    fn from(primitive: Primitive) -> Self {
        static ALL: LazyLock<Vec<Datatype>> = LazyLock::new(|| {
            let node = |primitive| Node {
                constructor: Constructor::Primitive(primitive),
                depth: 0,
                built: Built::primitive(primitive),
            };
            Primitive::ALL.iter().map(|&primitive| Datatype(Arc::new(node(primitive)))).collect()
        });
        ALL[primitive as usize].clone()
    }
}
