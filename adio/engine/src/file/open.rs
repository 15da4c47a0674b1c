//! Opening, closing and deleting.

use std::{
    ffi::{OsStr, OsString},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Release},
    },
};

use bincode::{Decode, Encode};
use parking_lot::Mutex;

use super::{
    Cursor, File, Mode, Operation, Settings, Shared,
    pointers::{self, SharedPointer},
};
use crate::{
    View,
    collective::Collective,
    driver::{Driver, OpenMode, Storage, Striping},
    hints::{Hints, Key, Scope, Switch, Value},
    node::Node,
    observe::{self, Account, Interest, Observer},
    plan::{Aggregators, Candidates, Setting, Tuning},
    store::{self, Store},
    team::{Call, Merge, Same, Team},
    trays::Trays,
    view::Tiling,
};
use mpio_base::{Comm, Error, Result, Segment};

/// The arguments of an open.
#[derive(Clone, Debug)]
pub struct Open {
    pub name: OsString,
    pub mode: Mode,
    /// Those of the call. MPI_T and the environment are added behind them.
    pub hints: Hints,
}

/// A window and the messages that carry it then stay in a core's cache together.
const WINDOW_ACROSS_NODES: u64 = 1 << 20;

impl Merge for Hints {
    fn merge(&mut self, next: Self) -> Result<(), String> {
        Hints::merge(self, next)
            .map_or(Ok(()), |key| Err(format!("the value of the hint {}", key.name())))
    }
}

/// What the ranks find when they have opened the file.
#[derive(Encode, Decode)]
struct Survey {
    name: String,
    inode: Option<u64>,
    nodes: Vec<Candidates>,
    shares_memory: bool,
    concurrent: bool,
    cached: bool,
    mappable: bool,
    locks_writes: bool,
}

impl Merge for Survey {
    fn merge(&mut self, next: Self) -> Result<(), String> {
        // Inode numbers need not agree between the clients of every file system.
        let is_local = self.cached && next.cached && next.nodes.is_empty();
        if self.inode != next.inode && (self.name != next.name || is_local) {
            return Err(format!("the files {:?} and {:?}", self.name, next.name));
        }
        self.shares_memory &= next.shares_memory;
        self.concurrent &= next.concurrent;
        self.cached &= next.cached;
        self.mappable &= next.mappable;
        self.locks_writes &= next.locks_writes;
        self.nodes.merge(next.nodes)
    }
}

/// What rank 0 decides from the survey.
#[derive(Clone, Encode, Decode)]
struct Charter {
    aggregators: Aggregators,
    setting: Setting,
    striping: Option<Striping>,
    concurrent: bool,
    locks_writes: bool,
    /// Where both file pointers start.
    position: i64,
}

impl File {
    /// Collective. A rank that could not decode its arguments passes the error, which all then get.
    /// Run it with [`block_on`](mpio_base::block_on) and the bell of `comm`.
    pub async fn open(
        comm: Arc<dyn Comm>,
        storage: Arc<dyn Storage>,
        arguments: Result<Open>,
    ) -> Result<File> {
        let mut team = Team::new(
            comm,
            &arguments.as_ref().map(|open| open.name.to_string_lossy()).unwrap_or_default(),
        );
        let Open { name, mode, hints: own } =
            match arguments.and_then(|open| open.mode.check().map(|()| open)) {
                Ok(open) => open,
                Err(error) => return Err(team.refuse(Call::Open, error).await),
            };
        let own = own.over(Hints::from_controls());
        let how = |create| OpenMode {
            read: !mode.write_only,
            write: !mode.read_only,
            create,
            exclusive: create && mode.exclusive,
        };

        // Rank 0 opens first, and it alone reads the environment, so that all see the same.
        let mut first = None;
        let mine = Ok((Same(format!("the access mode {mode}")), own.clone()));
        let (hints, interest) = (team.agree(Call::Open, mine, |(_, hints): (Same, Hints)| {
            let hints = hints.over(Hints::from_environment());
            hints.warn();
            first = Some(storage.open(&name, how(mode.create), &hints)?);
            Ok((hints, Interest::from_environment()))
        }))
        .await?;
        let mut hints = own.within(Scope::Rank).over(hints);
        let driver =
            first.map_or_else(|| storage.open(&name, how(false), &hints).map_err(Error::from), Ok);

        // If some ranks cannot share memory after all, each is taken for a node of its own.
        let mut node = Node::new(&team, hints.number(Key::RanksPerNode));
        let mut convened =
            convene(&team, &node, driver.as_deref().map_err(Error::clone), mode, &hints).await?;
        if convened.is_none() {
            node = Node::new(&team, Some(1));
            convened = convene(&team, &node, driver.as_deref().map_err(Error::clone), mode, &hints)
                .await?;
        }
        let no_memory = || {
            team.blame(
                Call::Open,
                Error::new(mpio_base::Class::NoMem, "no memory for the file pointer"),
            )
        };
        let (charter, mut memory) = convened.ok_or_else(no_memory)?;
        memory.withdraw();
        let memory = Arc::new(memory);
        let shared_pointer = SharedPointer::new(&memory, &node);
        team.trays = has_trays(&team, &node).then(|| Trays::new(memory, SharedPointer::SIZE));

        let mut store = Store::new(driver?, charter.locks_writes, Observer::new(interest));
        store.geometry.striping = charter.striping;
        store.place =
            (node.ranks.partition_point(|&rank| rank < team.rank) as u64, node.ranks.len() as u64);
        if charter.setting.nodes > 1 && hints.given(Key::CbBufferSize).is_none() {
            hints.insert(Key::CbBufferSize, Value::Number(WINDOW_ACROSS_NODES));
        }
        let settings = Settings {
            tiling: Tiling::new(View::default(), true)?,
            uniform: true,
            tuning: Tuning::new(&hints, charter.striping, false),
            hints,
        };
        let name = if mode.delete_on_close { storage.absolute(&name) } else { name };
        let file = File(Arc::new(Shared {
            collective: Collective::new(team, store, node, charter.aggregators, charter.setting),
            storage,
            name,
            mode,
            concurrent: charter.concurrent,
            cursor: Mutex::new(Cursor { settings: Arc::new(settings), position: charter.position }),
            shared_pointer,
            queues: Default::default(),
            closed: Arc::new(AtomicBool::new(false)),
        }));
        if file.0.collective.team.rank == 0 && charter.setting.nodes > 1 && charter.concurrent {
            file.serve_shared_pointer();
        }
        Ok(file)
    }

    /// Collective. It first waits for this rank's operations, and the file is closed even if it fails.
    pub fn close(&self) -> Operation<()> {
        let file = self.clone();
        self.collective(Call::Close, Ok(()), async move |()| {
            file.0.queues.drained().await;
            let Shared { collective, storage, name, mode, .. } = &*file.0;
            let Collective { team, store, .. } = collective;
            let closed = store
                .driver
                .close()
                .map_err(Error::from)
                .map(|()| store.observer.close(team.comm.identity()));
            let was_dissolved = team.is_dissolved();
            let agreed = team.agree(Call::Close, closed, |account: Option<Account>| {
                account.inspect(|account| file.report(account));
                if mode.delete_on_close {
                    storage.delete(name, &file.settings().hints)?;
                }
                Ok(())
            });
            let agreed = agreed.await;
            file.0.closed.store(true, Release);
            team.comm.bell().ring();
            if was_dissolved { Ok(()) } else { agreed }
        })
    }

    fn report(&self, account: &Account) {
        let Collective { team, store, .. } = &self.0.collective;
        if store.observer.interest.explain {
            observe::print(&account.describe(&self.0.collective, &self.settings().hints));
        }
        if store.observer.interest.trace {
            observe::write_trace(team.comm.identity().job, &team.name, account);
        }
    }

    pub fn delete(storage: &dyn Storage, name: &OsStr, hints: Hints) -> Result<()> {
        let hints = hints.over(Hints::from_controls()).over(Hints::from_environment());
        hints.warn();
        storage.delete(name, &hints).map_err(|error| {
            Error::from(error)
                .during(format_args!("delete {:?}", crate::team::shown(&name.to_string_lossy())))
        })
    }
}

fn has_trays(team: &Team, node: &Node) -> bool {
    team.size > 1 && node.ranks.len() == team.size
}

/// Sets up the nodes and the aggregators, unless some rank cannot reach its node's memory.
async fn convene(
    team: &Team,
    node: &Node,
    driver: Result<&dyn Driver>,
    mode: Mode,
    hints: &Hints,
) -> Result<Option<(Charter, Segment)>> {
    let trays = if has_trays(team, node) { Trays::size_for(team.size) } else { 0 };
    let memory = node.share(team, SharedPointer::SIZE + trays).await.ok();
    let survey = driver.clone().map(|driver| Survey {
        name: team.name.clone(),
        inode: driver.inode(),
        nodes: Vec::from_iter((team.rank == node.leader()).then(|| {
            Candidates::new(
                &node.ranks,
                &team.comm.host(),
                team.size,
                hints,
                driver.geometry().striping,
            )
        })),
        shares_memory: memory.is_some(),
        concurrent: team.comm.is_concurrent(),
        cached: driver.geometry().cached,
        mappable: driver.mappable().is_some(),
        locks_writes: store::wants_locks(driver, hints.switch(Key::DsWrite) != Switch::Disable),
    });
    let decide = |survey: Survey| {
        let (Some(memory), true) = (&memory, survey.shares_memory) else {
            return Ok(None);
        };
        let (driver, nodes) = (driver?, survey.nodes.len());
        if !mode.read_only && !survey.locks_writes {
            store::announce(driver)?;
        }
        if nodes > 1 && survey.concurrent {
            team.comm.progress().start()?;
        }
        let position = if mode.append { driver.size()? as i64 } else { 0 };
        pointers::counter(memory).store(position as u64, Release);
        let striping = driver.geometry().striping;
        Ok(Some(Charter {
            aggregators: Aggregators::choose(&survey.nodes, hints, striping),
            setting: Setting {
                nodes,
                local: survey.cached && nodes == 1,
                mappable: survey.mappable,
            },
            striping,
            concurrent: survey.concurrent,
            locks_writes: survey.locks_writes,
            position,
        }))
    };
    let charter = team.agree(Call::Open, survey, decide).await?;
    Ok(charter.zip(memory))
}
