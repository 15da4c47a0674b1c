//! Opening: by rank 0 and one rank of each other node, and by the rest at once or when they need to.
//! If the file may have to be created, rank 0 goes first.

use std::{
    ffi::OsString,
    hash::{DefaultHasher, Hash, Hasher},
    sync::{Arc, atomic::AtomicBool},
};

use bincode::{Decode, Encode};
use mpio_base::{Class, Comm, Error, Result, Segment, TaskQueue, wire};
use parking_lot::Mutex;

use super::{
    Cursor, File, Mode, Settings, Shared,
    pointer_file::PointerFile,
    pointers::SharedPointer,
    survey::{Decision, LockTest, Mount, Survey},
    watched,
};
use crate::{
    access::{Tiling, View},
    behind::{self, WriteBehind},
    collective::Collective,
    driver::{Cache, Driver, Locks, OpenMode, Original, Storage, Striping},
    group::{Common, Group, Node, Proposal, Routine, Rule, Same, Topic},
    hints::{Hints, Key, Scope, Switch},
    observe::{self, Interest, Observer},
    plan::{Candidates, Tuning},
    store::{self, Deferred, Lease, Store},
};

/// The arguments of an open.
#[derive(Clone, Debug)]
pub struct Open {
    pub name: OsString,
    pub mode: Mode,
    /// Those of the call. MPI_T and the environment are added behind them.
    pub hints: Hints,
}

/// Rank 0's answer to the arguments. It alone reads the environment, so that all have the same hints.
#[derive(Clone, Encode, Decode)]
struct Start {
    hints: Hints,
    has_one_path: bool,
    /// `None` if it opens the file only now, at the same time as the other nodes.
    first: Option<First>,
}

/// What rank 0 tells the others when it has opened the file.
#[derive(Clone, Encode, Decode)]
struct First {
    interest: Option<Interest>,
    /// The size of the file, if it is watched.
    size: Option<u64>,
    inode: Option<u64>,
    striping: Option<Striping>,
    lock_test: LockTest,
    driver_name: String,
    /// The hints that count at open, as they really hold for the file.
    reported: Hints,
    /// Where both file pointers start.
    position: i64,
    /// Whether a rank that does not lead its node puts off its open, which would be a round trip.
    defers: bool,
}

/// One rank's open while it is under way.
struct Opening {
    group: Group,
    storage: Arc<dyn Storage>,
    name: OsString,
    mode: Mode,
}

impl File {
    /// Collective. A rank that could not decode its arguments passes the error, which all then get.
    /// Run it with [`block_on`](mpio_base::block_on) and the bell of `comm`.
    pub async fn open(
        comm: Arc<dyn Comm>,
        storage: Arc<dyn Storage>,
        arguments: Result<Open>,
    ) -> Result<File> {
        let shown = arguments.as_ref().map(|open| open.name.to_string_lossy()).unwrap_or_default();
        let group = Group::new(comm, &shown);
        match arguments.and_then(|open| open.mode.check().map(|()| open)) {
            Ok(Open { name, mode, hints }) => {
                Opening { group, storage, name, mode }.run(hints).await
            }
            Err(error) => Err(group.refuse(Routine::Open, error).await),
        }
    }
}

impl Opening {
    async fn run(self, own: Hints) -> Result<File> {
        let start = observe::now();
        let (own, absolute) = (own.over(Hints::from_controls()), self.storage.absolute(&self.name));
        if behind::is_any_held() {
            let progress = Arc::clone(self.group.comm.progress());
            self.blocking(move || behind::write_out_all(&progress)).await;
        }
        let mut path = DefaultHasher::new();
        absolute.hash(&mut path);
        let same = Same(format!("the access mode {}", self.mode));
        let mut proposal = Proposal::new(self.group.rank, own.clone());
        let unknown = self.mode.unknown;
        proposal
            .breaches
            .add(Rule::KnownModes, (unknown != 0).then(|| format!("this one has {unknown:#x}")));
        let mine = Ok(((same, Common(Some(path.finish()))), proposal));
        // Rank 0 has yet to tell the others the rest of its environment.
        self.group.configure(&own.clone().over(Hints::from_variable()));
        let mut opened = None;
        let agreed = self.group.agree_async(Routine::Open, mine, |((_, Common(path)), all)| {
            self.start(all, path.is_some(), &mut opened)
        });
        let mut agreed = agreed.await?;
        let mut hints = own.within(Scope::Rank).over(agreed.hints.clone());
        self.group.configure(&hints);

        // If some ranks cannot share memory after all, each is taken for a node of its own.
        let mut node = Node::new(&self.group, hints.number(Key::RanksPerNode));
        let first = match agreed.first.take() {
            Some(first) => first,
            None => self.open_on_all_nodes(&agreed, &node, &hints, &mut opened).await?,
        };
        let driver = self.join(opened, &first, &node, (&hints, &absolute)).await.map(Arc::new);
        let mut surveyed = self.survey(&driver, &first, &node, (&agreed.hints, &absolute)).await?;
        if surveyed.is_none() {
            node = Node::new(&self.group, Some(1));
            surveyed = self.survey(&driver, &first, &node, (&agreed.hints, &absolute)).await?;
        }
        let has_handoffs = self.handoffs_size(&node) > 0;
        let Self { mut group, storage, mode, .. } = self;
        let no_memory = Error::new(Class::NoMem, "no memory for the file pointer");
        let (Decision { aggregators, setting, concurrent, pointer_file }, memory) =
            surveyed.ok_or_else(|| group.blame(Routine::Open, no_memory))?;
        let memory = memory.map(|mut memory| {
            memory.withdraw();
            Arc::new(memory)
        });
        if let Some(memory) = memory.as_ref().filter(|_| has_handoffs) {
            // SAFETY: all ranks have just made the last agreement of the open, and the room is new.
            unsafe { group.use_handoffs(memory, SharedPointer::SIZE) };
        }
        let driver = Arc::into_inner(driver?).expect("the survey has let go of it");
        if setting.profile.locks == Locks::Global && hints.switch(Key::Locks) == Switch::Automatic {
            driver.if_open().inspect(|driver| Lease::remember_global_locks(&driver.profile()));
        }

        let (inode, mut lease) = (driver.inode, first.lock_test.lease);
        lease.is_held &= group.rank == 0;
        let observer = Observer::new(first.interest, || {
            (
                group.comm.identity(),
                watched::heading(&group, &first.driver_name, setting.nodes, &aggregators),
            )
        });
        let (progress, given) =
            (group.comm.progress().clone(), observer.watch().map(|_| hints.clone()));
        let queue = TaskQueue::new(Arc::clone(&progress));
        let store =
            Store::new((driver, lease), (storage, progress), (setting, group.rank), observer);
        setting.add_defaults(&mut hints);
        let settings = Settings {
            tiling: Tiling::new(View::default(), true)?,
            uniform: true,
            finest_block: None,
            tuning: Tuning::new(&hints, &setting.profile).for_views(&setting, None),
            hints,
        };
        let pointer_file =
            pointer_file.map(|path| PointerFile::new(path, first.position, setting.has_locks()));
        let collective = Collective::new(group, store, node, aggregators);
        let (store, shown) = (Arc::clone(&collective.store), collective.group.name.clone());
        let file = File(Arc::new(Shared {
            behind: WriteBehind::new(store, inode, shown),
            shared_pointer: SharedPointer::new(memory, pointer_file),
            collective,
            path: absolute,
            driver_name: first.driver_name,
            reported: first.reported,
            mode,
            concurrent,
            cursor: Mutex::new(Cursor { settings: Arc::new(settings), position: first.position }),
            queue,
            closed: Arc::new(AtomicBool::new(false)),
        }));
        if file.0.collective.group.rank == 0 {
            Hints::print_if_asked(|| file.hints());
            if setting.nodes > 1 && concurrent {
                file.serve_shared_pointer();
            }
        }
        if let Some((watch, given)) = file.watch().zip(given) {
            file.note_open(watch, start, &given, first.size);
        }
        Ok(file)
    }

    /// Ranks that are all on one node agree through its memory.
    fn handoffs_size(&self, node: &Node) -> usize {
        if node.ranks.len() == self.group.size { Group::handoffs_size(self.group.size) } else { 0 }
    }

    fn how(&self, create: bool) -> OpenMode {
        let Mode { read_only, write_only, exclusive, .. } = self.mode;
        OpenMode { read: !write_only, write: !read_only, create, exclusive: create && exclusive }
    }

    async fn blocking<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> T {
        store::blocking(&*self.storage, self.group.comm.progress(), work).await
    }

    /// Rank 0's part in the first agreement.
    async fn start(
        &self,
        Proposal { hints, breaches, .. }: Proposal,
        has_one_path: bool,
        opened: &mut Option<Box<dyn Driver>>,
    ) -> Result<Start> {
        let name = self.name.clone();
        let hints = hints.over(self.blocking(move || Hints::from_environment_for(&name)).await);
        hints.warn();
        breaches.judge(hints.flag(Key::Strict), &self.group.name)?;
        let node = Node::new(&self.group, hints.number(Key::RanksPerNode));
        let mut start = Start { hints, has_one_path, first: None };
        if self.mode.create || node.ranks.len() == self.group.size {
            start.first = Some(self.open_first(&start, opened).await?);
        }
        Ok(start)
    }

    /// Another node keeps what it has opened if that is rank 0's file. If it is not, or if the open
    /// has failed, that node tries again in [`Opening::join`].
    async fn open_on_all_nodes(
        &self,
        start: &Start,
        node: &Node,
        hints: &Hints,
        opened: &mut Option<Box<dyn Driver>>,
    ) -> Result<First> {
        let mut found = None;
        if self.group.rank == node.leader() && self.group.rank > 0 {
            let (storage, name, hints) =
                (Arc::clone(&self.storage), self.name.clone(), hints.clone());
            let how = self.how(false);
            found = self.blocking(move || storage.try_join(&name, how, &hints)).await;
        }
        let open = self.open_first(start, opened);
        let first =
            self.group.broadcast(Routine::Open, Ok(()), |()| open, |it, _| it.clone()).await?;
        if let Some(driver) = found.filter(|driver| driver.inode() == first.inode) {
            *opened = Some(driver);
        }
        Ok(first)
    }

    /// Rank 0's open, which creates the file.
    async fn open_first(
        &self,
        start: &Start,
        opened: &mut Option<Box<dyn Driver>>,
    ) -> Result<First> {
        let (hints, has_one_path) = (start.hints.clone(), start.has_one_path);
        let (storage, name) = (Arc::clone(&self.storage), self.name.clone());
        let (how, appends) = (self.how(self.mode.create), self.mode.append);
        let interest = Interest::from_environment(|| self.group.comm.identity());
        let work = move || -> Result<_> {
            let driver = storage.open(&name, how, &hints)?;
            let mut reported = hints.within(Scope::Open);
            driver.report(&mut reported);
            let first = First {
                size: interest.as_ref().and_then(|_| driver.size().ok()),
                interest,
                inode: driver.inode(),
                striping: driver.profile().striping,
                lock_test: LockTest::begin(&*driver, how.write, &hints)?,
                driver_name: driver.name().into(),
                reported,
                position: if appends { driver.size()? as i64 } else { 0 },
                defers: has_one_path && driver.profile().cache != Cache::Local,
            };
            Ok((first, driver))
        };
        let (first, driver) = self.blocking(work).await?;
        *opened = Some(driver);
        Ok(first)
    }

    /// Opens the file that rank 0 has opened, or finds out how to do that later.
    async fn join(
        &self,
        opened: Option<Box<dyn Driver>>,
        first: &First,
        node: &Node,
        (hints, absolute): (&Hints, &OsString),
    ) -> Result<Deferred> {
        let opener = |name: &OsString, original: Original| {
            let (storage, name, hints) = (Arc::clone(&self.storage), name.clone(), hints.clone());
            let how = self.how(false);
            move || storage.join(&name, how, &hints, &original)
        };
        let is_leader = self.group.rank == node.leader();
        if first.defers && !is_leader {
            let (_, message) = self.group.receive(Some(node.leader()), Topic::Node).await;
            if let Some(original) = wire::decode::<Option<Original>>(&message)? {
                return Ok(Deferred::later(original.inode, Box::new(opener(absolute, original))));
            }
        }
        let driver = match opened {
            Some(driver) => Ok(driver),
            None => {
                self.blocking(opener(&self.name, Original { inode: first.inode, link: None })).await
            }
        };
        if first.defers && is_leader {
            let original =
                |it: &dyn Driver| Some(Original { inode: it.inode(), link: Some(it.link()?) });
            node.tell(&self.group, &wire::encode(&driver.as_deref().ok().and_then(original)));
        }
        Ok(Deferred::open(driver?))
    }

    /// Sets up the nodes and the aggregators, and gives the ranks of the first node the memory for
    /// the shared file pointer, unless one of them cannot reach it.
    async fn survey(
        &self,
        driver: &Result<Arc<Deferred>>,
        first: &First,
        node: &Node,
        (hints, absolute): (&Hints, &OsString),
    ) -> Result<Option<(Decision, Option<Segment>)>> {
        let (group, test) = (&self.group, first.lock_test);
        let is_leader = group.rank == node.leader();
        let memory = node.share(group, SharedPointer::SIZE + self.handoffs_size(node)).await.ok();
        let look = {
            let (driver, hints, name, rank) =
                (driver.clone(), hints.clone(), group.name.clone(), group.rank);
            move || -> Result<_> {
                let driver = driver?;
                let driver = if is_leader { Some(driver.get()?) } else { driver.if_open() };
                let mount = |it: &dyn Driver| -> Result<_> {
                    Ok(Mount {
                        rank,
                        name,
                        inode: it.inode(),
                        profile: test.profile(it, rank, &hints)?,
                    })
                };
                driver.map(mount).transpose()
            }
        };
        let survey = self.blocking(look).await.map(|mount| {
            let candidates = || {
                Candidates::new(&node.ranks, &group.comm.host(), group.size, hints, first.striping)
            };
            Survey {
                mount,
                other_file: None,
                nodes: is_leader.then(candidates).into_iter().collect(),
                shares_memory: memory.is_some(),
                concurrent: group.comm.is_concurrent(),
            }
        });
        let decide = |survey: Survey| {
            let (Some(memory), true) = (&memory, survey.shares_memory) else {
                return Ok(None);
            };
            if let Some(what) = &survey.other_file {
                group.tolerate(Rule::SameFile, what.clone())?;
            }
            if survey.nodes.len() > 1 && survey.concurrent {
                group.comm.progress().start()?;
            }
            SharedPointer::initialise(memory, first.position);
            Ok(Some(survey.decide((group.size, group.comm.spans_job()), &test, hints, absolute)))
        };
        let decision = group.agree(Routine::Open, survey, decide).await?;
        Ok(decision.map(|decision| (decision, memory.filter(|_| node.leader() == 0))))
    }
}
