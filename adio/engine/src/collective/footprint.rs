//! Where collective writes lie, in a few words, so that any rank can tell what may be held there.

use std::ops::Range;

use bincode::{Decode, Encode};
use mpio_layout::Runs;

use crate::{
    access::{Log, Selection, hull, overlap},
    group::Merge,
};

/// Beyond so many, a footprint is kept as its span, and a span as the hull with its neighbour.
const MOST_FIELDS: usize = 64;
const MOST_RANGES: usize = 4096;

#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub(crate) struct Footprint {
    pub span: Range<u64>,
    /// Whether it is certain to have every byte of that.
    pub is_solid: bool,
    /// If the bytes are one field of equal records: the size of a record, and the field's place in it.
    field: Option<(u64, Range<u64>)>,
}

impl Footprint {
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
        let is_solid = selection.layout().is_contiguous();
        Self { span: selection.span(), is_solid, field: field.filter(|_| parts == 1) }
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
        self.is_solid &= next.is_solid && touch(&self.span, &next.span);
        self.span = hull(&self.span, &next.span);
        let both = self.field.take().zip(next.field).filter(|(a, b)| a.0 == b.0);
        self.field = both.map(|((period, a), (_, b))| (period, hull(&a, &b)));
        Ok(())
    }
}

fn touch(a: &Range<u64>, b: &Range<u64>) -> bool {
    a.start <= b.end && b.start <= a.end
}

/// Those of the collective writes that ranks may still hold.
#[derive(Default)]
pub(crate) struct Footprints {
    /// They ascend, and do not touch.
    ranges: Vec<Range<u64>>,
    fields: Vec<Footprint>,
}

impl Footprints {
    fn has_range_in(&self, span: &Range<u64>) -> bool {
        let first = self.ranges.partition_point(|range| range.end <= span.start);
        self.ranges.get(first).is_some_and(|range| overlap(range, span))
    }

    #[inline]
    pub fn may_touch(&self, span: &Range<u64>) -> bool {
        self.has_range_in(span) || self.fields.iter().any(|old| overlap(&old.span, span))
    }

    pub fn may_overlap(&self, new: &Footprint) -> bool {
        self.has_range_in(&new.span) || self.fields.iter().any(|old| old.may_overlap(new))
    }

    pub fn span(&self) -> Range<u64> {
        let ends = self.ranges.first().into_iter().chain(self.ranges.last());
        self.fields.iter().map(|it| &it.span).chain(ends).fold(0..0, |all, span| hull(&all, span))
    }

    pub fn end(&self) -> u64 {
        self.span().end
    }

    pub fn add(&mut self, new: Footprint) {
        let has_gaps = new.field.as_ref().is_some_and(|(period, it)| it.end - it.start < *period);
        if has_gaps && self.fields.len() < MOST_FIELDS {
            return self.fields.push(new);
        }
        self.add_range(new.span);
    }

    pub fn add_range(&mut self, new: Range<u64>) {
        let ranges = &mut self.ranges;
        let mut first = ranges.partition_point(|range| range.end < new.start);
        let mut end = ranges.partition_point(|range| range.start <= new.end);
        if first == end && ranges.len() == MOST_RANGES {
            first = first.saturating_sub(1);
            end = first + 1;
        }
        let joined = ranges[first..end].iter().fold(new, |all, range| hull(&all, range));
        ranges.splice(first..end, [joined]);
    }
}

/// Exactly the bytes of a collective write, as ascending ranges, unless those are too many.
#[derive(Clone, Encode, Decode)]
pub(crate) struct Cover(pub Option<Vec<Range<u64>>>);

impl Cover {
    pub fn of_range(range: &Range<u64>) -> Self {
        Self(Some(vec![range.clone()]))
    }

    /// That of an ascending selection.
    pub fn of(selection: &Selection) -> Self {
        let mut cover = Self(Some(Vec::new()));
        cover.append(selection);
        cover
    }

    pub fn of_log(log: &Log) -> Self {
        let mut cover = Self(Some(Vec::new()));
        log.entries().for_each(|(selection, _)| cover.append(&selection));
        Self(cover.0.map(joined))
    }

    fn append(&mut self, selection: &Selection) {
        selection.runs(&(0..selection.len), &mut |runs| {
            self.0.take_if(|it| it.len() as u64 + runs.count() > MOST_RANGES as u64);
            if let Some(ranges) = &mut self.0 {
                runs.for_each(|offset, len| ranges.push(offset as u64..offset as u64 + len));
            }
        });
    }
}

fn joined(mut ranges: Vec<Range<u64>>) -> Vec<Range<u64>> {
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, last| touch(last, next).then(|| *last = hull(last, next)).is_some());
    ranges
}

impl Merge for Cover {
    fn merge(&mut self, next: Self) -> Result<(), String> {
        let both = self.0.take().zip(next.0).map(|(mine, theirs)| joined([mine, theirs].concat()));
        self.0 = both.filter(|ranges| ranges.len() <= MOST_RANGES);
        Ok(())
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
            is_solid: false,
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
