//! Opening. Rank 0 opens the file, and goes first if it may have to create it. The other ranks then
//! open the same file, and all agree on how they share it.

use std::{
    ffi::{OsStr, OsString},
    io,
    pin::Pin,
    sync::{Arc, atomic::AtomicBool},
};

use bincode::{Decode, Encode};
use mpio_base::{Class, Comm, Error, Progress, Result, Segment, TaskQueue, wire};
use parking_lot::Mutex;

use super::{
    Cursor, File, Mode, Shared, ViewState,
    pointer_file::PointerFile,
    pointers::SharedPointer,
    setup::{Mounts, Report, Setup},
    watched,
};
use crate::{
    access::{Tiling, View},
    collective::Collective,
    driver::{Direction, Driver, FileId, Lock, LockScope, OpenMode, Original, Storage, Striping},
    group::{Alike, Count, Group, Node, Proposal, Routine, Rule, Topic},
    hints::{Hints, Key, Scope, Switch, Value},
    observe::{self, Interest, Observer},
    plan::{AccessHints, Aggregators, Candidates, Platform, Sharing},
    store::{Deferred, Probe, Request, Store},
};

/// The arguments of an open.
#[derive(Clone, Debug)]
pub struct Open {
    pub name: OsString,
    pub mode: Mode,
    /// Those of the call. MPI_T and the environment are added behind them.
    pub hints: Hints,
}

/// Says whether a file is none of mpio's business.
pub type Declines = fn(&OsStr, &Hints) -> bool;

/// What rank 0 tells the others when it has opened the file.
#[derive(Clone, Encode, Decode)]
struct First {
    id: FileId,
    /// As messages show it.
    name: String,
    interest: Option<Interest>,
    /// The size of the file, if it is watched.
    size: Option<u64>,
    striping: Option<Striping>,
    driver_name: String,
    /// The hints that count at open, as they really hold for the file.
    reported: Hints,
    /// Where the file pointers start, if rank 0 appends.
    end: Option<i64>,
}

/// One rank's open while it is under way.
struct Opening {
    group: Group,
    storage: Arc<dyn Storage>,
    name: OsString,
    /// The same without a prefix, and for any working directory.
    absolute: OsString,
    mode: Mode,
    declines: Declines,
}

impl File {
    /// Collective. A rank that could not decode its arguments passes the error, which all then get.
    /// Run it with [`block_on`](mpio_base::block_on) and the bell of `comm`.
    pub async fn open(
        comm: Arc<dyn Comm>,
        storage: Arc<dyn Storage>,
        arguments: Result<Open>,
    ) -> Result<File> {
        let opened = Self::open_unless(|_, _| false, comm, storage, arguments).await;
        opened.map(|file| file.expect("no file is declined"))
    }

    /// The same, but gives all ranks `None` if rank 0 declines its name and the hints of all sources.
    // An `async fn` would be compiled again, with all layers of the storage, in each crate that calls it.
    #[inline(never)]
    pub fn open_unless(
        declines: Declines,
        comm: Arc<dyn Comm>,
        storage: Arc<dyn Storage>,
        arguments: Result<Open>,
    ) -> Pin<Box<dyn Future<Output = Result<Option<File>>> + Send>> {
        Box::pin(async move {
            let shown =
                arguments.as_ref().map(|open| open.name.to_string_lossy()).unwrap_or_default();
            let group = Group::new(comm, &shown);
            match arguments.and_then(|open| open.mode.check().map(|()| open)) {
                Ok(Open { name, mode, hints }) => {
                    let absolute = storage.absolute(&name);
                    Opening { group, storage, name, absolute, mode, declines }.run(hints).await
                }
                Err(error) => Err(group.refuse(Routine::Open, error).await),
            }
        })
    }
}

impl Opening {
    async fn run(mut self, own: Hints) -> Result<Option<File>> {
        let (start, own) = (observe::now(), own.over(Hints::from_controls()));
        let process = Arc::clone(&self.group.process);
        // The end of the file includes what other handles hold.
        if self.mode.append {
            Box::pin(process.recall_all()).await;
        } else if self.group.size > 1 && process.owes() {
            Box::pin(process.release(None)).await;
        }
        let mut opened = None;
        let Some((agreed, first)) = self.agree_on_arguments(&own, &mut opened).await? else {
            return Ok(None);
        };
        let mut hints = own.within(Scope::Rank).over(agreed.clone());
        self.group.configure(&hints);
        let first = match first {
            Some(first) => first,
            None => self.open_all_at_once((&agreed, &hints), &mut opened).await?,
        };
        let mut node = Node::new(&self.group, hints.number(Key::RanksPerNode));
        let driver = self.join(opened, &first, &node, &hints).await;
        let mut agreement = self.set_up(&driver, &first, &node, &agreed).await?;
        // If some ranks cannot share memory after all, each is taken for a node of its own.
        if agreement.is_none() {
            node = Node::new(&self.group, Some(1));
            agreement = self.set_up(&driver, &first, &node, &agreed).await?;
        }
        let no_memory = || Error::new(Class::NoMem, "no memory for the file pointer");
        let (Setup { nodes, aggregators, mut mounts, probe, concurrent, pointer_file }, mut memory) =
            agreement.ok_or_else(|| self.group.blame(Routine::Open, no_memory()))?;
        let (driver, id) = driver?;
        memory.iter_mut().for_each(Segment::withdraw);
        let memory = memory.map(Arc::new);
        if let Some(memory) = memory.as_ref().filter(|_| self.handoffs_size(&node) > 0) {
            // SAFETY: all ranks have just made the same agreement, and the room is new.
            unsafe { self.group.use_handoffs(memory, SharedPointer::SIZE) };
        }
        if let Some(probe) = probe {
            mounts = self.look_for(probe, &driver, mounts).await?;
        }
        if agreed.switch(Key::Locks) == Switch::Automatic {
            driver.if_open().inspect(|driver| mounts.remember(&driver.profile()));
        }

        let Self { group, storage, absolute, mode, .. } = self;
        let found = (mounts.profile, mounts.sharing);
        let counts = (group.size, nodes, aggregators.count(Direction::Write));
        let platform = Platform::new(counts, found, !mode.read_only, &agreed);
        let observer = Observer::new(first.interest, || {
            let heading = watched::heading(&group, &first.driver_name, nodes, &aggregators);
            (group.comm.identity(), heading)
        });
        let (progress, given) =
            (group.comm.progress().clone(), observer.watch().map(|_| hints.clone()));
        let (queue, name) = (TaskQueue::new(progress), group.name.clone());
        let (inode, read_ahead) = (process.inode(&id), hints.number(Key::ReadAhead).unwrap_or(0));
        let store =
            Store::new((driver, inode, name), &group.comm, (platform, read_ahead), observer);
        // Where OMPIO's rules hold, the ranks may differ in their modes.
        let position = match (mode.append, first.end) {
            (false, _) => 0,
            (true, Some(end)) => end,
            (true, None) => store.submit(Request::Size).await? as i64,
        };
        // The file's own unit steers the domains, not the one that was asked for.
        if let Some((_, unit)) =
            hints.given(Key::StripingUnit).zip(first.reported.get(Key::StripingUnit))
        {
            hints.insert(Key::StripingUnit, unit.clone());
        }
        platform.add_defaults(&mut hints);
        let view = ViewState {
            tiling: Tiling::new(View::default(), true)?,
            uniform: true,
            access_hints: AccessHints::new(&hints, &platform.profile),
            hints,
        };
        let pointer_file = pointer_file.map(|name| {
            PointerFile::new(&*storage, name, first.end.unwrap_or(0), platform.has_locks())
        });
        let mut reported = first.reported;
        reported.insert(Key::CbNodes, Value::Number(platform.writers as u64));
        let collective = Collective::new(group, store, node, aggregators);
        let file = File(Arc::new(Shared {
            shared_pointer: SharedPointer::new(memory, pointer_file),
            collective,
            storage,
            path: absolute,
            driver_name: first.driver_name,
            reported,
            mode,
            concurrent,
            has_published: false.into(),
            pause: 0.into(),
            cursor: Mutex::new(Cursor::new(view, (position, 0))),
            queue,
            closed: Arc::new(AtomicBool::new(false)),
        }));
        if !mode.read_only {
            file.0.collective.cache.announce_writer().await;
        }
        file.start_cache(Routine::Open).await?;
        if file.0.collective.group.rank == 0 {
            Hints::print_if_asked(|| file.hints());
            if nodes > 1 && concurrent {
                file.serve_shared_pointer();
            }
        }
        if let Some((watch, given)) = file.watch().zip(given) {
            file.note_open(watch, start, &given, first.size);
        }
        Ok(Some(file))
    }

    fn progress(&self) -> &Arc<Progress> {
        self.group.comm.progress()
    }

    /// Ranks that are all on one node agree through its memory.
    fn handoffs_size(&self, node: &Node) -> usize {
        if node.ranks.len() == self.group.size { Group::handoffs_size(self.group.size) } else { 0 }
    }

    fn how(&self, create: bool) -> OpenMode {
        let Mode { read_only, write_only, exclusive, .. } = self.mode;
        OpenMode {
            read: !write_only,
            write: !read_only,
            create,
            exclusive: create && exclusive,
            nodes: 1,
            is_shared: !read_only && self.group.comm.neighbours().len() < self.group.size,
        }
    }

    /// Gives the hints of all ranks. Rank 0 alone reads the environment, so that all have the same.
    /// It also opens the file, unless the other nodes can do that at the same time.
    async fn agree_on_arguments(
        &self,
        own: &Hints,
        opened: &mut Option<Box<dyn Driver>>,
    ) -> Result<Option<(Hints, Option<First>)>> {
        let (group, unknown) = (&self.group, self.mode.unknown);
        let mut proposal = Proposal::new(group.rank, own.clone());
        let bits = (unknown != 0).then(|| format!("this one has {unknown:#x}"));
        proposal.breaches.add(Rule::KnownModes, bits);
        group.configure(&own.clone().over(Hints::from_variable()));
        let decide = |((modes, Count(machines)), proposal): ((Alike<String>, _), _)| async move {
            let Proposal { hints, breaches, .. } = proposal;
            let environment = || Hints::from_environment_for(&self.name, self.absolute.as_ref());
            let hints = hints.over(self.progress().run(environment).await);
            hints.warn();
            if (self.declines)(&self.name, &hints) {
                return Ok(None);
            }
            breaches.judge(hints.flag(Key::Strict), &group.name)?;
            group.configure(&hints);
            group.tolerate_as_ompio(
                Rule::SameMode,
                modes.check(|it| format!("the access mode {it}")),
            )?;
            let node = Node::new(group, hints.number(Key::RanksPerNode));
            let per_node = hints.number(Key::RanksPerNode).map_or(group.size, |it| it as usize);
            let nodes = machines.max(group.size.div_ceil(per_node));
            let first = match self.mode.create || node.ranks.len() == group.size {
                true => Some(self.open_first(&hints, nodes, opened).await?),
                false => None,
            };
            Ok(Some((hints, first)))
        };
        let leads = Count(usize::from(group.comm.neighbours()[0] == group.rank));
        let mine = ((Alike::new(group.rank, self.mode.to_string()), leads), proposal);
        group.agree_async(Routine::Open, Ok(mine), decide).await
    }

    /// Another rank keeps what it has opened if that is rank 0's file. If it is not, or if the open
    /// has failed, that rank tries again in [`Opening::join`].
    async fn open_all_at_once(
        &self,
        (agreed, hints): (&Hints, &Hints),
        opened: &mut Option<Box<dyn Driver>>,
    ) -> Result<First> {
        let mut found = None;
        if self.group.rank > 0 && !hints.flag(Key::NoIndependent) {
            let open = || self.storage.try_join(&self.name, self.how(false), hints);
            found = self.progress().run(open).await;
        }
        let open = self.open_first(agreed, 1, opened);
        let first =
            self.group.broadcast(Routine::Open, Ok(()), |()| open, |it, _| it.clone()).await?;
        if let Some(driver) = found.filter(|driver| first.id.may_be(&driver.id())) {
            *opened = Some(driver);
        }
        Ok(first)
    }

    /// Rank 0's open, which creates the file.
    async fn open_first(
        &self,
        hints: &Hints,
        nodes: usize,
        opened: &mut Option<Box<dyn Driver>>,
    ) -> Result<First> {
        let interest = Interest::from_environment(|| self.group.comm.identity());
        let open = || {
            let how = OpenMode { nodes, ..self.how(self.mode.create) };
            let driver = self.storage.open(&self.name, how, hints)?;
            let mut reported = hints.within(Scope::Open);
            driver.report(&mut reported);
            note_unmet_lock_hints(&mut reported, driver.profile().locks_ahead);
            let end = || driver.refresh_at_open().and_then(|()| driver.size());
            let first = First {
                id: driver.id(),
                name: self.group.name.clone(),
                size: interest.as_ref().and_then(|_| driver.size().ok()),
                interest,
                striping: driver.profile().striping,
                driver_name: driver.name().into(),
                reported,
                end: self.mode.append.then(end).transpose()?.map(|size| size as i64),
            };
            *opened = Some(driver);
            Ok(first)
        };
        self.progress().run(open).await
    }

    fn candidates(&self, node: &Node, first: &First, hints: &Hints) -> Candidates {
        Candidates::new(
            &node.ranks,
            &self.group.comm.host(),
            self.group.size,
            hints,
            first.striping,
        )
    }

    /// Opens the file that rank 0 has opened. If the program has promised to make no independent
    /// access, a rank that neither leads its node nor may aggregate puts that off.
    async fn join(
        &self,
        opened: Option<Box<dyn Driver>>,
        first: &First,
        node: &Node,
        hints: &Hints,
    ) -> Result<(Deferred, FileId)> {
        let (group, may_defer) = (&self.group, hints.flag(Key::NoIndependent));
        if may_defer && group.rank != node.leader() {
            let (_, message) = group.receive(Some(node.leader()), Topic::Node).await;
            if let Some(original) = wire::decode::<Option<Original>>(&message)?
                && !self.candidates(node, first, hints).has(group.rank)
            {
                let id = original.id;
                return Ok((self.deferred(original, hints.clone()), id));
            }
        }
        let (original, how) =
            (Original { id: first.id, paths: Vec::new() }, self.how(self.mode.create));
        let open = || self.storage.join(&self.name, how, hints, &original);
        let driver = match opened {
            Some(driver) => Ok(driver),
            None => self.progress().run(open).await,
        };
        if may_defer && group.rank == node.leader() {
            let paths = |link| vec![self.absolute.clone().into(), link];
            let original =
                |it: &dyn Driver| Some(Original { id: it.id(), paths: paths(it.link()?) });
            node.tell(group, &wire::encode(&driver.as_deref().ok().and_then(original)));
        }
        let driver = driver?;
        let id = driver.id();
        Ok((Deferred::open(driver), id))
    }

    fn deferred(&self, original: Original, hints: Hints) -> Deferred {
        let (storage, name, how) = (Arc::clone(&self.storage), self.name.clone(), self.how(false));
        Deferred::later(Box::new(move || match storage.join(&name, how, &hints, &original)? {
            driver if original.id.may_be(&driver.id()) => Ok(driver),
            _ => Err(io::Error::new(io::ErrorKind::NotFound, "the name now leads to another file")),
        }))
    }

    /// Sets up the nodes and the aggregators, and gives the ranks of the first node the memory for
    /// the shared file pointer, unless one of them cannot reach it.
    async fn set_up(
        &self,
        driver: &Result<(Deferred, FileId)>,
        first: &First,
        node: &Node,
        hints: &Hints,
    ) -> Result<Option<(Setup, Option<Segment>)>> {
        let group = &self.group;
        let memory = node.share(group, SharedPointer::SIZE + self.handoffs_size(node)).await.ok();
        let driver = driver.as_ref().map(|(driver, _)| driver).map_err(Error::clone);
        let mounts =
            |it| Mounts::of(it, (group.rank, &group.name), (&first.id, &first.name), hints);
        let candidates = (group.rank == node.leader()).then(|| self.candidates(node, first, hints));
        let report = driver.clone().map(|driver| Report {
            mounts: driver.if_open().map(mounts),
            nodes: candidates.into_iter().collect(),
            shares_memory: memory.is_some(),
            concurrent: group.comm.is_concurrent(),
        });
        let decide = |report: Report| async {
            let Some(memory) = memory.as_ref().filter(|_| report.shares_memory) else {
                return Ok(None);
            };
            SharedPointer::initialise(memory, first.end.unwrap_or(0));
            self.decide(report, driver?, hints).await.map(Some)
        };
        let setup = group.agree_async(Routine::Open, report, decide).await?;
        Ok(setup.map(|setup| (setup, memory.filter(|_| node.leader() == 0))))
    }

    /// Rank 0's part in that.
    async fn decide(&self, report: Report, driver: &Deferred, hints: &Hints) -> Result<Setup> {
        let (concurrent, nodes) = (report.concurrent, report.nodes.len());
        let (mut mounts, mut probe) = (report.mounts.expect("rank 0 has opened the file"), None);
        if nodes > 1 && concurrent {
            self.progress().start()?;
        }
        if mounts.are_in_doubt(nodes, !self.mode.read_only) {
            let kind = if self.mode.read_only { Lock::Shared } else { Lock::Exclusive };
            match self.progress().begin_on_worker(Probe::take(driver, kind)).await? {
                Ok(taken) => probe = Some(taken),
                Err(known) => mounts.settle(known),
            }
        } else if nodes == 1 && mounts.sharing == Sharing::Client && self.group.comm.has_all_nodes()
        {
            // No rank of the job is on another node, where it could open the file by itself.
            mounts.settle(LockScope::Global);
        }
        self.check_same_file(&mounts)?;
        Ok(Setup {
            nodes,
            aggregators: Aggregators::choose(&report.nodes, hints, mounts.profile.striping),
            mounts,
            probe,
            concurrent,
            pointer_file: (nodes > 1 && !concurrent)
                .then(|| PointerFile::name_beside(&self.absolute)),
        })
    }

    async fn look_for(
        &self,
        probe: Probe,
        driver: &Deferred,
        mut mounts: Mounts,
    ) -> Result<Mounts> {
        let seen = match driver.if_open().filter(|_| self.group.rank > 0) {
            Some(_) => self.progress().begin_on_worker(probe.look(driver)).await,
            None => Ok(LockScope::Global),
        };
        let decide = |seen| async move {
            self.progress().begin_on_worker(probe.release(driver)).await?;
            // NFS may hide a shared lock from another client's question, so missing one shows nothing.
            if seen == LockScope::Global || !self.mode.read_only {
                mounts.settle(seen);
            }
            self.check_same_file(&mounts).map(|()| mounts)
        };
        self.group.agree_async(Routine::Open, seen, decide).await
    }

    fn check_same_file(
        &self,
        Mounts { sharing, stranger: (rank, name), .. }: &Mounts,
    ) -> Result<()> {
        if *sharing != Sharing::Nothing {
            return Ok(());
        }
        let own = &self.group.name;
        let what =
            format!("rank 0 has {own:?} and rank {rank} has {name:?}, which is another file");
        self.group.tolerate(Rule::SameFile, what)
    }
}

fn note_unmet_lock_hints(hints: &mut Hints, locks_ahead: bool) {
    if hints.number(Key::LockMode) == Some(1) {
        hints.note_unmet(Key::LockMode, "a group lock would hold up every other user of the file");
    } else if !locks_ahead
        && (hints.lock_ahead() == Switch::Enable || hints.flag(Key::LockAheadRead))
    {
        for key in [Key::LockAheadWrite, Key::LockAheadRead, Key::LockMode] {
            hints.note_unmet(key, "this storage has no lock-ahead");
        }
    }
}
