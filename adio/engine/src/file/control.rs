//! The collective calls that move no data: views, hints, size, atomicity and sync.

use std::sync::Arc;

use bincode::{Decode, Encode};
use mpio_layout::MAX_BYTES;

use super::{File, Operation, Settings};
use crate::{
    Direction, View,
    collective::Collective,
    driver::Driver,
    hints::{Hints, Scope},
    plan::Tuning,
    team::{Call, Merge, Same},
    view::Tiling,
};
use mpio_base::{Result, ensure};

/// Where a view without holes starts, if all ranks have the same such view.
#[derive(Encode, Decode)]
struct CommonStart(Option<(i64, u64)>);

impl Merge for CommonStart {
    fn merge(&mut self, next: Self) -> Result<(), String> {
        self.0 = self.0.filter(|_| self.0 == next.0);
        Ok(())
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
        self.collective(Call::SetView, checked, async move |mut tiling| {
            let (old, pointer) = (file.settings(), &file.0.shared_pointer);
            let same = Same(format!(
                "{:?} and an etype of extent {}",
                tiling.view.datarep, tiling.etype_extent
            ));
            let start =
                CommonStart(tiling.contiguous_from().map(|start| (start, tiling.etype_size)));
            let decide = |(_, (CommonStart(start), hints)): (Same, (CommonStart, Hints))| {
                hints.warn();
                let current =
                    if mode.sequential { old.tiling.byte_offset(pointer.advance(0))? } else { 0 };
                pointer.set(0);
                Ok((current, start.is_some(), hints))
            };
            let mine = Ok((same, (start, hints.clone())));
            let (current, uniform, agreed) =
                file.0.collective.team.agree(Call::SetView, mine, decide).await?;
            tiling.view.displacement.get_or_insert(current);
            file.apply(Settings { tiling, uniform, ..file.with_hints(&hints, agreed) });
            file.0.cursor.lock().position = 0;
            Ok(())
        })
    }

    /// Collective. Hints that are not given keep their values.
    pub fn set_hints(&self, hints: Hints) -> Operation<()> {
        let file = self.clone();
        self.collective(Call::SetInfo, Ok(hints), async move |hints| {
            let warn = |hints: Hints| {
                hints.warn();
                Ok(hints)
            };
            let agreed =
                file.0.collective.team.agree(Call::SetInfo, Ok(hints.clone()), warn).await?;
            file.apply(file.with_hints(&hints, agreed));
            Ok(())
        })
    }

    fn with_hints(&self, own: &Hints, agreed: Hints) -> Settings {
        let mut settings = Settings::clone(&self.settings());
        if agreed != Hints::default() {
            settings.hints = own
                .within(Scope::Rank)
                .over(agreed)
                .after_open(&self.hints(), &settings.hints)
                .over(settings.hints);
            settings.tuning = Tuning::new(
                &settings.hints,
                self.0.collective.store.geometry.striping,
                settings.tuning.atomic,
            );
        }
        settings
    }

    fn apply(&self, settings: Settings) {
        self.0.cursor.lock().settings = Arc::new(settings);
    }

    /// Collective.
    pub fn set_atomic(&self, atomic: bool) -> Operation<()> {
        let file = self.clone();
        self.collective(Call::SetAtomicity, Ok(()), async move |()| {
            let Collective { team, store, setting, .. } = &file.0.collective;
            file.0.queues.drained().await;
            let decide = |_| {
                let is_possible = store.geometry.locks || setting.nodes == 1;
                ensure!(
                    !atomic || is_possible,
                    UnsupportedOperation,
                    "the file system has no locks that hold across nodes"
                );
                Ok(())
            };
            team.agree(Call::SetAtomicity, Ok(Same(format!("atomicity {atomic}"))), decide).await?;
            let mut settings = Settings::clone(&file.settings());
            settings.tuning.atomic = atomic;
            file.apply(settings);
            Ok(())
        })
    }

    /// Collective.
    pub fn set_size(&self, size: i64) -> Operation<()> {
        self.resize(Call::SetSize, size, |driver, size| driver.set_size(size))
    }

    /// Collective.
    pub fn preallocate(&self, size: i64) -> Operation<()> {
        self.resize(Call::Preallocate, size, |driver, size| {
            if size == 0 { Ok(()) } else { driver.preallocate(size) }
        })
    }

    fn resize(
        &self,
        call: Call,
        size: i64,
        resize: fn(&dyn Driver, u64) -> std::io::Result<()>,
    ) -> Operation<()> {
        let (file, mode) = (self.clone(), self.0.mode);
        let checked = mode.allows(Direction::Write).and(mode.allows_seeking()).and_then(|()| {
            ensure!((0..=MAX_BYTES).contains(&size), Arg, "the size {size} is not from 0 to 2^62");
            Ok(())
        });
        self.collective(call, checked, async move |()| {
            let Collective { team, store, .. } = &file.0.collective;
            file.0.queues.drained().await;
            let decide = |_| {
                store.touch();
                Ok(resize(&*store.driver, size as u64)?)
            };
            team.agree(call, Ok(Same(format!("the size {size}"))), decide).await
        })
    }

    /// Collective. When it returns, the writes of all ranks are on the device.
    pub fn sync(&self) -> Operation<()> {
        let file = self.clone();
        self.collective(Call::Sync, Ok(()), async move |()| {
            let Collective { team, store, .. } = &file.0.collective;
            file.0.queues.drained().await;
            team.confirm(Call::Sync, store.sync()).await
        })
    }
}
