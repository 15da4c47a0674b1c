//! Lock-ahead: a rank asks for exactly the extents that it will write, and while it does so, no lock of
//! its descriptor grows beyond what was asked for.

use std::{collections::VecDeque, ops::Range};

use mpio_engine::{driver::Direction, hints::Hints};
use parking_lot::Mutex;
use rustix::ioctl::opcode;

use super::{Control, ask};
use crate::hints::{LOCK_AHEAD_FLAGS, LOCKS_AHEAD};

pub(super) const ADVISE: u32 = opcode::read::<[u8; 32]>(b'f', 250) as u32;
const MAGIC: u32 = 0x1ADF_1CE0;
const MOST_AT_ONCE: u64 = 1023;
/// The kinds of advice, and their flags.
const NO_EXPANSION: u16 = 3;
const LOCK_AHEAD: u16 = 4;
const ASYNCHRONOUS: u32 = 1;
const UNSET: u32 = 2;

pub(crate) struct Announcement {
    at_once: usize,
    /// Those of the first lock that is asked for at a time.
    first_flags: u32,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    mode: u16,
    /// The ranges whose locks have not been asked for yet.
    rest: VecDeque<Range<u64>>,
    /// A transfer from this offset on asks for the next of them.
    next_at: u64,
    /// A server that has refused is not asked again.
    is_refused: bool,
}

impl Announcement {
    pub fn new(hints: &Hints) -> Self {
        Self {
            at_once: hints.number(LOCKS_AHEAD.key()).unwrap_or(1).min(MOST_AT_ONCE) as usize,
            first_flags: hints.number(LOCK_AHEAD_FLAGS.key()).unwrap_or(0) as u32,
            state: Mutex::default(),
        }
    }

    /// As [`LockAhead::announce`](mpio_engine::driver::LockAhead::announce).
    pub fn replace(
        &self,
        file: &impl Control,
        direction: Direction,
        ranges: Vec<Range<u64>>,
    ) -> bool {
        let state = &mut *self.state.lock();
        if !state.is_refused {
            let flags = if ranges.is_empty() { UNSET } else { 0 };
            state.is_refused = !advise(file, &[advice(NO_EXPANSION, 0, flags, &(0..1))]);
            (state.mode, state.next_at) = (if direction == Direction::Read { 1 } else { 2 }, 0);
            state.rest = if state.is_refused { VecDeque::new() } else { ranges.into() };
            self.ask_for_more(file, state);
        }
        !state.is_refused
    }

    /// Called before each transfer.
    pub fn reach(&self, file: &impl Control, offset: u64) {
        let state = &mut *self.state.lock();
        if offset >= state.next_at {
            self.ask_for_more(file, state);
        }
    }

    /// An asynchronous request fails if any lock is in its way, such as one that has grown over the
    /// whole target. The first request waits, and so has that lock taken back.
    fn ask_for_more(&self, file: &impl Control, state: &mut State) {
        let ranges: Vec<_> = state.rest.drain(..self.at_once.min(state.rest.len())).collect();
        let Some(middle) = ranges.get(ranges.len() / 2) else { return };
        state.next_at = middle.start;
        let flags = [self.first_flags].into_iter().chain(std::iter::repeat(ASYNCHRONOUS));
        let advices =
            ranges.iter().zip(flags).map(|(it, flags)| advice(LOCK_AHEAD, state.mode, flags, it));
        if !advise(file, &Vec::from_iter(advices)) {
            *state = State { is_refused: true, ..State::default() };
            advise(file, &[advice(NO_EXPANSION, 0, UNSET, &(0..1))]);
        }
    }
}

/// An `llapi_lu_ladvise`.
fn advice(kind: u16, mode: u16, flags: u32, range: &Range<u64>) -> Vec<u8> {
    // Lustre wants the last byte, and refuses one that is not after the first.
    let last = (range.end - 1).max(range.start + 1);
    let fields: [&[u8]; 6] = [
        &kind.to_ne_bytes(),
        &mode.to_ne_bytes(),
        &flags.to_ne_bytes(),
        &range.start.to_ne_bytes(),
        &last.to_ne_bytes(),
        &[0; 8],
    ];
    fields.concat()
}

fn advise(file: &impl Control, advices: &[Vec<u8>]) -> bool {
    let count = advices.len() as u32;
    let fields: [&[u8]; 4] =
        [&MAGIC.to_ne_bytes(), &count.to_ne_bytes(), &[0; 24], &advices.concat()];
    ask(file, ADVISE, &fields.concat()).is_ok()
}
