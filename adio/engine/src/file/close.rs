//! Closing and deleting.

use std::{
    ffi::OsStr,
    sync::{Arc, atomic::Ordering::Release},
};

use mpio_base::{Class, Error, Result, Scratch, buffer_pool};

use super::{File, Operation, Shared};
use crate::{
    driver::Storage,
    group::{self, Breaches, Merge, Routine, Rule},
    hints::Hints,
    observe::{self, Account, Watch},
};

impl Merge for Account {
    fn merge(&mut self, next: Self) -> Result<(), String> {
        self.join_rank(next);
        Ok(())
    }
}

impl File {
    /// Collective. It first waits for this rank's operations, and the file is closed even if it fails.
    pub fn close(&self) -> Operation<()> {
        let file = self.clone();
        self.collective(Routine::Close, Ok(()), async move |()| {
            file.drained().await;
            let (group, store) = (&file.0.collective.group, &file.0.collective.store);
            let was_dissolved = group.is_dissolved();
            // If the ranks cannot write together, each writes what it holds by itself.
            let flushed = file.write_out_held(Routine::Flush).await;
            file.0.shared_pointer.file.iter().for_each(|pointer| pointer.close());
            let behind = Arc::clone(&file.0.behind);
            let closed = store.run(move |store| behind.close().and(store.close())).await;
            let account = closed
                .map(|()| (file.watch().and_then(Watch::take_account), group.take_unreported()));
            let agreed =
                group.agree_async(Routine::Close, account, |it| file.after_close(it)).await;
            buffer_pool::release();
            Scratch::release();
            file.0.closed.store(true, Release);
            group.comm.bell().ring();
            if was_dissolved { Ok(()) } else { agreed.and(flushed) }
        })
        .watched_closing()
    }

    /// Completes all that this rank has pending on a file which the program has left open, since
    /// MPI is about to end. It waits for other ranks only in collective calls that were started.
    pub fn complete_pending(&self) -> Result<()> {
        let (queue, group) = (&self.0.queue, &self.0.collective.group);
        let is_turn = queue.turn();
        self.comm().bell().wait_until(&mut || is_turn() && !queue.has_range_tasks());
        let written =
            Arc::clone(&self.0.behind).close().map_err(|error| group.blame("write", error));
        group.take_unreported().judge(false, &group.name).and(written)
    }

    /// Rank 0's part, when all ranks have finished with the file.
    async fn after_close(&self, (account, breaches): (Option<Account>, Breaches)) -> Result<()> {
        let Shared { collective, path, mode, shared_pointer, .. } = &*self.0;
        breaches.judge(false, &collective.group.name)?;
        shared_pointer.file.iter().for_each(|file| file.remove());
        if let Some((watch, account)) = self.watch().zip(account) {
            watch.report(account);
        }
        if mode.delete_on_close {
            let (name, hints) = (path.clone(), self.settings().hints.clone());
            let deleted = collective.store.run(move |store| store.storage.delete(&name, &hints));
            match deleted.await.map_err(Error::from) {
                Err(Error { class: Class::NoSuchFile, .. }) => {
                    collective.group.tolerate(Rule::FileToDelete, "this one is gone".into())?;
                }
                outcome => outcome?,
            }
        }
        Ok(())
    }

    pub fn delete(storage: &dyn Storage, name: &OsStr, hints: Hints) -> Result<()> {
        let hints = hints.over(Hints::from_controls()).over(Hints::from_environment_for(name));
        hints.warn();
        let (start, deleted) = (observe::now(), storage.delete(name, &hints));
        observe::deleted(start, deleted.is_err(), name);
        deleted.map_err(|error| {
            let name = group::shown(&name.to_string_lossy());
            Error::from(error).during(format_args!("delete {name:?}"))
        })
    }
}
