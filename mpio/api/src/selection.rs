//! Which elements of an array a rank has, in a file or in memory.

use std::{fmt, marker::PhantomData, ops::Range};

use mpio_base::Class;
use mpio_engine::Datarep;
use mpio_layout::{ArrayOrder, Constructor, Datatype, Dimension, Slice, Unit};

use crate::{Element, Error, Result, element::datatype_of, error::require};

/// Some elements of an array, in an order. It is cheap to clone, and a regular one takes a few
/// words whatever its size.
///
/// Arrays are row-major: the last index varies fastest. For a column-major array, list the axes in
/// reverse.
#[derive(Clone)]
pub struct Selection<T> {
    /// Its extent is the whole array, and its blocks lie within that and apart from each other.
    pub(crate) datatype: Datatype,
    element: PhantomData<T>,
}

/// How [`Selection::darray`] divides one axis among the ranks along it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Distribution {
    /// One block each, of the axis's length divided by the ranks and rounded up. The last ranks may
    /// get less, or nothing.
    Block,
    /// Blocks of this many elements, dealt to the ranks in turn.
    Cyclic(usize),
}

/// A number beyond the engine's range stays beyond it, and is refused there.
pub(crate) fn signed(number: impl TryInto<i64>) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}

fn check_block(block: &Range<usize>, extent: usize) -> Result<()> {
    require(block.start <= block.end && block.end <= extent, Class::Arg, || {
        format!("{block:?} is not a range of {extent} elements")
    })
}

fn check_axes(shape: &[usize], others: usize, what: &str) -> Result<()> {
    require(shape.len() == others, Class::Arg, || {
        format!("an array of {} axes is given {others} {what}", shape.len())
    })
}

impl<T: Element> Selection<T> {
    fn new(constructor: Constructor) -> Result<Self> {
        let datatype = Datatype::new(constructor).map_err(Error::from_layout)?;
        Ok(Self { datatype, element: PhantomData })
    }

    /// A box within an array of the given shape, with one range of indices for each axis.
    ///
    /// ```
    /// let interior = mpio::Selection::<f64>::subarray(&[10, 12], &[1..9, 1..11])?;
    /// assert_eq!((interior.len(), interior.extent()), (80, 120));
    /// # Ok::<(), mpio::Error>(())
    /// ```
    pub fn subarray(shape: &[usize], ranges: &[Range<usize>]) -> Result<Self> {
        check_axes(shape, ranges.len(), "ranges")?;
        let slice = |(&size, range): (&usize, &Range<usize>)| {
            check_block(range, size)?;
            Ok(Slice { size: signed(size), len: signed(range.len()), start: signed(range.start) })
        };
        let slices = shape.iter().zip(ranges).map(slice).collect::<Result<_>>()?;
        Self::new(Constructor::Subarray { slices, order: ArrayOrder::C, of: datatype_of::<T>() })
    }

    /// One rank's part of an array that is divided among a grid of ranks, which are numbered in
    /// row-major order too. An axis with one rank in the grid is not divided.
    ///
    /// ```
    /// use mpio::{Distribution::{Block, Cyclic}, Selection};
    ///
    /// // Rank 5 of 2 by 3 has rows 4 to 6 and columns 4 and 5.
    /// let part = Selection::<f32>::darray(&[7, 10], &[Block, Cyclic(2)], &[2, 3], 5)?;
    /// assert_eq!(part.len(), 3 * 2);
    /// # Ok::<(), mpio::Error>(())
    /// ```
    pub fn darray(
        shape: &[usize],
        distributions: &[Distribution],
        grid: &[usize],
        rank: usize,
    ) -> Result<Self> {
        check_axes(shape, distributions.len(), "distributions")?;
        check_axes(shape, grid.len(), "sides of a grid")?;
        let dimension = |axis: usize| {
            let (distribution, argument) = match distributions[axis] {
                Distribution::Block => (mpio_layout::Distribution::Block, None),
                Distribution::Cyclic(len) => (mpio_layout::Distribution::Cyclic, Some(signed(len))),
            };
            Dimension {
                size: signed(shape[axis]),
                distribution,
                argument,
                ranks: signed(grid[axis]),
            }
        };
        Self::new(Constructor::Darray {
            ranks: signed(grid.iter().copied().fold(1, usize::saturating_mul)),
            rank: signed(rank),
            dimensions: (0..shape.len()).map(dimension).collect(),
            order: ArrayOrder::C,
            of: datatype_of::<T>(),
        })
    }

    /// The same `block` out of each `stride` elements, `count` times.
    pub fn strided(block: Range<usize>, stride: usize, count: usize) -> Result<Self> {
        Self::subarray(&[count, stride], &[0..count, block])
    }

    /// Blocks of an array of `extent` elements, which must not overlap. In memory they may have any
    /// order; in a view they must ascend.
    pub fn indexed(blocks: impl IntoIterator<Item = Range<usize>>, extent: usize) -> Result<Self> {
        let mut blocks: Vec<Range<usize>> = blocks.into_iter().collect();
        blocks.iter().try_for_each(|block| check_block(block, extent))?;
        blocks.retain(|block| !block.is_empty());
        let numbers = |block: &Range<usize>| (signed(block.len()), signed(block.start));
        let made =
            Constructor::indexed(blocks.iter().map(numbers), Unit::Extents, datatype_of::<T>());
        blocks.sort_unstable_by_key(|block| block.start);
        blocks.windows(2).try_for_each(|pair| {
            let overlap = || format!("the blocks {:?} and {:?} overlap", pair[0], pair[1]);
            require(pair[0].end <= pair[1].start, Class::Arg, overlap)
        })?;
        let of = Self::new(made)?.datatype;
        let extent = signed(extent.saturating_mul(size_of::<T>()));
        Self::new(Constructor::Resized { lower_bound: 0, extent, of })
    }

    /// How many elements are selected.
    pub fn len(&self) -> usize {
        self.datatype.size() as usize / size_of::<T>()
    }

    /// Whether no element is selected.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many elements the whole array has.
    pub fn extent(&self) -> usize {
        self.datatype.extent() as usize / size_of::<T>()
    }

    /// A view of a file that holds such arrays one after another, which shows these elements of each.
    pub fn view(&self) -> View {
        View(mpio_engine::View { filetype: self.datatype.clone(), ..View::of::<T>().0 })
    }

    /// These elements of a buffer that begins with the whole array, to write or to read into.
    pub fn of<B: AsRef<[T]>>(&self, buffer: B) -> Selected<T, B> {
        Selected { selection: self.clone(), buffer }
    }
}

impl<T: Element> fmt::Debug for Selection<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Selection({} of {})", self.len(), self.extent())
    }
}

/// A part of a buffer, from [`Selection::of`].
#[derive(Debug)]
pub struct Selected<T: Element, B> {
    pub(crate) selection: Selection<T>,
    pub(crate) buffer: B,
}

impl<T: Element, B> Selected<T, B> {
    /// The whole buffer.
    pub fn into_inner(self) -> B {
        self.buffer
    }
}

/// The elements of a file that a rank sees. Offsets and file pointers count only these. A file
/// opens with a view of all its bytes.
#[derive(Clone)]
pub struct View(pub(crate) mpio_engine::View);

impl View {
    /// The whole file as elements of one type. [`Selection::view`] shows only some.
    pub fn of<T: Element>() -> Self {
        let (etype, filetype) = (datatype_of::<T>(), datatype_of::<T>());
        Self(mpio_engine::View { etype, filetype, ..Default::default() })
    }

    /// Begins at this byte of the file, as after a header.
    #[must_use]
    pub fn starting_at(self, byte: u64) -> Self {
        Self(mpio_engine::View { displacement: Some(signed(byte)), ..self.0 })
    }

    /// Stores numbers in MPI's portable representation, which is big-endian.
    #[must_use]
    pub fn external32(self) -> Self {
        Self(mpio_engine::View { datarep: Datarep::External32, ..self.0 })
    }
}

impl fmt::Debug for View {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mpio_engine::View { displacement, filetype, datarep, .. } = &self.0;
        let (size, extent, start) = (filetype.size(), filetype.extent(), displacement.unwrap_or(0));
        write!(out, "View({size} of each {extent} bytes from {start}, {})", datarep.name())
    }
}
