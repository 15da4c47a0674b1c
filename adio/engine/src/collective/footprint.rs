//! Where collective writes may lie, in a few words, so that rank 0 can tell if two of them overlap.
//!
//! Ranks write their logs in any order. So before a collective write is held, whatever it might
//! overwrite on another rank has to be in the file.

use std::ops::Range;

use bincode::{Decode, Encode};
use mpio_layout::Runs;

use crate::{
    access::{Selection, hull},
    group::Merge,
};

/// Beyond so many footprints, only their hull is kept.
const MOST_KEPT: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub(crate) struct Footprint {
    pub span: Range<u64>,
    /// If the bytes are one field of equal records: the size of a record, and the field's place in it.
    field: Option<(u64, Range<u64>)>,
}

fn overlap(a: &Range<u64>, b: &Range<u64>) -> bool {
    a.start < b.end && b.start < a.end
}

impl Footprint {
    pub fn solid(span: Range<u64>) -> Self {
        Self { span, field: None }
    }

    /// That of a selection that is not empty.
    pub fn of(selection: &Selection) -> Self {
        let (mut field, mut parts) = (None, 0);
        selection.runs(&(0..selection.len), &mut |runs| {
            parts += 1;
            if let Runs::Strided { offset, len, count: 2.., stride: step @ 1.. } = runs {
                let (period, first) = (step as u64, offset as u64 % step as u64);
                field = (first + len <= period).then_some((period, first..first + len));
            }
        });
        Self { span: selection.span(), field: field.filter(|_| parts == 1) }
    }

    pub fn may_overlap(&self, other: &Self) -> bool {
        overlap(&self.span, &other.span)
            && match (&self.field, &other.field) {
                (Some((period, mine)), Some((same, theirs))) if period == same => {
                    overlap(mine, theirs)
                }
                _ => true,
            }
    }
}

impl Merge for Footprint {
    fn merge(&mut self, next: Self) -> Result<(), String> {
        self.span = hull(&self.span, &next.span);
        let both = self.field.take().zip(next.field).filter(|(a, b)| a.0 == b.0);
        self.field = both.map(|((period, a), (_, b))| (period, hull(&a, &b)));
        Ok(())
    }
}

/// On rank 0: those of the collective writes that ranks may still hold.
#[derive(Default)]
pub(crate) struct Footprints(Vec<Footprint>);

impl Footprints {
    pub fn may_overlap(&self, new: &Footprint) -> bool {
        self.0.iter().any(|old| old.may_overlap(new))
    }

    pub fn add(&mut self, new: Footprint) {
        let is_full = self.0.len() == MOST_KEPT;
        match self.0.last_mut() {
            Some(last) if is_full || last.span.end == new.span.start => _ = last.merge(new),
            _ => self.0.push(new),
        }
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}

#[cfg(test)]
mod tests {
    use mpio_layout::Layout;

    use super::*;

    fn field(start: u64, len: u64, period: u64) -> Footprint {
        let first = start % period;
        Footprint {
            span: start..start + 9 * period + len,
            field: Some((period, first..first + len)),
        }
    }

    #[test]
    fn fields_of_the_same_records_do_not_overlap_unless_they_share_a_byte() {
        let mut held = Footprints::default();
        let mut first = field(0, 8, 64);
        first.merge(field(8, 8, 64)).unwrap();
        held.add(first);
        assert!(!held.may_overlap(&field(16, 8, 64)));
        assert!(held.may_overlap(&field(15, 8, 64)) && held.may_overlap(&field(16, 8, 48)));
        let block = |offset| Footprint::of(&Selection::whole(Layout::block(offset, 4)));
        assert!(held.may_overlap(&block(20)) && !held.may_overlap(&block(1000)));
    }
}
