//! Leaving off for a while what has not paid, and for twice as long each time.

const LONGEST_PAUSE: u32 = 256;

#[derive(Default)]
pub(super) struct Backoff {
    /// How many tries in a row were in vain.
    wasted: u32,
    /// How many of the next occasions are left out.
    pub pause: u32,
}

impl Backoff {
    pub fn note(&mut self, has_paid: bool) {
        self.wasted = if has_paid { 0 } else { self.wasted.saturating_add(1) };
        self.pause = (2u32.saturating_pow(self.wasted) / 4).min(LONGEST_PAUSE);
    }

    /// Whether this occasion is left out.
    #[inline]
    pub fn skips(&mut self) -> bool {
        self.pause.checked_sub(1).inspect(|&left| self.pause = left).is_some()
    }
}
