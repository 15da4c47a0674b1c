//! The values that ranks contribute to an agreement.

use bincode::{Decode, Encode};
use mpio_base::Result;

/// What ranks contribute to an agreement.
pub(crate) trait Merge: Encode + Decode<()> {
    /// Takes in the contribution of the ranks that follow. Fails, with what differs, if they
    /// disagree.
    fn merge(&mut self, next: Self) -> Result<(), String>;
}

impl Merge for () {
    fn merge(&mut self, _: ()) -> Result<(), String> {
        Ok(())
    }
}

impl<A: Merge, B: Merge> Merge for (A, B) {
    fn merge(&mut self, next: Self) -> Result<(), String> {
        self.0.merge(next.0)?;
        self.1.merge(next.1)
    }
}

impl<T: Merge> Merge for Option<T> {
    fn merge(&mut self, next: Self) -> Result<(), String> {
        match (self.as_mut(), next) {
            (Some(value), Some(next)) => return value.merge(next),
            (None, next) => *self = next,
            (_, None) => {}
        }
        Ok(())
    }
}

/// True if it is on every rank.
#[derive(Clone, Copy, Encode, Decode)]
pub(crate) struct All(pub bool);

impl Merge for All {
    fn merge(&mut self, next: Self) -> Result<(), String> {
        self.0 &= next.0;
        Ok(())
    }
}

/// How many ranks have said 1.
#[derive(Clone, Copy, Encode, Decode)]
pub(crate) struct Count(pub usize);

impl Merge for Count {
    fn merge(&mut self, next: Self) -> Result<(), String> {
        self.0 += next.0;
        Ok(())
    }
}

/// A value, as long as it is the same on every rank.
#[derive(Encode, Decode)]
pub(crate) struct Common<T>(pub Option<T>);

impl<T: Encode + Decode<()> + PartialEq> Merge for Common<T> {
    fn merge(&mut self, next: Self) -> Result<(), String> {
        self.0.take_if(|value| Some(&*value) != next.0.as_ref());
        Ok(())
    }
}

/// Arguments that must be the same on every rank, in words.
#[derive(Encode, Decode)]
pub(crate) struct Same(pub String);

impl Merge for Same {
    fn merge(&mut self, next: Self) -> Result<(), String> {
        if self.0 == next.0 { Ok(()) } else { Err(format!("{} and {}", self.0, next.0)) }
    }
}

impl<T: Encode + Decode<()>> Merge for Vec<T> {
    fn merge(&mut self, mut next: Self) -> Result<(), String> {
        self.append(&mut next);
        Ok(())
    }
}
