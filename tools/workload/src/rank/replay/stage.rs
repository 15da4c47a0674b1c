//! What a rank sets up before a replay: its script, its groups, and the files that must exist.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use mpio_record::{Action, Completion, Direction, Hints, Pointer, Rights, Routine};

use super::data::Content;
use crate::{
    hints::Settings,
    library::Library,
    rank::mpi::{Function, Group, Info, Mpi},
    replay::{self, Cure, Members, Plan, Script},
    results::Point,
};

/// The bytes of a file that are filled at a time.
const PIECE: u64 = 4 << 20;

pub struct Stage<'a> {
    pub mpi: &'a Mpi,
    pub plan: &'a Plan,
    pub script: Script,
    folder: &'a Path,
    library: Library,
    groups: Vec<Option<Group>>,
}

impl<'a> Stage<'a> {
    /// Collective.
    pub fn new(
        mpi: &'a Mpi,
        (plan, cure): &'a (Plan, Option<Cure>),
        point: &Point,
        folder: &'a Path,
    ) -> Result<Self> {
        let groups = plan.groups.iter().map(|members| mpi.group(members)).collect::<Result<_>>()?;
        let mut script = Script::of(plan, mpi.rank);
        script.replace_hints(&point.hints);
        let library = point.library;
        let stage = Self { mpi, plan, script: Script::default(), folder, library, groups };
        if let Some(cure) = cure {
            let most = |members, number| mpi.max_in(stage.group(members)?, number);
            replay::apply(cure, plan, &mut script, most)?;
        }
        Ok(Self { script, ..stage })
    }

    pub fn group(&self, members: Members) -> Result<Group> {
        match members {
            Members::All => Ok(self.mpi.world()),
            Members::Alone => Ok(self.mpi.alone()),
            Members::Listed(index) => self.groups[index].context("the ranks disagree on a group"),
        }
    }

    /// A scratch file's name owes nothing to the recorded one.
    pub fn path(&self, target: usize) -> PathBuf {
        self.folder.join(if target == 0 { "data".into() } else { format!("data.{target}") })
    }

    pub fn content(&self, target: usize) -> Content {
        if self.plan.targets[target].has_shared_pointer {
            Content::Uniform
        } else {
            Content::Placed
        }
    }

    pub fn info(&self, recorded: &Hints, is_open: bool) -> Result<Info<'a>> {
        let mut hints = self.script.hints(recorded, is_open);
        hints.retain(|name, _| self.library == Library::Mpio || !name.starts_with("mpio_"));
        self.mpi.info(&hints)
    }

    /// Collective. Makes the files that the program found, and returns the hints in effect for the
    /// first rank's first open.
    pub fn prepare_files(&self) -> Result<Settings> {
        let (mpi, none) = (self.mpi, Hints::default());
        let first = match self.script.steps.first().map(|step| &step.call.action) {
            Some(Action::Open(open)) if mpi.rank == 0 => &open.hints,
            _ => &none,
        };
        let hints = mpi.broadcast(serde_json::to_vec(&first.taken)?)?;
        let info = self.info(&Hints { taken: serde_json::from_slice(&hints)?, ..none }, true)?;
        let probe = mpi.open(mpi.world(), &self.folder.join("probe"), Rights::ReadWrite, &info)?;
        let in_effect = probe.hints()?;
        probe.close()?;

        let (direction, pointer, completion) =
            (Direction::Write, Pointer::Explicit, Completion::Blocking);
        let write =
            Function::find(Routine { direction, pointer, is_collective: false, completion })?;
        let mut piece = Vec::new();
        for (index, target) in self.plan.targets.iter().enumerate().skip(mpi.rank).step_by(mpi.size)
        {
            let Some(size) = target.initial_size else { continue };
            let file = mpi.open(mpi.alone(), &self.path(index), Rights::ReadWrite, &info)?;
            for offset in (0..size).step_by(PIECE as usize) {
                piece.resize(PIECE.min(size - offset) as usize, 0);
                self.content(index).fill(offset, &mut piece);
                // SAFETY: the call blocks, and the piece has that many bytes.
                unsafe {
                    file.access(write, offset as i64, piece.as_mut_ptr(), Err(piece.len() as _))?
                };
            }
            file.close()?;
        }
        mpi.barrier().map(|()| in_effect)
    }

    /// Collective.
    pub fn finish(self) -> Result<()> {
        self.groups.into_iter().flatten().try_for_each(|group| self.mpi.dissolve(group))
    }
}
