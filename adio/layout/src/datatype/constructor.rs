//! The datatype constructors of MPI, with their arguments as the user gave them.

use std::slice;

use crate::{Datatype, Integers, Pair, Primitive};

#[derive(Clone, Debug)]
pub enum Constructor {
    Primitive(Primitive),
    Pair(Pair),
    Marker(Marker),
    Dup(Datatype),
    Contiguous {
        count: i64,
        of: Datatype,
    },
    /// `vector`, or with [`Unit::Bytes`] `hvector`.
    Vector {
        count: i64,
        len: i64,
        stride: i64,
        unit: Unit,
        of: Datatype,
    },
    /// `indexed`, or with [`Unit::Bytes`] `hindexed`.
    Indexed {
        lens: Integers,
        displacements: Integers,
        unit: Unit,
        of: Datatype,
    },
    /// `indexed_block`, or with [`Unit::Bytes`] `hindexed_block`.
    IndexedBlock {
        len: i64,
        displacements: Integers,
        unit: Unit,
        of: Datatype,
    },
    Struct {
        lens: Integers,
        displacements: Integers,
        types: Vec<Datatype>,
    },
    Subarray {
        slices: Vec<Slice>,
        order: ArrayOrder,
        of: Datatype,
    },
    Darray {
        ranks: i64,
        rank: i64,
        dimensions: Vec<Dimension>,
        order: ArrayOrder,
        of: Datatype,
    },
    Resized {
        lower_bound: i64,
        extent: i64,
        of: Datatype,
    },
}

/// `MPI_LB` or `MPI_UB` of MPI 1. It holds no data, and fixes one bound of a struct that has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Marker {
    Lower,
    Upper,
}

/// What a stride or a displacement counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Extents,
    Bytes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArrayOrder {
    /// The last index varies fastest.
    C,
    Fortran,
}

/// One dimension of a subarray: `len` of the array's `size` elements, from `start`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slice {
    pub size: i64,
    pub len: i64,
    pub start: i64,
}

/// One dimension of a distributed array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dimension {
    pub size: i64,
    pub distribution: Distribution,
    /// The length of a block; `None` is `MPI_DISTRIBUTE_DFLT_DARG`.
    pub argument: Option<i64>,
    /// The size of the grid of ranks in this dimension.
    pub ranks: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Distribution {
    None,
    Block,
    Cyclic,
}

impl Constructor {
    /// Blocks of items, each given by its length and its displacement.
    pub fn indexed(blocks: impl IntoIterator<Item = (i64, i64)>, unit: Unit, of: Datatype) -> Self {
        let (lens, displacements): (Vec<_>, Vec<_>) = blocks.into_iter().unzip();
        Self::Indexed { lens: lens.into(), displacements: displacements.into(), unit, of }
    }

    /// The name of the constant in C, if this is a predefined datatype.
    pub fn name(&self) -> Option<&'static str> {
        match self {
            Self::Primitive(primitive) => Some(primitive.name()),
            Self::Pair(pair) => Some(pair.name),
            Self::Marker(Marker::Lower) => Some("MPI_LB"),
            Self::Marker(Marker::Upper) => Some("MPI_UB"),
            _ => None,
        }
    }

    /// The datatypes among the arguments.
    pub fn children(&self) -> &[Datatype] {
        use Constructor::*;
        match self {
            Primitive(_) | Pair(_) | Marker(_) => &[],
            Struct { types, .. } => types,
            Dup(of)
            | Contiguous { of, .. }
            | Vector { of, .. }
            | Indexed { of, .. }
            | IndexedBlock { of, .. }
            | Subarray { of, .. }
            | Darray { of, .. }
            | Resized { of, .. } => slice::from_ref(of),
        }
    }
}
