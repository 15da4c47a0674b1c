//! The one function that chooses how an access is made.

use super::{AccessHints, Locking, Platform, Shape, Sharing, Strategy, parts::PAGE};
use crate::{
    driver::{Cache, Direction, Writeback},
    hints::Switch,
};

/// With fewer blocks for each rank, a call for each beats an exchange.
const FEW_BLOCKS_TO_EXCHANGE: u64 = 16;

/// Blocks of this size come out of the page cache as fast as larger ones.
const LARGE_TO_READ: u64 = 16 << 10;

/// Writes to one cached file take turns in the kernel anyway, so up to this size rank 0 writes for
/// another rank faster than that rank would.
const SMALL_IN_ONE_CACHE: u64 = 64 << 10;

/// Rank 0 sorts so many blocks of a rank in about the time that two-phase I/O takes to start.
const FEW_BLOCKS_ON_A_NODE: u64 = 128;
const FEW_BLOCKS_ACROSS_NODES: u64 = 2048;

/// A rank sends its bytes along if there is room for so many parts of that size, or for all ranks'.
const LIKELY_SENDERS: u64 = 64;

/// Blocks of this size are mostly written one by one.
const SELDOM_SIEVED: u64 = 256 << 10;

/// Holes that make up no more than this part of a call's extent, and no more than a page, are mostly
/// one gap behind a header. Preparing for sieves would slow all its other windows.
const FEW_HOLES: u64 = 8192;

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
        /// Whether rank 0 reads or writes them all.
        combined: bool,
    },
    /// Those of all ranks, which rank 0 has seen and found cheaper for each rank to move.
    Apart,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Route {
    /// Each rank reads or writes its own blocks.
    Independent,
    /// The blocks travel with the call's first agreement, and rank 0 reads or writes them
    /// unless it then finds another route cheaper.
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
    /// The start and the end of a range that the ranks together write without holes.
    pub dense: (u64, u64),
    pub atomic: bool,
    /// Whether rank 0 has locked the whole write for all ranks, and found its range empty.
    pub is_fenced: bool,
    /// Whether a node that has every byte of a window does its I/O, rather than its aggregator.
    pub keeps_whole_windows: bool,
    /// Whether each rank that reads or writes announces its ranges first.
    pub locks_ahead: bool,
    pub writeback: Writeback,
}

#[inline(always)]
pub(crate) fn plan(
    direction: Direction,
    stage: Stage,
    shape: &Shape,
    platform: &Platform,
    hints: &AccessHints,
) -> Plan {
    let (route, reason) = match stage {
        Stage::Independent => (Route::Independent, "the call is independent"),
        _ => route(direction, stage, shape, platform, hints),
    };
    let holes = holes(direction, platform, hints);
    let buffer_size = hints.buffer_size(direction);
    Plan {
        direction,
        route,
        reason,
        holes,
        sieve_size: if holes == Holes::Mapping { hints.map_size(direction) } else { buffer_size },
        buffer_size,
        read_through: match hints.sieving(Direction::Read) {
            Switch::Disable => 0,
            Switch::Enable => u64::MAX,
            // The page cache gives bytes several times as fast as it takes them.
            Switch::Automatic if platform.is_local() => 3 * platform.profile.request_cost,
            Switch::Automatic => platform.profile.request_cost,
        },
        must_sieve: hints.sieving(direction) == Switch::Enable,
        must_map: hints.mapping == Switch::Enable,
        dense: (0, 0),
        atomic: hints.atomic,
        is_fenced: false,
        // Stripes have their own writers, and bytes that several nodes want are read once.
        keeps_whole_windows: hints.has_free_domains
            && platform.profile.striping.is_none()
            && !shape.is_repeated(),
        locks_ahead: match hints.lock_ahead(direction) {
            Switch::Disable => false,
            Switch::Enable => stage != Stage::Independent && !hints.atomic,
            Switch::Automatic => takes_turns_on_targets((route, stage), shape, platform, hints),
        },
        writeback: writeback(direction, shape, platform, hints),
    }
}

#[inline(always)]
fn route(
    direction: Direction,
    stage: Stage,
    shape: &Shape,
    platform: &Platform,
    hints: &AccessHints,
) -> (Route, &'static str) {
    use Route::*;
    const SMALL: (Route, &str) = (Combined, "the ranks' parts are small");
    const UNDECIDED: (Route, &str) = (TwoPhase, "the other ranks' parts are not known yet");
    let (is_write, is_local, profile) =
        (direction == Direction::Write, platform.is_local(), &platform.profile);
    let aggregation = hints.aggregation(direction);
    // A conversion after the agreement could fail with no other rank left to tell.
    let is_small = |converted: bool| {
        let most = match shape.blocks {
            _ if is_local && is_write => SMALL_IN_ONE_CACHE,
            2.. if platform.gains_from_spreading() => profile.request_cost / 3,
            _ => profile.request_cost,
        };
        let few = if platform.nodes == 1 { FEW_BLOCKS_ON_A_NODE } else { FEW_BLOCKS_ACROSS_NODES };
        let senders = LIKELY_SENDERS.min(platform.ranks as u64);
        (is_write || !converted)
            && shape.bytes <= most
            && shape.blocks <= few
            && shape.bytes * senders <= hints.combining_limit(platform)
    };
    // From this size on, a request of its own costs a block less than an exchange does, and it shares
    // few of the file system's lock units with others.
    let large = match (is_local, is_write) {
        (true, true) => profile.best_size,
        (true, false) => LARGE_TO_READ,
        (false, _) => {
            let unit = profile.striping.map_or(profile.unit, |striping| striping.unit);
            let cost = profile.request_cost.max(if is_write { unit } else { 0 });
            hints.window.min(LARGE_TO_READ.max(2 * cost))
        }
    };
    match stage {
        _ if platform.sharing == Sharing::Nothing => {
            (Independent, "the ranks have opened different files")
        }
        _ if !platform.shares_file() => (Independent, "the ranks are not known to have one file"),
        Stage::Ordered { converted } if is_small(converted) => SMALL,
        Stage::Independent | Stage::Ordered { .. } => UNDECIDED,

        Stage::Own { in_order: true, .. } => {
            (Independent, "a conversion function takes its items in order")
        }
        Stage::Own { .. } if hints.atomic => (Independent, "the file is in atomic mode"),
        Stage::Own { .. } if !shape.is_ascending => (Independent, "the view overlaps itself"),
        Stage::Own { .. } if aggregation == Switch::Disable => {
            (Independent, "hints disable aggregation")
        }
        Stage::Own { .. } if aggregation == Switch::Enable => UNDECIDED,
        Stage::Own { .. } if platform.ranks == 1 => (Independent, "there is only one rank"),
        Stage::Own { converted, .. } if (is_write || !is_local) && is_small(converted) => SMALL,
        // Other ranks may be about to read the same bytes from a server.
        Stage::Own { .. }
            if shape.blocks == 1 && (is_local || is_write && shape.bytes >= large) =>
        {
            (Independent, "each rank's part is contiguous")
        }
        Stage::Own { .. } if is_local && !is_write && platform.ranks as u64 <= SHARED_PASSES => {
            (Independent, "the ranks share a page cache")
        }
        Stage::Own { .. } => UNDECIDED,

        Stage::Apart => (Independent, "the ranks' small parts would save little by being combined"),
        Stage::All { combined: true } => SMALL,
        _ if aggregation == Switch::Disable => (Independent, "hints disable aggregation"),
        _ if aggregation == Switch::Enable => (TwoPhase, "hints enable aggregation"),
        _ if !is_write && profile.cache != Cache::Local && shape.is_repeated() => {
            (TwoPhase, "several ranks read the same bytes")
        }
        _ if shape.ranks == 1
            || shape.spans <= shape.extent()
                && (is_local || shape.bytes / shape.ranks >= large) =>
        {
            (Independent, "the ranks do not interleave")
        }
        _ if shape.bytes / shape.blocks >= large => (Independent, "the blocks are large"),
        _ if is_local && shape.blocks < shape.ranks * FEW_BLOCKS_TO_EXCHANGE => {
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

/// Whether the nodes' writes alternate on a target, so that they would take its lock from each other.
fn takes_turns_on_targets(
    (route, stage): (Route, Stage),
    all: &Shape,
    platform: &Platform,
    hints: &AccessHints,
) -> bool {
    let Platform { profile, nodes, writers, .. } = *platform;
    let Some(striping) = profile.striping.filter(|_| nodes > 1) else { return false };
    let is_cached = |request: u64| !(1..=request).contains(&profile.uncached_from);
    match (stage, route) {
        (Stage::All { .. }, Route::TwoPhase) => {
            let has_own_targets = hints.strategy == Strategy::Stripes { unit: striping.unit }
                && striping.targets.is_multiple_of(writers as u64);
            writers > 1 && !has_own_targets && is_cached(hints.window)
        }
        (Stage::All { .. }, Route::Independent) => {
            let block = all.bytes / all.blocks;
            all.spans > all.extent() && block >= striping.unit.min(hints.window) && is_cached(block)
        }
        _ => false,
    }
}

#[inline(always)]
fn holes(direction: Direction, platform: &Platform, hints: &AccessHints) -> Holes {
    let is_write = direction == Direction::Write;
    match hints.sieving(direction) {
        Switch::Disable => Holes::Skip,
        _ if platform.profile.mappable && hints.mapping != Switch::Disable => Holes::Mapping,
        _ if !is_write || platform.locking == Locking::WritesAndSieves => Holes::Buffer,
        _ => Holes::Skip,
    }
}

#[inline(always)]
fn writeback(
    direction: Direction,
    shape: &Shape,
    platform: &Platform,
    hints: &AccessHints,
) -> Writeback {
    match hints.writeback {
        _ if direction == Direction::Read => Writeback::No,
        Switch::Enable => Writeback::Yes,
        // The clients of a file system that nodes share send their pages on by themselves.
        Switch::Automatic if shape.bytes >= CHECKPOINT && platform.is_local() => Writeback::Yes,
        Switch::Automatic if shape.bytes >= SYNCED_CHECKPOINT => Writeback::IfProgramSyncs,
        _ => Writeback::No,
    }
}

impl Plan {
    /// What is left of two-phase I/O if a node has no memory for it.
    pub fn without_windows(self) -> Self {
        match self.route {
            Route::TwoPhase => {
                Self { route: Route::Independent, reason: "there is no memory for windows", ..self }
            }
            _ => self,
        }
    }

    /// Whether a two-phase write has enough windows with holes to be worth a look at the file's end.
    pub fn may_fence(&self, all: &Shape, platform: &Platform, window: u64) -> bool {
        self.may_modify(all)
            && matches!(platform.profile.cache, Cache::Coherent | Cache::WriteThrough)
            && all.extent() >= 2 * window
    }

    /// Under a fence, a window's aggregator fills all its holes with zeros.
    pub fn fenced(self) -> Self {
        Self { is_fenced: true, keeps_whole_windows: false, ..self }
    }

    /// Whether it is worth preparing for ranks that read, modify and write in a call of this shape. It decides on an
    /// agreement, and so must not depend on a hint that ranks may give differently.
    pub fn may_modify(&self, all: &Shape) -> bool {
        let few = PAGE.min(all.extent() / FEW_HOLES);
        (self.holes, self.direction) == (Holes::Buffer, Direction::Write)
            && (self.route == Route::Independent || all.bytes + few < all.extent())
            && (self.must_sieve || all.bytes / all.blocks < SELDOM_SIEVED)
            && all.blocks > all.ranks
    }
}
