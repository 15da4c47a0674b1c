//! The hints that steer each access, in the form that the fast path reads.

use super::{Platform, Shape, Strategy, parts::PAGE};
use crate::{
    driver::{Direction, Profile},
    hints::{Hints, Key, Switch},
};

/// How much of a file is mapped at a time, unless a buffer size is given. Mapped pages count as the
/// process's memory.
const MAP_SIZE: u64 = 16 << 20;

/// A call with fewer windows than this would spend much of its time on the first touch of their memory.
const MANY_WINDOWS: u64 = 4;

/// Such a call's windows are this fraction of the bytes that have passed through the ring, within these
/// bounds for each rank. Larger ones leave larger pages in the cache, which later reads gain from.
const WINDOWS_IN_THE_TOTAL: u64 = 32;
const WINDOW_FOR_A_RANK: [u64; 2] = [64 << 10, 256 << 10];

#[derive(Clone, Copy, Debug)]
pub(crate) struct AccessHints {
    pub atomic: bool,
    pub window: u64,
    has_free_window: bool,
    write_behind: u64,
    pub strategy: Strategy,
    /// Whether no hint says how the aggregators divide the file.
    pub has_free_domains: bool,
    /// Whether none says where their domains end, either.
    has_free_bounds: bool,
    pub mapping: Switch,
    pub writeback: Switch,
    /// These five are indexed by direction.
    aggregation: [Switch; 2],
    lock_ahead: [Switch; 2],
    sieving: [Switch; 2],
    buffer_size: [u64; 2],
    map_size: [u64; 2],
}

impl AccessHints {
    pub fn new(hints: &Hints, profile: &Profile) -> Self {
        let number = |key| hints.number(key).unwrap_or(0);
        let aggregation = |key| match hints.switch(key) {
            Switch::Automatic if !hints.flag(Key::CollectiveBuffering) => Switch::Disable,
            Switch::Automatic if hints.flag(Key::NoIndependent) => Switch::Enable,
            switch => switch,
        };
        let buffers = [Key::ReadBufferSize, Key::WriteBufferSize];
        Self {
            atomic: false,
            write_behind: number(Key::WriteBehind),
            window: number(Key::CbBufferSize),
            has_free_window: hints.given(Key::CbBufferSize).is_none(),
            strategy: Strategy::new(hints, profile),
            has_free_domains: hints.text(Key::Domains) == Some("automatic"),
            has_free_bounds: number(Key::StripingUnit) == 0 && number(Key::MinDomainSize) == 0,
            mapping: hints.switch(Key::Mapping),
            writeback: hints.switch(Key::Writeback),
            aggregation: [Key::CbRead, Key::CbWrite].map(aggregation),
            lock_ahead: match profile.locks_ahead {
                true if hints.flag(Key::LockAheadRead) => [Switch::Enable, hints.lock_ahead()],
                true => [Switch::Disable, hints.lock_ahead()],
                false => [Switch::Disable; 2],
            },
            sieving: [Key::DsRead, Key::DsWrite].map(|key| hints.switch(key)),
            buffer_size: buffers.map(number),
            map_size: buffers.map(|key| {
                hints.given(key).map_or(MAP_SIZE, |_| number(key).next_multiple_of(4096))
            }),
        }
    }

    /// The most memory for held writes, or 0 if none are held.
    #[inline]
    pub fn write_behind(&self) -> u64 {
        if self.atomic { 0 } else { self.write_behind }
    }

    /// The strategy and the size of the windows for a call. With it, `total` bytes have passed through the ring.
    pub fn division(
        &self,
        (direction, all): (Direction, &Shape),
        (aggregators, total): (usize, u64),
        platform: &Platform,
    ) -> (Strategy, u64) {
        let Self { strategy, window, .. } = *self;
        if self.has_free_window && platform.is_local() && all.bytes < MANY_WINDOWS * window {
            let [least, most] = WINDOW_FOR_A_RANK.map(|it| it * platform.ranks as u64);
            let small = (total / WINDOWS_IN_THE_TOTAL).clamp(least, most).next_power_of_two();
            return (strategy, window.min(small));
        }
        let (least, unit) =
            (platform.profile.request_cost / 2, PAGE.next_multiple_of(platform.profile.unit));
        // Fixed windows would leave some aggregators idle. Sieves are better few than small.
        let spreads = self.has_free_domains
            && self.has_free_bounds
            && platform.gains_from_spreading()
            && least < window
            && all.extent() + unit <= aggregators as u64 * window
            && (direction == Direction::Read || all.bytes >= all.extent());
        (if spreads { Strategy::Parts { unit, least } } else { strategy }, window)
    }

    /// The most bytes that rank 0 reads or writes for all ranks in one small collective call.
    pub fn combining_limit(&self, platform: &Platform) -> u64 {
        match platform.profile.striping {
            Some(striping) if !platform.is_local() => self.window.min(striping.unit),
            _ => self.window,
        }
    }

    pub fn aggregation(&self, direction: Direction) -> Switch {
        self.aggregation[direction as usize]
    }

    pub fn lock_ahead(&self, direction: Direction) -> Switch {
        self.lock_ahead[direction as usize]
    }

    pub fn sieving(&self, direction: Direction) -> Switch {
        self.sieving[direction as usize]
    }

    pub fn map_size(&self, direction: Direction) -> u64 {
        self.map_size[direction as usize]
    }

    pub fn buffer_size(&self, direction: Direction) -> u64 {
        self.buffer_size[direction as usize]
    }
}
