//! How a rank writes a log of held writes by itself.

use std::{iter, sync::atomic::AtomicU64};

use mpio_base::{Result, Scratch};

use super::{
    coverage::{Marker, Mask},
    window_io,
};
use crate::{
    access::{Data, Log},
    independent,
    plan::{AccessHints, Domains, Plan, Shape, Strategy},
    store::Store,
};

/// Entries of this mean size are written as they are, since merging would only copy them again.
const LARGE_ENTRY: u64 = 256 << 10;

/// Merges the log a window at a time, and writes each window with as few requests as it allows.
pub(crate) async fn write_log(
    store: &Store,
    plan: &Plan,
    hints: &AccessHints,
    log: &Log,
) -> Result<()> {
    if log.is_empty() {
        return Ok(());
    }
    if !log.steps_back && log.bytes / log.entries().len() as u64 >= LARGE_ENTRY {
        for (selection, bytes) in log.entries() {
            // SAFETY: the bytes are borrowed until the write has returned.
            let mut data = unsafe { Data::packed_in(bytes) };
            independent::transfer(store, plan, &selection, &mut data).await?;
        }
        return Ok(());
    }
    let unit = store.platform.profile.unit.min(hints.window);
    let domains = Domains::new(log.span.clone(), 1, hints.window, Strategy::Windows { unit });
    let (index, shift) = (log.index(domains.window_at()), Shape::of_log(log).alignment_bits);
    let shift = shift.min(domains.alignment_bits());
    let mut buffer = Scratch::default();
    let memory = buffer.get(domains.window_size())?;
    let words = (memory.len() >> shift).div_ceil(64);
    let bitmap: Vec<AtomicU64> = iter::repeat_with(AtomicU64::default).take(words).collect();
    for step in index.windows() {
        let range = domains.window(step);
        let mut marker = Marker::new(&bitmap, shift, range.start);
        // SAFETY: the memory has the size of the largest window.
        unsafe { index.fill((step, &range), memory.as_mut_ptr(), &mut |runs| marker.mark(runs)) };
        drop(marker);
        let mask = Mask::take(&bitmap, shift);
        window_io::transfer(store, plan, &range, &mask, memory).await?;
    }
    Ok(())
}
