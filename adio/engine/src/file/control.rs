//! The collective calls that move no data: views, hints, size, atomicity and sync.

use std::sync::Arc;

use mpio_base::{Result, ensure};
use mpio_layout::MAX_BYTES;
use mpio_record::Action;

use super::{File, Operation, Settings};
use crate::{
    access::{Datarep, Tiling, View},
    collective::{Collective, Pointer},
    driver::Direction,
    group::{Alike, All, Common, Least, Proposal, Routine, Rule, Same},
    hints::{Hints, Scope},
    plan::Tuning,
    store::Store,
};

/// The name of a registered representation, which must be the same on all ranks, and then the name
/// of any representation and the extent of the etype, which should be.
type Sameness = (Same, (Alike<String>, Alike<i64>));

/// With those go where all views start if they have no holes, their finest blocks, and the hints.
type Views = ((Sameness, Common<(i64, u64)>), (Option<Least>, Proposal));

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
            let (old, pointer) = (file.settings(), &file.0.shared_pointer);
            let group = &file.0.collective.group;
            let (same, mut proposal) =
                (sameness(group.rank, &tiling), Proposal::new(group.rank, hints.clone()));
            let backwards =
                tiling.negative_extent().map(|it| format!("that of rank {} is {it}", group.rank));
            proposal.breaches.add(Rule::ForwardFiletype, backwards);
            let start = Common(tiling.contiguous_from().map(|start| (start, tiling.etype_size)));
            let view = ((same, start), (tiling.mean_block().map(Least), proposal));
            let mine = Ok((view, All(!pointer.has_moved())));
            let (file, old) = (&file, &old);
            let decide = |(views, All(is_still)): (Views, All)| async move {
                let (((_, alike), Common(start)), (finest, mut all)) = views;
                all.breaches.add(Rule::SameDatarep, alike.0.difference(|name| format!("{name:?}")));
                all.breaches.add(Rule::SameEtypeExtent, alike.1.difference(i64::to_string));
                let hints = group.judge(all)?;
                let finest = finest.map(|Least(block)| block);
                let current = if mode.sequential {
                    old.tiling.byte_offset(pointer.claim(0, !is_still)?)?
                } else {
                    0
                };
                file.prepare_settings(&hints, finest).await?;
                pointer.set(0);
                Ok((current, start.is_some(), finest, hints))
            };
            let (current, uniform, finest, agreed) =
                group.agree_async(Routine::SetView, mine, decide).await?;
            pointer.follow(0);
            tiling.view.displacement.get_or_insert(current);
            let (hints, mut tuning) = file.tuned(&hints, agreed, finest);
            tuning.registered_datarep = matches!(tiling.view.datarep, Datarep::Registered { .. });
            let written = file.retune(Routine::SetView, &tuning).await;
            file.apply(Settings { tiling, uniform, finest_block: finest, hints, tuning });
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
            let (file, old) = (&file, file.settings());
            let finest = old.finest_block;
            let group = &file.0.collective.group;
            let decide = |all| async move {
                let hints = group.judge(all)?;
                file.prepare_settings(&hints, finest).await.map(|()| hints)
            };
            let mine = Ok(Proposal::new(group.rank, own.clone()));
            let agreed = group.agree_async(Routine::SetInfo, mine, decide).await?;
            let (hints, tuning) = file.tuned(&own, agreed, finest);
            let written = file.retune(Routine::SetInfo, &tuning).await;
            file.apply(Settings { hints, tuning, ..Settings::clone(&old) });
            written
        })
        .watched(move |file, _, _| file.info_action(&given))
    }

    /// Rank 0's part in a change of hints or views.
    async fn prepare_settings(&self, agreed: &Hints, finest_block: Option<u64>) -> Result<()> {
        agreed.warn();
        self.adjust_lease(|| self.tuned(agreed, agreed.clone(), finest_block).1.sieving_views).await
    }

    /// Writes take no locks unless some view sieves, and then need the lease. A rank on its own has
    /// no collective writes to keep the lease for.
    async fn adjust_lease(&self, has_sieving_views: impl FnOnce() -> bool) -> Result<()> {
        let store = &self.0.collective.store;
        if self.0.mode.read_only || !store.setting.may_modify {
            return Ok(());
        }
        match has_sieving_views() {
            true if store.setting.ranks > 1 => Ok(()),
            sieves => store.set_lease(!sieves).await,
        }
    }

    /// The hints and the tuning after a call that gives this rank's `own` hints and those of all.
    fn tuned(&self, own: &Hints, agreed: Hints, finest_block: Option<u64>) -> (Hints, Tuning) {
        let (old, setting) = (self.settings(), &self.0.collective.store.setting);
        let (mut hints, mut tuning) = (old.hints.clone(), old.tuning);
        if agreed != Hints::default() {
            hints =
                own.within(Scope::Rank).over(agreed).after_open(&self.hints(), &hints).over(hints);
            tuning = Tuning::new(&hints, &setting.profile);
            tuning.atomic = old.tuning.atomic;
            tuning.registered_datarep = old.tuning.registered_datarep;
        }
        (hints, tuning.for_views(setting, finest_block))
    }

    /// Collective. Writes out what is held if that would be done differently from now on.
    async fn retune(&self, routine: Routine, new: &Tuning) -> Result<()> {
        let key = |tuning: &Tuning| (tuning.write_behind(), tuning.sieving_views);
        let old = self.settings().tuning;
        if old.write_behind() == 0 || key(&old) == key(new) {
            return Ok(());
        }
        let Collective { group, store, .. } = &self.0.collective;
        let written = self.write_out_held(routine).await;
        if written.is_err() {
            let behind = Arc::clone(&self.0.behind);
            store.run(move |_| behind.make_way(Direction::Write, &(0..u64::MAX), true)).await;
        }
        // Writing out has set the lease as the old tuning needed it.
        let adjust = |()| self.adjust_lease(|| new.sieving_views);
        written.and(group.agree_async(routine, Ok(()), adjust).await)
    }

    fn apply(&self, settings: Settings) {
        self.0.collective.group.configure(&settings.hints);
        self.0.cursor.lock().settings = Arc::new(settings);
    }

    /// Collective.
    pub fn set_atomic(&self, atomic: bool) -> Operation<()> {
        let file = self.clone();
        self.collective(Routine::SetAtomicity, Ok(()), async move |()| {
            let Collective { group, store, .. } = &file.0.collective;
            file.drained().await;
            file.write_out_held(Routine::SetAtomicity).await?;
            let decide = |_| {
                let is_possible = store.setting.has_locks() || file.0.mode.read_only;
                ensure!(
                    !atomic || is_possible,
                    UnsupportedOperation,
                    "the file system has no locks that hold across nodes; if it has, say so with the hint mpio_locks"
                );
                Ok(())
            };
            group.agree(Routine::SetAtomicity, Ok(Same(format!("atomicity {atomic}"))), decide).await?;
            let mut settings = Settings::clone(&file.settings());
            settings.tuning.atomic = atomic;
            file.apply(settings);
            Ok(())
        }).watched_as(Action::SetAtomicity(atomic))
    }

    /// Collective.
    pub fn set_size(&self, size: i64) -> Operation<()> {
        self.resize(Routine::SetSize, size, Store::set_size)
            .watched_as(Action::SetSize(size as u64))
    }

    /// Collective.
    pub fn preallocate(&self, size: i64) -> Operation<()> {
        self.resize(Routine::Preallocate, size, Store::preallocate)
            .watched_as(Action::Preallocate(size as u64))
    }

    fn resize(
        &self,
        routine: Routine,
        size: i64,
        resize: fn(&Store, u64) -> Result<()>,
    ) -> Operation<()> {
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
            let Collective { group, store, .. } = &file.0.collective;
            file.drained().await;
            file.write_out_held(routine).await?;
            let decide = |_| store.run(move |store| resize(store, size as u64));
            group.agree_async(routine, Ok(Same(format!("the size {size}"))), decide).await?;
            store.run(Store::refresh).await.map_err(|error| group.blame(routine, error))
        })
    }

    /// Collective. When it returns, the writes of all ranks are on the device.
    pub fn sync(&self) -> Operation<()> {
        let file = self.clone();
        self.collective(Routine::Sync, Ok(()), async move |()| {
            let Collective { group, store, .. } = &file.0.collective;
            file.drained().await;
            file.write_out_held(Routine::Sync).await?;
            let synced = store.run(Store::sync).await;
            group.confirm(Routine::Sync, file.0.behind.failure().and(synced)).await
        })
        .watched_as(Action::Sync)
    }
}
