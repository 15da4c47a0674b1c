//! The collective calls that move no data: views, hints, size, atomicity and sync.

use bincode::{Decode, Encode};
use mpio_base::{Class, Error, Result, ensure};
use mpio_layout::MAX_BYTES;
use mpio_record::Action;

use super::{Cursor, File, Operation, ViewState};
use crate::{
    access::{Datarep, Tiling, View},
    collective::{Collective, Pointer},
    driver::{Cache, Direction, Lock},
    group::{Alike, Common, Group, Merge, Proposal, Routine, Rule, Same},
    hints::{Hints, Key, Scope},
    plan::AccessHints,
    store::{Request, Store},
};

/// What a rank and all below it say of their new views.
#[derive(Encode, Decode)]
struct Views {
    /// The name of a registered representation, which must be the same on all ranks.
    registered: Alike<Option<String>>,
    /// Which predefined one it is otherwise, and the extent of the etype. Those should be the same.
    predefined: Alike<u8>,
    etype_extent: Alike<i64>,
    /// Where all views start and the size of their etype, if they have no holes.
    start: Common<(i64, u64)>,
    proposal: Proposal,
    /// Whether some rank has left its hints out, because they are all in effect.
    has_left_out: bool,
    /// Whether no rank has moved the shared pointer.
    is_still: bool,
}

impl Merge for Views {
    fn merge(&mut self, next: Self) -> Result<(), String> {
        self.is_still &= next.is_still;
        self.has_left_out |= next.has_left_out;
        self.registered.merge(next.registered)?;
        self.predefined.merge(next.predefined)?;
        self.etype_extent.merge(next.etype_extent)?;
        self.start.merge(next.start).and(self.proposal.merge(next.proposal))
    }
}

impl Views {
    fn of(rank: usize, tiling: &Tiling, hints: Option<Hints>, is_still: bool) -> Self {
        let (has_left_out, hints) = (hints.is_none(), hints.unwrap_or_default());
        let (datarep, mut proposal) = (&tiling.view.datarep, Proposal::new(rank, hints));
        let backwards = tiling.negative_extent().map(|it| format!("that of rank {rank} is {it}"));
        proposal.breaches.add(Rule::ForwardFiletype, backwards);
        let predefined = Datarep::PREDEFINED.iter().position(|it| it.name() == datarep.name());
        Self {
            registered: Alike::new(rank, predefined.is_none().then(|| datarep.name().into())),
            predefined: Alike::new(rank, predefined.unwrap_or(0) as u8),
            etype_extent: Alike::new(rank, tiling.etype_extent),
            start: Common(tiling.contiguous_from().map(|start| (start, tiling.etype_size))),
            proposal,
            has_left_out,
            is_still,
        }
    }

    /// Rank 0's verdict. It gives the hints of all ranks.
    fn judge(mut self, group: &Group) -> Result<Hints> {
        let show = |name: &Option<String>| match name {
            Some(name) => format!("the data representation {name:?}"),
            None => "a predefined data representation".into(),
        };
        self.registered.check(show)?;
        let name = |index: &u8| format!("{:?}", Datarep::PREDEFINED[usize::from(*index)]);
        let breaches = &mut self.proposal.breaches;
        breaches.add(Rule::SameDatarep, self.predefined.difference(name));
        breaches.add(Rule::SameEtypeExtent, self.etype_extent.difference(i64::to_string));
        group.judge(self.proposal).inspect(Hints::warn)
    }
}

/// Whether a lock of one rank excludes the others. A mount may turn out to have no locks at all.
async fn has_locks(store: &Store) -> Result<bool> {
    let platform = &store.platform;
    if platform.ranks == 1 || platform.profile.cache == Cache::Local || !platform.has_locks() {
        return Ok(platform.has_locks());
    }
    match store.submit(Request::FindHolder(0..1, Lock::Exclusive, &mut None)).await {
        Err(error) if error.class == Class::UnsupportedOperation => Ok(false),
        found => found.map(|_| true),
    }
}

impl File {
    /// Collective. Both file pointers return to zero.
    pub fn set_view(&self, view: View, hints: Hints) -> Operation<()> {
        let (file, mode) = (self.clone(), self.0.mode);
        let checked = Tiling::new(view, !mode.read_only).and_then(|tiling| {
            let group = &self.0.collective.group;
            group.tolerate_as_ompio(Rule::DisplacementInFile, tiling.check_displacement())?;
            group.tolerate_as_ompio(Rule::WholeEtypesInFiletype, tiling.check_filetype())?;
            let is_current = tiling.view.displacement.is_none();
            ensure!(
                mode.sequential || !is_current,
                Arg,
                "MPI_DISPLACEMENT_CURRENT needs MPI_MODE_SEQUENTIAL"
            );
            if mode.sequential && !is_current {
                let refusal =
                    Error::new(Class::Arg, "MPI_MODE_SEQUENTIAL needs MPI_DISPLACEMENT_CURRENT");
                group.tolerate_as_ompio(Rule::SequentialAccess, Err(refusal))?;
            }
            Ok(tiling)
        });
        let given = self.watch().map(|_| hints.clone()).unwrap_or_default();
        self.collective(Routine::SetView, checked, async move |mut tiling| {
            file.drained().await;
            file.0.collective.cache.before_telling().await;
            let (group, pointer) = (&file.0.collective.group, &file.0.shared_pointer);
            // HDF5 passes all that MPI_File_get_info has told it back with every view.
            let mut new = (!file.has_hints(&hints)).then(|| hints.clone());
            let decide = |views: Views| {
                // New hints of one rank are judged against those that another has repeated.
                if views.has_left_out && views.proposal.hints != Hints::default() {
                    return Ok(None);
                }
                let (is_uniform, has_moved) = (views.start.0.is_some(), !views.is_still);
                let hints = views.judge(group)?;
                let current = match mode.sequential {
                    true => file.view_state().tiling.byte_offset(pointer.claim(0, has_moved)?)?,
                    false => 0,
                };
                pointer.set(0);
                Ok(Some((current, is_uniform, hints)))
            };
            let (current, uniform, agreed) = loop {
                let mine = Ok(Views::of(group.rank, &tiling, new, !pointer.has_moved()));
                match group.agree(Routine::SetView, mine, decide).await? {
                    Some(verdict) => break verdict,
                    None => new = Some(hints.clone()),
                }
            };
            pointer.follow(0);
            tiling.view.displacement.get_or_insert(current);
            let (hints, access_hints) = file.with_hints(&hints, agreed);
            let new = ViewState { tiling, uniform, hints, access_hints };
            file.change(Routine::SetView, new, Some(0)).await
        })
        .watched(move |file, watch, has_failed| file.view_action(watch, &given, has_failed))
    }

    /// Collective. Hints that are not given keep their values.
    pub fn set_hints(&self, hints: Hints) -> Operation<()> {
        let file = self.clone();
        let given = self.watch().map(|_| hints.clone()).unwrap_or_default();
        self.collective(Routine::SetInfo, Ok(hints), async move |own| {
            file.drained().await;
            file.0.collective.cache.before_telling().await;
            let group = &file.0.collective.group;
            let decide = |all| group.judge(all).inspect(Hints::warn);
            let mine = Ok(Proposal::new(group.rank, own.clone()));
            let agreed = group.agree(Routine::SetInfo, mine, decide).await?;
            let (hints, access_hints) = file.with_hints(&own, agreed);
            let new = ViewState { hints, access_hints, ..ViewState::clone(&file.view_state()) };
            file.change(Routine::SetInfo, new, None).await
        })
        .watched(move |file, _, _| file.info_action(&given))
    }

    /// The hints after a call that gives this rank's `own` hints and those of all.
    fn with_hints(&self, own: &Hints, agreed: Hints) -> (Hints, AccessHints) {
        let old = self.view_state();
        if agreed == Hints::default() {
            return (old.hints.clone(), old.access_hints);
        }
        let given = own.within(Scope::Rank).over(agreed).after_open(&self.hints(), &old.hints);
        let hints = given.over(old.hints.clone());
        let mut access_hints = AccessHints::new(&hints, &self.0.collective.store.platform.profile);
        access_hints.atomic = old.access_hints.atomic;
        (hints, access_hints)
    }

    /// Collective. What is held goes out if less, or more, is to be held from now on.
    async fn change(&self, routine: Routine, new: ViewState, position: Option<i64>) -> Result<()> {
        let held = |view: &ViewState| view.hints.number(Key::WriteBehind);
        let old = self.view_state();
        let has_new_hints = old.hints != new.hints;
        if has_new_hints {
            self.0.collective.group.configure(&new.hints);
        }
        if !has_new_hints || held(&old) == held(&new) {
            self.apply(new, position);
            return Ok(());
        }
        let written = Box::pin(self.write_out_held(routine)).await;
        self.apply(new, position);
        written.and(Box::pin(self.start_cache(routine)).await)
    }

    fn apply(&self, new: ViewState, position: Option<i64>) {
        let mut cursor = self.0.cursor.lock();
        *cursor = Cursor::new(new, position.map_or((cursor.position, cursor.excess), |it| (it, 0)));
    }

    /// Collective.
    pub fn set_atomic(&self, atomic: bool) -> Operation<()> {
        let file = self.clone();
        self.collective(Routine::SetAtomicity, Ok(()), async move |()| {
            let Collective { group, store, .. } = &file.0.collective;
            file.drained().await;
            file.write_out_held(Routine::SetAtomicity).await?;
            let decide = |_| async {
                ensure!(
                    !atomic || file.0.mode.read_only || has_locks(store).await?,
                    UnsupportedOperation,
                    "the file system has no locks that hold across nodes; if it has, say so with the hint mpio_locks"
                );
                Ok(())
            };
            let yielded = if atomic { store.order(Request::Yield).await } else { Ok(()) };
            let mine = yielded.map(|()| Same(format!("atomicity {atomic}")));
            group.agree_async(Routine::SetAtomicity, mine, decide).await?;
            let mut new = ViewState::clone(&file.view_state());
            new.access_hints.atomic = atomic;
            file.apply(new, None);
            Ok(())
        })
        .watched_as(Action::SetAtomicity(atomic))
    }

    /// Collective.
    pub fn set_size(&self, size: i64) -> Operation<()> {
        self.resize(Routine::SetSize, size).watched_as(Action::SetSize(size as u64))
    }

    /// Collective.
    pub fn preallocate(&self, size: i64) -> Operation<()> {
        self.resize(Routine::Preallocate, size).watched_as(Action::Preallocate(size as u64))
    }

    fn resize(&self, routine: Routine, size: i64) -> Operation<()> {
        let (file, mode) = (self.clone(), self.0.mode);
        let checked = mode.allows(Direction::Write).and_then(|()| {
            match mode.allows_seeking() {
                Err(error) if routine == Routine::Preallocate => {
                    self.0.collective.group.tolerate(Rule::SequentialSize, error.message)?;
                }
                _ => self.check_seeking()?,
            }
            ensure!((0..=MAX_BYTES).contains(&size), Arg, "the size {size} is not from 0 to 2^62");
            Ok(())
        });
        self.collective(routine, checked, async move |()| {
            let collective @ Collective { group, store, .. } = &file.0.collective;
            file.drained().await;
            collective.cache.clear_others().await;
            file.write_out_held(routine).await?;
            let resize = || async {
                match routine {
                    Routine::SetSize => store.order(Request::Resize(size as u64)).await,
                    _ if size == 0 => Ok(()),
                    _ => store.order(Request::Allocate(size as u64)).await,
                }
            };
            let mine = collective.flush().await.map(|_| Same(format!("the size {size}")));
            let agreed = group.agree_async(routine, mine, |_| resize()).await;
            collective.expire().await;
            agreed?;
            if !store.platform.shares_file() {
                group
                    .confirm(routine, if group.rank > 0 { resize().await } else { Ok(()) })
                    .await?;
            }
            store.order(Request::Evict).await.map_err(|error| group.blame(routine, error))
        })
    }

    /// Collective. When it returns, the writes of all ranks are on the device.
    pub fn sync(&self) -> Operation<()> {
        let file = self.clone();
        self.collective(Routine::Sync, Ok(()), async move |()| {
            let Collective { group, store, .. } = &file.0.collective;
            file.drained().await;
            file.write_out_held(Routine::Sync).await?;
            let synced = store.order(Request::Sync).await;
            group.confirm(Routine::Sync, file.0.collective.cache.failure().and(synced)).await
        })
        .watched_as(Action::Sync)
    }
}
