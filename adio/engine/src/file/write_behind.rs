//! Where a file's collective calls pass through write-behind.

use std::ops::ControlFlow;

use mpio_base::{Progress, Result, until};

use super::{File, operation::Kind};
use crate::{
    access::{Data, Log, Selection},
    behind::{Clients, WriteBehind},
    collective::{Call, Footprint, Holding, Ordered},
    driver::Direction,
    group::{All, Routine},
    plan::AccessHints,
};

impl File {
    /// Collective. Returns when the writes that any rank holds are in the file.
    pub(super) async fn write_out_held(&self, routine: Routine) -> Result<()> {
        let (collective, behind) = (&self.0.collective, &self.0.behind);
        behind.write_out_other_handles().await;
        let hints = self.view_state().access_hints;
        if hints.write_behind() == 0 {
            return Ok(());
        }
        let mine = behind.unreported_failure().map(|()| All(!behind.status().holds));
        let All(are_empty) = collective.group.agree(routine, mine, Ok).await?;
        collective.footprints.lock().clear();
        if are_empty { Ok(()) } else { self.write_logs_and_confirm(routine, &hints).await }
    }

    async fn write_logs_and_confirm(&self, routine: Routine, hints: &AccessHints) -> Result<()> {
        Box::pin(self.write_logs(hints)).await;
        self.0.collective.group.confirm(routine, self.0.behind.unreported_failure()).await
    }

    /// Collective, once all ranks are known to be on their way here. Other threads of a rank may
    /// wait for its log, and so must not depend on whether another rank makes a call. A failure is
    /// kept for a later call to return.
    async fn write_logs(&self, hints: &AccessHints) {
        let (file, behind) = (&self.0.collective, &self.0.behind);
        let outgoing = until(|| behind.try_take()).await;
        let call = Call { file, routine: Routine::Flush, direction: Direction::Write, hints };
        if let Err((span, error)) = call.write_logs(&outgoing.log).await {
            behind.fail(span, error);
        }
    }

    /// Holds a collective write, or else clears the way for the access. If it has found the place
    /// of an ordered write by then, it gives that.
    pub(super) async fn hold_collective(
        &self,
        call: Call<'_>,
        place: Result<&Selection, Ordered<'_>>,
        data: &mut Data,
    ) -> Result<ControlFlow<(), Option<Selection>>> {
        let (Call { routine, hints, .. }, behind, len) = (call, &self.0.behind, data.size());
        if call.direction == Direction::Read || hints.write_behind() == 0 {
            return self.write_out_held(routine).await.map(|()| ControlFlow::Continue(None));
        }
        // Other ranks may be about to write over what this one holds through another handle.
        behind.write_out_other_handles().await;
        let mut packed = Vec::new();
        let holding = self.holding(hints.write_behind(), place, (data, &mut packed));
        let (keeping, offset) = call.propose(len, holding, place.err()).await?;
        if keeping.flushes_first {
            self.write_logs_and_confirm(routine, hints).await?;
        }
        let selection = place.cloned().or_else(|it| it.tiling.select(offset, len));
        if !keeping.holds {
            return match selection {
                Ok(selection) => Ok(ControlFlow::Continue(Some(selection))),
                Err(error) => Err(self.0.collective.group.refuse(routine, error).await),
            };
        }
        // SAFETY: the bytes are only read, and outlive the data.
        let mut converted = (!packed.is_empty()).then(|| unsafe { Data::packed_in(&packed) });
        let span = selection.as_ref().map_or(0..0, Selection::span);
        let data = converted.as_mut().unwrap_or(data);
        // The other ranks have returned, and hear of this in their next call.
        if let Err(error) = async { behind.hold((&selection?, data), hints, false).await }.await {
            behind.fail(span, error);
        }
        if keeping.flushes_after && self.is_concurrent() {
            let (file, hints) = (self.clone(), *hints);
            let flush = async move {
                file.write_logs(&hints).await;
                Ok(())
            };
            self.operation(Kind::Collective, flush).start(drop)?;
        }
        Ok(ControlFlow::Break(()))
    }

    /// What this rank brings to the agreement. Data that needs converting ends up in `packed`,
    /// since a conversion after the agreement could fail with no other rank left to tell.
    fn holding(
        &self,
        limit: u64,
        place: Result<&Selection, Ordered<'_>>,
        (data, packed): (&mut Data, &mut Vec<u8>),
    ) -> Result<Holding> {
        let (behind, len) = (&self.0.behind, data.size());
        behind.unreported_failure()?;
        let like = place.cloned().or_else(|it| it.tiling.select(0, len))?;
        let copies = if data.unconverted().is_some() { 1 } else { 2 };
        let fit = WriteBehind::fits(&like, limit / copies) && !Clients::loaded().skip_syncs();
        if fit && copies > 1 {
            *packed = data.packed(&self.0.collective.store.observer)?;
        }
        let status = behind.status();
        let has_room = behind.process().has_room(len + Log::overhead(&like) + limit / 8, limit);
        Ok(Holding {
            footprint: place.ok().filter(|_| len > 0).map(Footprint::of),
            independent: Some(status.independent).filter(|it| !it.is_empty()).map(Footprint::solid),
            fit,
            holds: status.holds,
            must_flush: status.holds && (status.is_old || !has_room),
            are_blocking: !Progress::is_current_thread() && self.0.queue.turn()(),
        })
    }
}
