//! Every rank's part: copying its bytes straight to or from their places in the node's windows.

use std::ops::Range;

use futures_lite::future::zip;

use mpio_base::{Result, until};

use super::{
    coverage::Marker,
    two_phase::{TwoPhase, Window},
};
use crate::{
    access::{Data, Index, Selection},
    driver::Direction,
    observe::stats::Counter,
    plan::StepCounts,
};

impl TwoPhase<'_> {
    /// Returns how many bytes of the selection lay before the end of the file.
    pub(super) async fn contribute(
        &self,
        mine: &StepCounts,
        selection: &Selection,
        data: &mut Data,
    ) -> Result<u64> {
        match self.plan.direction {
            Direction::Write => self.fill(mine, selection, data).await,
            Direction::Read => {
                zip(self.drain(mine, selection, data), self.request(mine, selection)).await.0
            }
        }
    }

    /// The same for held writes.
    pub(super) async fn contribute_log(&self, mine: &StepCounts, index: &Index<'_>) {
        for window in self.windows(|step| mine.count(step) > 0) {
            until(|| window.slot.is_open().then_some(())).await;
            let _timer = self.observer().time(Counter::Exchange);
            let mut marker = Marker::new(window.bitmap(self.shift), self.shift, window.range.start);
            let (place, memory) = ((window.step, &window.range), window.slot.memory());
            // SAFETY: the open slot holds the window. Ranks that hold the same byte race for it, as
            // they would in the file.
            unsafe { index.fill(place, memory, &mut |runs| marker.mark(runs)) };
            drop(marker);
            if window.slot.arrive() {
                self.notify(self.forwarder(window.step));
            }
        }
    }

    async fn fill(&self, mine: &StepCounts, selection: &Selection, data: &mut Data) -> Result<u64> {
        let mut outcome = Ok(());
        for window in self.windows(|step| mine.count(step) > 0) {
            until(|| window.slot.is_open().then_some(())).await;
            let stream = selection.clip(&window.range);
            outcome = outcome.and_then(|()| {
                let to = selection.place(stream.start, window.slot.memory(), window.range.start);
                // SAFETY: the open slot holds the window, to which the stream is clipped. Ranks
                // that select the same byte race for it, as they would in the file.
                unsafe { data.copy_out(stream.clone(), to, self.observer()) }
            });
            self.arrive(&window, selection, if outcome.is_ok() { stream } else { 0..0 });
        }
        outcome.map(|()| selection.len)
    }

    async fn request(&self, mine: &StepCounts, selection: &Selection) {
        for window in self.windows(|step| mine.count(step) > 0) {
            until(|| window.slot.is_open().then_some(())).await;
            self.arrive(&window, selection, selection.clip(&window.range));
        }
    }

    async fn drain(
        &self,
        mine: &StepCounts,
        selection: &Selection,
        data: &mut Data,
    ) -> Result<u64> {
        let (mut outcome, mut moved) = (Ok(()), selection.len);
        for Window { range, slot, .. } in self.windows(|step| mine.count(step) > 0) {
            let end_of_file = until(|| slot.published()).await;
            let stream = selection.clip(&(range.start..end_of_file));
            if stream.end < selection.position_at(range.end) {
                moved = moved.min(stream.end);
            }
            outcome = outcome.and_then(|()| {
                let from = selection.place(stream.start, slot.memory(), range.start);
                // SAFETY: the published slot holds the window, to which the stream is clipped.
                unsafe { data.copy_in(stream, from, self.observer()) }
            });
            if slot.depart() {
                slot.release();
                self.notify_node();
            }
        }
        outcome.map(|()| moved)
    }

    /// Marks the bytes of a stream as selected, and hands the window on if this rank is the last.
    fn arrive(&self, window: &Window<'_>, selection: &Selection, stream: Range<u64>) {
        let _timer = self.observer().time(Counter::Planning);
        let mut marker = Marker::new(window.bitmap(self.shift), self.shift, window.range.start);
        selection.runs(&stream, &mut |runs| marker.mark(runs));
        drop(marker);
        if window.slot.arrive() {
            self.notify(self.forwarder(window.step));
        }
    }
}
