//! The collective calls that move no data: views, hints, size, atomicity and sync.

use std::sync::Arc;

use mpio_base::{Class, Result, ensure};
use mpio_layout::MAX_BYTES;
use mpio_record::Action;

use super::{File, Operation, ViewState};
use crate::{
    access::{Datarep, Tiling, View},
    collective::{Collective, Pointer},
    driver::{Cache, Direction, Lock},
    group::{Alike, All, Common, Proposal, Routine, Rule, Same},
    hints::{Hints, Scope},
    plan::AccessHints,
    store::{Request, Store},
};

/// The name of a registered representation, which must be the same on all ranks, and then the name
/// of any representation and the extent of the etype, which should be.
type Sameness = (Same, (Alike<String>, Alike<i64>));

/// With those go where all views start if they have no holes, and the hints.
type Views = ((Sameness, Common<(i64, u64)>), Proposal);

fn sameness(rank: usize, tiling: &Tiling) -> Sameness {
    let datarep = &tiling.view.datarep;
    let registered = match datarep {
        Datarep::Registered { .. } => format!("the data representation {datarep:?}"),
        _ => "a predefined data representation".into(),
    };
    (
        Same(registered),
        (Alike::new(rank, datarep.name().into()), Alike::new(rank, tiling.etype_extent)),
    )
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
            let is_current = tiling.view.displacement.is_none();
            ensure!(
                mode.sequential || !is_current,
                Arg,
                "MPI_DISPLACEMENT_CURRENT needs MPI_MODE_SEQUENTIAL"
            );
            ensure!(
                is_current || !mode.sequential,
                Arg,
                "MPI_MODE_SEQUENTIAL needs MPI_DISPLACEMENT_CURRENT"
            );
            Ok(tiling)
        });
        let given = self.watch().map(|_| hints.clone()).unwrap_or_default();
        self.collective(Routine::SetView, checked, async move |mut tiling| {
            file.drained().await;
            let (old, pointer) = (file.view_state(), &file.0.shared_pointer);
            let group = &file.0.collective.group;
            let (same, mut proposal) =
                (sameness(group.rank, &tiling), Proposal::new(group.rank, hints.clone()));
            let backwards =
                tiling.negative_extent().map(|it| format!("that of rank {} is {it}", group.rank));
            proposal.breaches.add(Rule::ForwardFiletype, backwards);
            let start = Common(tiling.contiguous_from().map(|start| (start, tiling.etype_size)));
            let view = ((same, start), proposal);
            let mine = Ok((view, All(!pointer.has_moved())));
            let decide = |(views, All(is_still)): (Views, All)| {
                let (((_, alike), Common(start)), mut all) = views;
                all.breaches.add(Rule::SameDatarep, alike.0.difference(|name| format!("{name:?}")));
                all.breaches.add(Rule::SameEtypeExtent, alike.1.difference(i64::to_string));
                let hints = group.judge(all)?;
                let current = if mode.sequential {
                    old.tiling.byte_offset(pointer.claim(0, !is_still)?)?
                } else {
                    0
                };
                hints.warn();
                pointer.set(0);
                Ok((current, start.is_some(), hints))
            };
            let (current, uniform, agreed) = group.agree(Routine::SetView, mine, decide).await?;
            pointer.follow(0);
            tiling.view.displacement.get_or_insert(current);
            let mut new = file.with_hints(&hints, agreed);
            new.access_hints.registered_datarep =
                matches!(tiling.view.datarep, Datarep::Registered { .. });
            let written = file.apply(Routine::SetView, ViewState { tiling, uniform, ..new }).await;
            file.0.cursor.lock().position = 0;
            written
        })
        .watched(move |file, watch, has_failed| file.view_action(watch, &given, has_failed))
    }

    /// Collective. Hints that are not given keep their values.
    pub fn set_hints(&self, hints: Hints) -> Operation<()> {
        let file = self.clone();
        let given = self.watch().map(|_| hints.clone()).unwrap_or_default();
        self.collective(Routine::SetInfo, Ok(hints), async move |own| {
            file.drained().await;
            let group = &file.0.collective.group;
            let decide = |all| group.judge(all).inspect(Hints::warn);
            let mine = Ok(Proposal::new(group.rank, own.clone()));
            let agreed = group.agree(Routine::SetInfo, mine, decide).await?;
            file.apply(Routine::SetInfo, file.with_hints(&own, agreed)).await
        })
        .watched(move |file, _, _| file.info_action(&given))
    }

    /// The state after a call that gives this rank's `own` hints and those of all.
    fn with_hints(&self, own: &Hints, agreed: Hints) -> ViewState {
        let mut new = ViewState::clone(&self.view_state());
        if agreed != Hints::default() {
            let given = own.within(Scope::Rank).over(agreed).after_open(&self.hints(), &new.hints);
            let (old, profile) = (new.access_hints, &self.0.collective.store.platform.profile);
            new.hints = given.over(new.hints);
            new.access_hints = AccessHints::new(&new.hints, profile);
            new.access_hints.atomic = old.atomic;
            new.access_hints.registered_datarep = old.registered_datarep;
        }
        new
    }

    /// Collective. What is held goes out first if less, or more, is to be held from now on.
    async fn apply(&self, routine: Routine, new: ViewState) -> Result<()> {
        let (held, mut written) = (self.view_state().access_hints.write_behind(), Ok(()));
        if held > 0 && held != new.access_hints.write_behind() {
            written = self.write_out_held(routine).await;
            // If the ranks cannot write together, each writes what it holds by itself.
            Box::pin(self.0.behind.write_out()).await;
        }
        self.0.collective.group.configure(&new.hints);
        self.0.cursor.lock().view = Arc::new(new);
        written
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
            file.apply(Routine::SetAtomicity, new).await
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
                outcome => outcome?,
            }
            ensure!((0..=MAX_BYTES).contains(&size), Arg, "the size {size} is not from 0 to 2^62");
            Ok(())
        });
        self.collective(routine, checked, async move |()| {
            let collective @ Collective { group, store, .. } = &file.0.collective;
            file.drained().await;
            file.write_out_held(routine).await?;
            let resize = || async {
                match routine {
                    Routine::SetSize => store.order(Request::Resize(size as u64)).await,
                    _ if size == 0 => Ok(()),
                    _ => store.order(Request::Allocate(size as u64)).await,
                }
            };
            let mine = collective.flush().await.map(|_| Same(format!("the size {size}")));
            group.agree_async(routine, mine, |_| resize()).await?;
            if !store.platform.shares_file() {
                group
                    .confirm(routine, if group.rank > 0 { resize().await } else { Ok(()) })
                    .await?;
            }
            collective.expire().await;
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
            group.confirm(Routine::Sync, file.0.behind.failure().and(synced)).await
        })
        .watched_as(Action::Sync)
    }
}
