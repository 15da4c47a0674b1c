//! Where a file's collective calls pass through write-behind.

use std::{ops::ControlFlow, sync::Arc};

use mpio_base::Result;

use super::{File, operation::Kind};
use crate::{
    access::{Data, Selection},
    behind::{Flush, Held},
    collective::Ordered,
    driver::Direction,
    group::Routine,
    plan::Tuning,
};

impl File {
    fn flush<'a>(&'a self, tuning: &'a Tuning) -> Flush<'a> {
        Flush { file: &self.0.collective, behind: &self.0.behind, tuning }
    }

    /// Collective. Returns when the writes that any rank holds are in the file.
    pub(super) async fn write_out_held(&self, routine: Routine) -> Result<()> {
        self.write_out_other_handles().await;
        let tuning = self.settings().tuning;
        if tuning.write_behind() == 0 {
            return Ok(());
        }
        Box::pin(self.flush(&tuning).all(routine, self.0.behind.news())).await
    }

    async fn write_out_other_handles(&self) {
        if self.0.behind.others_hold() {
            let behind = Arc::clone(&self.0.behind);
            let work = move |_: &_| behind.make_way(Direction::Read, &(0..u64::MAX), false);
            self.0.collective.store.run(work).await;
        }
    }

    /// Holds a collective write, or else clears the way for the access. If it has found the place
    /// of an ordered write by then, it gives that.
    pub(super) async fn hold_collective(
        &self,
        (routine, direction): (Routine, Direction),
        place: Result<&Selection, Ordered<'_>>,
        (data, tuning): (&mut Data, &Tuning),
    ) -> Result<ControlFlow<(), Option<Selection>>> {
        if direction == Direction::Read || tuning.write_behind() == 0 {
            return self.write_out_held(routine).await.map(|()| ControlFlow::Continue(None));
        }
        // Other ranks may be about to write over what this one holds through another handle.
        self.write_out_other_handles().await;
        match self.flush(tuning).write(routine, place, data).await? {
            Held::Yes { should_flush } => {
                if should_flush && self.is_concurrent() {
                    let (file, tuning) = (self.clone(), *tuning);
                    let flush = async move {
                        file.flush(&tuning).now().await;
                        Ok(())
                    };
                    self.operation(Kind::Collective, flush).start(drop)?;
                }
                Ok(ControlFlow::Break(()))
            }
            Held::No(Ok(selection)) => Ok(ControlFlow::Continue(Some(selection))),
            Held::No(Err(error)) => Err(self.0.collective.group.refuse(routine, error).await),
        }
    }
}
