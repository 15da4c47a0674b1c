//! Telling the storage which ranges a rank is about to read or write in a collective call.

use std::ops::Range;

use crate::{
    access::Selection,
    plan::Plan,
    store::{Request, Store},
};

/// Later ranges of a call get their locks as they are reached.
const MOST_RANGES: usize = 1 << 16;

/// Runs a rank's I/O, and announces its ranges meanwhile if the plan says so.
pub(super) async fn announced<T, I: Iterator<Item = Range<u64>>>(
    (store, plan): (&Store, &Plan),
    ranges: impl FnOnce() -> I,
    io: impl Future<Output = T>,
) -> T {
    let ranges = plan.locks_ahead.then(|| Vec::from_iter(ranges().take(MOST_RANGES)));
    let Some(ranges) = ranges.filter(|ranges| !ranges.is_empty()) else { return io.await };
    let announce = |ranges| store.submit(Request::Announce(plan.direction, ranges));
    // It is only advice, and the I/O reports whatever is wrong with the file.
    let is_taken = announce(ranges).await == Ok(1);
    let outcome = io.await;
    let is_kept = is_taken && announce(Vec::new()).await == Ok(1);
    store.observer.explain_lock_ahead(plan.direction, is_kept);
    outcome
}

/// A selection, cut at the ends of units and with each piece as one range.
pub(super) fn pieces(selection: &Selection, unit: u64) -> impl Iterator<Item = Range<u64>> {
    let mut position = if selection.is_ascending() { 0 } else { selection.len };
    std::iter::from_fn(move || {
        let start = (position < selection.len).then(|| selection.offset_at(position))?;
        let stream = position..selection.position_at((start + 1).next_multiple_of(unit));
        position = stream.end;
        Some(selection.span_of(&stream))
    })
}
