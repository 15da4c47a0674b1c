//! What each constructor makes of its arguments: a layout, a signature and bounds.

use std::{cmp::Reverse, sync::Arc};

use super::{Constructor, Datatype, Marker, Unit, array};
use crate::{Error, Layout, Primitive, Result, Signature, layout::Builder, product, sum};

#[derive(Clone, Debug)]
pub(super) struct Built {
    pub layout: Arc<Layout>,
    pub signature: Signature,
    bounds: Bounds,
    alignment: i64,
}

#[derive(Clone, Copy, Debug, Default)]
struct Bounds {
    /// Of the lower and the upper bound. They differ only if there is one kind of [`Marker`].
    origins: [Origin; 2],
    lower: i64,
    upper: i64,
}

/// Where bounds come from. When datatypes are combined, only the strongest kind counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    #[default]
    Nothing,
    Data,
    /// Set by `resized`, a subarray, a distributed array or a [`Marker`].
    Markers,
}

impl Bounds {
    /// The bounds of `count` copies `stride` apart, with the first moved by `distance`.
    fn repeated(self, count: i64, stride: i64, distance: i64) -> Result<Self> {
        if count == 0 || self.origins[0] == Origin::Nothing {
            return Ok(Self::default());
        }
        let reach = product(count - 1, stride)?;
        let lower = sum(sum(self.lower, distance)?, reach.min(0))?;
        Ok(Self { lower, upper: sum(sum(self.upper, distance)?, reach.max(0))?, ..self })
    }

    fn union(self, other: Self) -> Self {
        let lower =
            (self.origins[0], Reverse(self.lower)).max((other.origins[0], Reverse(other.lower)));
        let upper = (self.origins[1], self.upper).max((other.origins[1], other.upper));
        Self { origins: [lower.0, upper.0], lower: lower.1.0, upper: upper.1 }
    }
}

pub(super) fn natural(what: &'static str, value: i64) -> Result<i64> {
    if value < 0 { Err(Error::Negative(what, value)) } else { Ok(value) }
}

fn same_length(lens: usize, others: usize) -> Result<()> {
    if lens == others {
        Ok(())
    } else {
        Err(Error::Argument(format!("{lens} lengths are given for {others} blocks")))
    }
}

impl Built {
    /// `primitive` and `child` supply the parts, as they lie in memory or in a file.
    pub fn new<'a>(
        constructor: &'a Constructor,
        primitive: &mut dyn FnMut(Primitive) -> Result<Self>,
        child: &dyn Fn(&'a Datatype) -> &'a Self,
    ) -> Result<Self> {
        let built = match constructor {
            Constructor::Primitive(which) => primitive(*which)?,
            Constructor::Pair(pair) => {
                let (value, index) = (primitive(pair.value)?, primitive(pair.index)?);
                let displacement =
                    (value.extent() as u64).next_multiple_of(index.alignment as u64) as i64;
                Self::structure([(&value, 1, 0), (&index, 1, displacement)].into_iter())?
            }
            Constructor::Marker(marker) => {
                let origins = match marker {
                    Marker::Lower => [Origin::Markers, Origin::Data],
                    Marker::Upper => [Origin::Data, Origin::Markers],
                };
                Self {
                    bounds: Bounds { origins, lower: 0, upper: 0 },
                    ..Self::structure([].into_iter())?
                }
            }
            Constructor::Dup(of) => child(of).clone(),
            Constructor::Contiguous { count, of } => {
                child(of).tiled(natural("the count", *count)?)?
            }
            Constructor::Vector { count, len, stride, unit, of } => {
                let block = child(of).tiled(natural("the block length", *len)?)?;
                let stride = if *count > 1 { product(*stride, child(of).scale(*unit))? } else { 0 };
                block.repeated(natural("the count", *count)?, stride)?
            }
            Constructor::Indexed { lens, displacements, unit, of } => {
                same_length(lens.len(), displacements.len())?;
                child(of).indexed(lens.iter().zip(displacements.iter()), *unit)?
            }
            Constructor::IndexedBlock { len, displacements, unit, of } => {
                let len = natural("the block length", *len)?;
                child(of)
                    .indexed(displacements.iter().map(|displacement| (len, displacement)), *unit)?
            }
            Constructor::Struct { lens, displacements, types } => {
                same_length(lens.len(), displacements.len())?;
                same_length(lens.len(), types.len())?;
                let members = types.iter().zip(lens.iter()).zip(displacements.iter());
                Self::structure(members.map(|((of, len), at)| (child(of), len, at)))?
            }
            Constructor::Subarray { slices, order, of } => {
                array::subarray(child(of), slices, *order)?
            }
            Constructor::Darray { ranks, rank, dimensions, order, of } => {
                array::darray(child(of), *ranks, *rank, dimensions, *order)?
            }
            Constructor::Resized { lower_bound, extent, of } => {
                child(of).clone().resized(*lower_bound, *extent)?
            }
        };
        sum(built.bounds.upper, -built.bounds.lower)?;
        Ok(built)
    }

    pub fn primitive(primitive: Primitive) -> Self {
        Self { alignment: primitive.width() as i64, ..Self::unaligned(primitive, primitive.size()) }
    }

    pub fn unaligned(primitive: Primitive, size: u64) -> Self {
        Self {
            layout: Arc::new(Layout::block(0, size)),
            signature: Signature::of(primitive),
            bounds: Bounds { origins: [Origin::Data; 2], lower: 0, upper: size as i64 },
            alignment: 1,
        }
    }

    pub fn lower_bound(&self) -> i64 {
        self.bounds.lower
    }

    pub fn extent(&self) -> i64 {
        self.bounds.upper - self.bounds.lower
    }

    fn scale(&self, unit: Unit) -> i64 {
        if unit == Unit::Extents { self.extent() } else { 1 }
    }

    pub fn resized(self, lower: i64, extent: i64) -> Result<Self> {
        let bounds = Bounds {
            origins: [Origin::Markers; 2],
            lower: sum(lower, 0)?,
            upper: sum(lower, sum(extent, 0)?)?,
        };
        Ok(Self { bounds, ..self })
    }

    pub fn tiled(&self, count: i64) -> Result<Self> {
        self.repeated(count, self.extent())
    }

    pub fn repeated(&self, count: i64, stride: i64) -> Result<Self> {
        Ok(Self {
            layout: Arc::new(self.layout.repeated(count, stride)?),
            signature: self.signature.repeated(count)?,
            bounds: self.bounds.repeated(count, stride, 0)?,
            alignment: self.alignment,
        })
    }

    fn indexed(&self, blocks: impl Iterator<Item = (i64, i64)>, unit: Unit) -> Result<Self> {
        let (extent, scale, item) = (self.extent(), self.scale(unit), &self.layout);
        if extent > 0 && item.is_contiguous() && item.size() == extent as u64 {
            return self.listed(blocks, scale);
        }
        let (mut joined, mut total) = (Joined::default(), 0);
        for (len, displacement) in blocks.filter(|(len, _)| *len != 0) {
            joined.push(self, len, product(displacement, scale)?)?;
            total = sum(total, len)?;
        }
        joined.finish(self.signature.repeated(total)?)
    }

    /// Blocks of items without gaps. There can be millions, so all that can wait until they are
    /// joined is worked out from the result.
    fn listed(&self, blocks: impl Iterator<Item = (i64, i64)>, scale: i64) -> Result<Self> {
        let (mut builder, extent) = (Builder::with_capacity(blocks.size_hint().0), self.extent());
        for (len, displacement) in blocks.filter(|(len, _)| *len != 0) {
            let len = product(natural("a block length", len)?, extent)?;
            builder.push_block(product(displacement, scale)?, len)?;
        }
        let layout = builder.finish()?;
        let (reach, count) = (layout.bounds(), layout.size() as i64 / extent);
        let bounds_at = |displacement| self.bounds.repeated(count.min(1), 0, displacement);
        Ok(Self {
            layout: Arc::new(layout.shifted(self.layout.bounds().start)?),
            signature: self.signature.repeated(count)?,
            bounds: bounds_at(reach.start)?.union(bounds_at(reach.end - extent)?),
            alignment: if count > 0 { self.alignment } else { 1 },
        })
    }

    /// Each member is a datatype, a block length and a displacement in bytes.
    pub fn structure<'a>(members: impl Iterator<Item = (&'a Self, i64, i64)>) -> Result<Self> {
        let mut joined = Joined::default();
        let signature = Signature::joined(members.map(|(member, len, displacement)| {
            joined.push(member, len, displacement)?;
            member.signature.repeated(len)
        }))?;
        let mut built = joined.finish(signature)?;
        if built.bounds.origins[1] == Origin::Data {
            let extent = sum(built.bounds.upper, -built.bounds.lower)?;
            built.bounds.upper = sum(built.bounds.upper, (-extent).rem_euclid(built.alignment))?;
        }
        Ok(built)
    }
}

#[derive(Default)]
struct Joined {
    layout: Builder,
    bounds: Bounds,
    alignment: i64,
}

impl Joined {
    fn push(&mut self, member: &Built, len: i64, displacement: i64) -> Result<()> {
        if natural("a block length", len)? > 0 {
            self.layout.push(&member.layout, len, member.extent(), displacement)?;
            self.bounds =
                self.bounds.union(member.bounds.repeated(len, member.extent(), displacement)?);
        }
        if len > 0 && member.layout.size() > 0 {
            self.alignment = self.alignment.max(member.alignment);
        }
        Ok(())
    }

    fn finish(self, signature: Signature) -> Result<Built> {
        let Self { layout, bounds, alignment } = self;
        Ok(Built {
            layout: Arc::new(layout.finish()?),
            signature,
            bounds,
            alignment: alignment.max(1),
        })
    }
}
