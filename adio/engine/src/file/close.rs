//! Closing and deleting.

use std::{ffi::OsStr, sync::atomic::Ordering::Release};

use mpio_base::{Class, Error, Result, Scratch, block_on, buffer_pool};

use super::{File, Operation, Shared, pointer_file::PointerFile};
use crate::{
    collective::Collective,
    driver::Storage,
    group::{self, All, Breaches, Merge, Routine, Rule},
    hints::Hints,
    observe::{self, Account, Watch},
    store::Request,
};

/// The ranks' accounts, the rules that they broke, and whether none has used the pointer's file.
type Closing = ((Option<Account>, Breaches), All);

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
            let Collective { group, store, cache, .. } = &file.0.collective;
            let was_dissolved = group.is_dissolved();
            let flushed = file.write_out_held(Routine::Flush).await;
            cache.leave(flushed.as_ref().is_err_and(|it| it.class == Class::NotSame)).await;
            let is_unused =
                All(!file.0.shared_pointer.file.as_ref().is_some_and(PointerFile::close));
            let closed = cache.failure().and(store.order(Request::Close).await);
            let account = closed
                .map(|()| (file.watch().and_then(Watch::take_account), group.take_unreported()))
                .map(|mine| (mine, is_unused));
            let agreed =
                group.agree_async(Routine::Close, account, |it| file.after_close(it)).await;
            cache.stop();
            buffer_pool::release();
            Scratch::release();
            file.0.closed.store(true, Release);
            store.progress.wake();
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
        let Collective { store, cache, .. } = &self.0.collective;
        let finish = async {
            cache.write_out_all().await;
            cache.leave(true).await;
            cache.stop();
            cache.failure().and(store.order(Request::Yield).await)
        };
        let written = block_on(self.comm().bell(), finish).map_err(|it| group.blame("write", it));
        group.take_unreported().judge(false, &group.name).and(written)
    }

    /// Rank 0's part, when all ranks have finished with the file.
    async fn after_close(&self, ((account, breaches), All(is_unused)): Closing) -> Result<()> {
        let Shared { collective, storage, path, mode, shared_pointer, .. } = &*self.0;
        breaches.judge(false, &collective.group.name)?;
        let (progress, hints) = (&collective.store.progress, &self.view_state().hints);
        if let Some(pointer) = shared_pointer.file.as_ref().filter(|_| !is_unused) {
            // One that stays behind does no harm.
            let _ = progress.run(|| storage.delete(&pointer.name, hints)).await;
        }
        if let Some((watch, account)) = self.watch().zip(account) {
            watch.report(account);
        }
        if mode.delete_on_close {
            match progress.run(|| storage.delete(path, hints)).await.map_err(Error::from) {
                Err(Error { class: Class::NoSuchFile, .. }) => {
                    collective.group.tolerate(Rule::FileToDelete, "this one is gone".into())?;
                }
                outcome => outcome?,
            }
        }
        Ok(())
    }

    pub fn delete(storage: &dyn Storage, name: &OsStr, hints: Hints) -> Result<()> {
        Self::delete_unless(|_, _| false, storage, name, hints).map(drop)
    }

    /// Says whether it took the file on, as [`File::open_unless`] would.
    pub fn delete_unless(
        declines: super::open::Declines,
        storage: &dyn Storage,
        name: &OsStr,
        hints: Hints,
    ) -> Result<bool> {
        let environment = Hints::from_environment_for(name, storage.absolute(name).as_ref());
        let hints = hints.over(Hints::from_controls()).over(environment);
        hints.warn();
        if declines(name, &hints) {
            return Ok(false);
        }
        let (start, deleted) = (observe::now(), storage.delete(name, &hints));
        observe::deleted(start, deleted.is_err(), name);
        deleted.map(|()| true).map_err(|error| {
            let name = group::shown(&name.to_string_lossy());
            Error::from(error).during(format_args!("delete {name:?}"))
        })
    }
}
