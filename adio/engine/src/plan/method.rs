//! The one function that chooses how an access is made.

use super::{Consistency, Setting, Shape, Tuning};
use crate::{
    driver::{Cache, Direction},
    hints::Switch,
};

/// With this many blocks, a mapping beats a call for each.
const MAPPED_BLOCKS: u64 = 16;

/// Below this span, a buffered read costs less than setting up a mapping.
const WORTH_MAPPING_TO_READ: u64 = 1 << 20;

/// Blocks of this size come out of the page cache as fast as larger ones.
const LARGE_TO_READ: u64 = 16 << 10;

/// A read-modify-write makes up to this many calls to lock and unlock.
const LOCK_CALLS: u64 = 6;

/// Writes to one cached file take turns in the kernel anyway, so up to this size rank 0 writes for
/// another rank faster than that rank would.
const SMALL_IN_ONE_CACHE: u64 = 128 << 10;

/// Rank 0 sorts so many blocks of a rank in about the time that two-phase I/O takes to start.
const FEW_BLOCKS_ON_A_NODE: u64 = 128;
const FEW_BLOCKS_ACROSS_NODES: u64 = 2048;

/// A rank sends its bytes along if there is room for so many parts of that size, or for all ranks'.
const LIKELY_SENDERS: u64 = 64;

/// How many ranks can each pass over the same cached range before one pass and an exchange wins.
const SHARED_PASSES: u64 = 8;

/// A write of this size is taken for a checkpoint, which will be wanted on the disk; in a program
/// that is known to sync its files, a smaller one too.
const CHECKPOINT: u64 = 64 << 20;
const SYNCED_CHECKPOINT: u64 = 8 << 20;

/// Whose bytes a [`Shape`] describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    /// One rank's, in an independent call.
    Independent,
    /// One rank's in a collective call, before it has heard from the others.
    Own {
        /// Whether the bytes are converted between memory and the file.
        converted: bool,
        /// Whether that is done by a user's function, which takes them from first to last.
        in_order: bool,
    },
    /// One rank's in an ordered call, which does not know yet where they lie.
    Ordered { converted: bool },
    /// Those of all ranks that have not done their part on their own.
    All {
        /// Whether rank 0 has been sent all the blocks.
        combined: bool,
        /// Whether an independent write of some rank is under way.
        busy: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Route {
    /// Each rank reads or writes its own blocks.
    Independent,
    /// The blocks travel with the call's first agreement, and rank 0 reads or writes them.
    Combined,
    /// Through aggregators. Before [`Stage::All`] it means that the rank waits for that stage.
    TwoPhase,
}

/// How blocks that lie close together are read or written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Holes {
    /// One by one, as list I/O.
    Skip,
    /// By data sieving through a buffer, which for a write means read, modify and write.
    Buffer,
    /// By data sieving through a mapping of the page cache.
    Mapping,
}

/// Which locks a write takes, apart from atomic mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exclusion {
    /// Only a read-modify-write takes one.
    WhenSieving,
    /// Every write takes one, since another rank may be sieving around it.
    Always,
    /// The first, unless a collective write is under way. That may sieve, so the write then locks.
    OutsideCollectives,
}

/// Whether written bytes start on their way to the device at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Writeback {
    No,
    IfProgramSyncs,
    Yes,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Plan {
    pub direction: Direction,
    pub route: Route,
    /// Why it takes that route.
    pub reason: &'static str,
    pub holes: Holes,
    /// How much of the file is sieved at a time.
    pub sieve_size: u64,
    /// The size of a buffer for sieving, packing or converting.
    pub buffer_size: u64,
    /// The widest hole that a read fetches and throws away.
    pub read_through: u64,
    /// Whether the hints ask for sieving, and for mapping, whatever they cost.
    pub must_sieve: bool,
    pub must_map: bool,
    pub exclusion: Exclusion,
    pub is_collective: bool,
    pub atomic: bool,
    pub writeback: Writeback,
}

#[inline(always)]
pub(crate) fn plan(
    direction: Direction,
    stage: Stage,
    shape: &Shape,
    setting: &Setting,
    tuning: &Tuning,
) -> Plan {
    let (route, reason) = match stage {
        Stage::Independent => (Route::Independent, "the call is independent"),
        _ => route(direction, stage, shape, setting, tuning),
    };
    // While aggregators or rank 0 write for all, nothing else sieves unless some rank is busy.
    let is_exclusive =
        route != Route::Independent && matches!(stage, Stage::All { busy: false, .. });
    let exclusion = match stage {
        // Holes make it give up the lease, so that other groups can sieve the same file.
        _ if tuning.sieving_views && (!is_exclusive || shape.has_holes()) => Exclusion::Always,
        Stage::All { .. } => Exclusion::WhenSieving,
        _ => Exclusion::OutsideCollectives,
    };
    let others_lock = setting.consistency == Consistency::Locked || tuning.sieving_views;
    let may_modify = setting.may_modify && (others_lock || is_exclusive);
    let holes = holes(direction, shape, setting, tuning, may_modify);
    let buffer_size = tuning.buffer_size(direction);
    Plan {
        direction,
        route,
        reason,
        holes,
        sieve_size: if holes == Holes::Mapping { tuning.map_size(direction) } else { buffer_size },
        buffer_size,
        read_through: match tuning.sieving(Direction::Read) {
            Switch::Disable => 0,
            Switch::Enable => u64::MAX,
            Switch::Automatic => setting.profile.request_cost,
        },
        must_sieve: tuning.sieving(direction) == Switch::Enable,
        must_map: tuning.mapping == Switch::Enable,
        exclusion,
        is_collective: matches!(stage, Stage::All { .. }),
        atomic: tuning.atomic,
        writeback: writeback(direction, shape, setting, tuning),
    }
}

#[inline(always)]
fn route(
    direction: Direction,
    stage: Stage,
    shape: &Shape,
    setting: &Setting,
    tuning: &Tuning,
) -> (Route, &'static str) {
    use Route::*;
    const SMALL: (Route, &str) = (Combined, "the ranks' parts are small");
    const UNDECIDED: (Route, &str) = (TwoPhase, "the other ranks' parts are not known yet");
    let (is_write, is_local, profile) =
        (direction == Direction::Write, setting.is_local(), &setting.profile);
    let aggregation = tuning.aggregation(direction);
    // A conversion after the agreement could fail with no other rank left to tell.
    let is_small = |converted: bool| {
        let most = if is_local && is_write { SMALL_IN_ONE_CACHE } else { profile.request_cost };
        let few = if setting.nodes == 1 { FEW_BLOCKS_ON_A_NODE } else { FEW_BLOCKS_ACROSS_NODES };
        let senders = LIKELY_SENDERS.min(setting.ranks as u64);
        (is_write || !converted)
            && shape.bytes <= most
            && shape.blocks <= few
            && shape.bytes * senders <= tuning.combining_limit(setting)
    };
    // From this size on, a rank's block shares few of the file system's lock units with others.
    let large = match (is_local, is_write) {
        (true, true) => profile.best_size,
        (true, false) => LARGE_TO_READ,
        (false, _) => tuning.window,
    };
    match stage {
        _ if setting.separate_files => (Independent, "the ranks have opened different files"),
        Stage::Ordered { converted } if is_small(converted) => SMALL,
        Stage::Independent | Stage::Ordered { .. } => UNDECIDED,

        Stage::Own { in_order: true, .. } => {
            (Independent, "a conversion function takes its items in order")
        }
        Stage::Own { .. } if tuning.atomic => (Independent, "the file is in atomic mode"),
        Stage::Own { .. } if !shape.is_ascending => (Independent, "the view overlaps itself"),
        Stage::Own { .. } if aggregation == Switch::Disable => {
            (Independent, "hints disable aggregation")
        }
        Stage::Own { .. } if aggregation == Switch::Enable => UNDECIDED,
        Stage::Own { .. } if setting.ranks == 1 => (Independent, "there is only one rank"),
        Stage::Own { converted, .. } if (is_write || !is_local) && is_small(converted) => SMALL,
        // Other ranks may be about to read the same bytes from a server.
        Stage::Own { .. }
            if shape.blocks == 1 && (is_local || is_write && shape.bytes >= large) =>
        {
            (Independent, "each rank's part is contiguous")
        }
        Stage::Own { .. } if is_local && !is_write && setting.ranks as u64 <= SHARED_PASSES => {
            (Independent, "the ranks share a page cache")
        }
        Stage::Own { .. } => UNDECIDED,

        Stage::All { combined: true, .. } => SMALL,
        _ if aggregation == Switch::Disable => (Independent, "hints disable aggregation"),
        _ if aggregation == Switch::Enable => (TwoPhase, "hints enable aggregation"),
        _ if !is_write
            && profile.cache != Cache::Local
            && shape.bytes / 3 >= shape.extent() / 2 =>
        {
            (TwoPhase, "several ranks read the same bytes")
        }
        _ if shape.ranks == 1
            || shape.spans <= shape.extent()
                && (is_local || shape.bytes / shape.ranks >= large) =>
        {
            (Independent, "the ranks do not interleave")
        }
        _ if shape.bytes / shape.blocks >= large => (Independent, "the blocks are large"),
        _ if is_local && shape.blocks < shape.ranks * MAPPED_BLOCKS => {
            (Independent, "the blocks are few")
        }
        _ if is_local && !is_write && shape.spans / shape.extent() <= SHARED_PASSES => {
            (Independent, "the ranks share a page cache")
        }
        _ if is_local && is_write && profile.mappable && shape.has_holes() => {
            (Independent, "the ranks together leave gaps in the file")
        }
        _ => (TwoPhase, "the ranks interleave small blocks"),
    }
}

#[inline(always)]
fn holes(
    direction: Direction,
    shape: &Shape,
    setting: &Setting,
    tuning: &Tuning,
    may_modify: bool,
) -> Holes {
    let is_write = direction == Direction::Write;
    let maps = || match tuning.mapping {
        Switch::Automatic => {
            is_write || shape.extent().min(tuning.map_size(direction)) >= WORTH_MAPPING_TO_READ
        }
        switch => switch == Switch::Enable,
    };
    match tuning.sieving(direction) {
        Switch::Disable => Holes::Skip,
        _ if setting.profile.mappable && maps() => Holes::Mapping,
        _ if !is_write || may_modify => Holes::Buffer,
        _ => Holes::Skip,
    }
}

#[inline(always)]
fn writeback(direction: Direction, shape: &Shape, setting: &Setting, tuning: &Tuning) -> Writeback {
    match tuning.writeback {
        _ if direction == Direction::Read => Writeback::No,
        Switch::Enable => Writeback::Yes,
        // The clients of a file system that nodes share send their pages on by themselves.
        Switch::Automatic if shape.bytes >= CHECKPOINT && setting.is_local() => Writeback::Yes,
        Switch::Automatic if shape.bytes >= SYNCED_CHECKPOINT => Writeback::IfProgramSyncs,
        _ => Writeback::No,
    }
}

impl Plan {
    /// What is left of two-phase I/O if a node has no memory for it. The ranks' blocks interleave and
    /// they may take no locks, so none may read, modify and write.
    pub fn without_windows(self) -> Self {
        if self.route != Route::TwoPhase {
            return self;
        }
        let modifies = (self.holes, self.direction) == (Holes::Buffer, Direction::Write);
        let holes = if modifies { Holes::Skip } else { self.holes };
        Self { route: Route::Independent, reason: "there is no memory for windows", holes, ..self }
    }

    /// Whether so many blocks, which hold `bytes` in a stretch of length `span`, are worth sieving.
    pub fn sieves(&self, setting: &Setting, span: u64, bytes: u64, blocks: u64) -> bool {
        let profile = &setting.profile;
        match (self.holes, self.direction) {
            _ if span == bytes => false,
            (Holes::Skip, _) => false,
            _ if self.must_sieve => true,
            (_, Direction::Read) => {
                (span - bytes).div_ceil(blocks - 1) <= self.read_through
                    && bytes / blocks < profile.best_size
            }
            (Holes::Mapping, _) => blocks >= MAPPED_BLOCKS && span / blocks <= profile.request_cost,
            (Holes::Buffer, _) => {
                let sieved = 2 * (span + profile.request_cost) + LOCK_CALLS * profile.lock_cost;
                sieved < bytes.saturating_add(blocks.saturating_mul(profile.request_cost))
            }
        }
    }
}
