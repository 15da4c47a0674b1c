//! Closing and deleting.

use std::{ffi::OsStr, sync::atomic::Ordering::Release};

use mpio_base::{Error, Result};

use super::{File, Operation, Shared};
use crate::{
    driver::{Direction, Storage},
    group::{self, Routine},
    hints::Hints,
    observe::{self, Account, Subject},
    store::Store,
};

impl File {
    /// Collective. It first waits for this rank's operations, and the file is closed even if it fails.
    pub fn close(&self) -> Operation<()> {
        let file = self.clone();
        self.collective(Routine::Close, Ok(()), async move |()| {
            file.drained().await;
            let (group, store) = (&file.0.collective.group, &file.0.collective.store);
            let closed = store.run(Store::close).await;
            let account = closed.map(|()| store.observer().close(group.comm.identity()));
            let was_dissolved = group.is_dissolved();
            let agreed =
                group.agree_async(Routine::Close, account, |it| file.after_close(it)).await;
            file.0.closed.store(true, Release);
            group.comm.bell().ring();
            if was_dissolved { Ok(()) } else { agreed }
        })
    }

    /// Rank 0's part, when all ranks have finished with the file.
    async fn after_close(&self, account: Option<Account>) -> Result<()> {
        let Shared { collective, name, mode, .. } = &*self.0;
        account.inspect(|account| self.report(account));
        if mode.delete_on_close {
            let (name, hints) = (name.clone(), self.settings().hints.clone());
            collective.store.run(move |store| store.storage.delete(&name, &hints)).await?;
        }
        Ok(())
    }

    fn report(&self, account: &Account) {
        let Shared { collective, driver_name, .. } = &*self.0;
        let (group, interest) = (&collective.group, collective.store.observer().interest);
        if interest.explain {
            let subject = Subject {
                name: &group.name,
                driver: driver_name,
                ranks: group.size,
                nodes: collective.store.setting.nodes,
                aggregators: collective.aggregators.ranks(Direction::Write).collect(),
            };
            observe::print(&account.describe(&subject, &self.settings().hints));
        }
        if interest.trace {
            observe::write_trace(group.comm.identity().job, &group.name, account);
        }
    }

    pub fn delete(storage: &dyn Storage, name: &OsStr, hints: Hints) -> Result<()> {
        let hints = hints.over(Hints::from_controls()).over(Hints::from_environment());
        hints.warn();
        storage.delete(name, &hints).map_err(|error| {
            let name = group::shown(&name.to_string_lossy());
            Error::from(error).during(format_args!("delete {name:?}"))
        })
    }
}
