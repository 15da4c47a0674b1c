//! Writing a log of held writes: by one rank on its own, or as its part in two-phase I/O.

use std::{
    iter,
    sync::{Arc, atomic::AtomicU64},
};

use mpio_base::Result;

use super::{
    Collective,
    coverage::{Marker, Mask},
    two_phase::Part,
    window_io,
};
use crate::{
    access::Log,
    group::Routine,
    independent,
    plan::{Domains, Plan, Shape, Strategy, Tuning},
    store::Store,
};

/// Entries of this mean size are written as they are, since merging would only copy them again.
const LARGE_ENTRY: u64 = 256 << 10;

impl Collective {
    /// Collective. Writes the logs of all ranks, whose `shape` they have agreed on.
    pub async fn write_logs(
        &self,
        (plan, shape, tuning): (Plan, &Shape, &Tuning),
        log: Arc<impl AsRef<Log> + Send + Sync + 'static>,
    ) -> Result<()> {
        let part = Part::Held((*log).as_ref());
        let written = match self.two_phase(Routine::Flush, (plan, shape, tuning), part).await? {
            Some(moved) => moved.map(drop),
            None => {
                let (plan, tuning) = (plan.without_windows(), *tuning);
                self.store.run(move |store| write_log(store, &plan, &tuning, (*log).as_ref())).await
            }
        };
        self.group.confirm(Routine::Flush, written).await
    }
}

/// Merges the log a window at a time, and writes each window with as few requests as it allows.
pub(crate) fn write_log(store: &Store, plan: &Plan, tuning: &Tuning, log: &Log) -> Result<()> {
    if log.is_empty() {
        return Ok(());
    }
    if !log.steps_back && log.bytes / log.entries().len() as u64 >= LARGE_ENTRY {
        return log.entries().try_for_each(|(selection, bytes)| {
            independent::write_packed(store, plan, &selection, bytes)
        });
    }
    let unit = store.setting.profile.unit.min(tuning.window);
    let domains = Domains::new(log.span.clone(), 1, tuning.window, Strategy::Windows { unit });
    let (index, shift) = (log.index(domains.window_at()), Shape::of_log(log).alignment_bits);
    let shift = shift.min(domains.alignment_bits());
    let mut memory = vec![0; domains.window_size() as usize];
    let words = (memory.len() >> shift).div_ceil(64);
    let bitmap: Vec<AtomicU64> = iter::repeat_with(AtomicU64::default).take(words).collect();
    index.windows().try_for_each(|step| {
        let range = domains.window(step);
        let mut marker = Marker::new(&bitmap, shift, range.start);
        // SAFETY: the memory has the size of the largest window.
        unsafe { index.fill((step, &range), memory.as_mut_ptr(), &mut |runs| marker.mark(runs)) };
        drop(marker);
        let mask = Mask::take(&bitmap, shift);
        window_io::transfer(store, plan, (&range, &(0..0)), &mask, &mut memory).map(drop)
    })
}
