//! Reading the layout of a file, or the default layout of a folder.

use std::{collections::BTreeSet, io};

use rustix::io::Errno;

use super::{
    ANY_TARGET, Control, GET_STRIPE, LEAST_FOR_EVERY_TARGET, MAGIC_COMPOSITE, MAGIC_SPECIFIC,
    MAGIC_V1, MAGIC_V3, OVERSTRIPING, RAID0, ask, half, terminated, word,
};
use crate::layout::Layout;

/// Marks a component that only reserves room for the one before it to grow.
const EXTENSION: u32 = 0x40;
/// As the name of a pool, it stands for all targets.
const NO_POOL: &[u8] = b"ignore";

/// Of a composite layout, the last striped component, which holds the bulk of a large file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Description {
    /// Whether it is plain RAID-0 on targets that Lustre chooses, rather than a design of the site's.
    pub is_plain: bool,
    /// In a folder's default, zeros leave these to the file system.
    pub unit: u32,
    pub count: u16,
    /// Only a folder's default has it.
    pub first_target: u16,
    pub pool: Vec<u8>,
    pub is_overstriped: bool,
    /// The target of each stripe. A component that is not in use yet lists none.
    pub targets: Vec<u32>,
}

impl Default for Description {
    fn default() -> Self {
        let (unit, count, pool, is_overstriped, targets) = Default::default();
        Self {
            is_plain: true,
            unit,
            count,
            first_target: ANY_TARGET,
            pool,
            is_overstriped,
            targets,
        }
    }
}

impl Description {
    pub fn of(file: &impl Control) -> io::Result<Self> {
        // Asked with a plain magic, Lustre would pick a component by the file's size at that moment,
        // and ranks might hear of different ones.
        let answer = match ask(file, GET_STRIPE, &MAGIC_COMPOSITE.to_ne_bytes()) {
            Err(error) if Errno::from_io_error(&error) == Some(Errno::NODATA) => {
                return Ok(Self::default());
            }
            answer => answer?,
        };
        let found = match word(&answer, 0) {
            Some(0) => Some(Self::default()),
            Some(MAGIC_COMPOSITE) => Self::composite(&answer),
            _ => Self::plain(&answer),
        };
        Ok(found.unwrap_or(Self { is_plain: false, ..Self::default() }))
    }

    fn composite(answer: &[u8]) -> Option<Self> {
        let entries = answer[32..].chunks_exact(48).take(half(answer, 14)?.into());
        let component = |entry| {
            let (flags, start, len) = (word(entry, 4)?, word(entry, 24)?, word(entry, 28)?);
            let component = answer.get(start as usize..)?.get(..len as usize)?;
            (flags & EXTENSION == 0).then(|| Self::plain(component))?
        };
        let mut components: Vec<_> = entries.filter_map(component).collect();
        let mut last = components.pop()?;
        // A request that names no pool would get that of an earlier component.
        if last.pool.is_empty() && components.iter().any(|it| !it.pool.is_empty()) {
            last.pool = NO_POOL.into();
        }
        Some(Self { is_plain: false, ..last })
    }

    /// Reads a `lov_user_md_v1` or `lov_user_md_v3`.
    fn plain(bytes: &[u8]) -> Option<Self> {
        let (magic, pattern, count) = (word(bytes, 0)?, word(bytes, 4)?, half(bytes, 28)?);
        let (pool, objects) = match magic {
            MAGIC_V1 => (&[][..], bytes.get(32..)?),
            MAGIC_V3 | MAGIC_SPECIFIC => (terminated(bytes.get(32..47)?), bytes.get(48..)?),
            _ => return None,
        };
        let targets = objects.chunks_exact(24).take(count.into()).filter_map(|it| word(it, 20));
        // A folder's default may leave the pattern open too.
        (pattern == 0 || pattern & RAID0 != 0).then_some(Self {
            is_plain: magic != MAGIC_SPECIFIC && pattern & !RAID0 == 0,
            unit: word(bytes, 24)?,
            count,
            first_target: half(bytes, 30)?,
            pool: pool.into(),
            is_overstriped: pattern & OVERSTRIPING != 0,
            targets: targets.collect(),
        })
    }

    /// That of a file. `count_targets` gives the size of a pool.
    pub fn layout(&self, count_targets: impl FnOnce(&[u8]) -> Option<usize>) -> Option<Layout> {
        let count = match self.count {
            LEAST_FOR_EVERY_TARGET.. => {
                let times = if self.is_overstriped { u16::MAX - self.count + 1 } else { 1 };
                count_targets(&self.pool)? as u64 * u64::from(times)
            }
            count => count.into(),
        };
        let distinct = BTreeSet::from_iter(&self.targets).len();
        (self.unit > 0 && count > 0).then(|| Layout {
            unit: self.unit.into(),
            count,
            first_target: self.targets.first().map(|&target| target.into()),
            ratio: self.targets.len().div_ceil(distinct.max(1)).max(1) as u64,
        })
    }
}
