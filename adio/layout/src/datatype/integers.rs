//! The arrays among a constructor's arguments, which can have millions of entries.

use std::{ops::Range, sync::Arc};

/// A part of an array that keeps the width it was given in, and is never copied.
#[derive(Clone, Debug)]
pub struct Integers {
    array: Arc<Array>,
    part: Range<usize>,
}

#[derive(Debug)]
enum Array {
    Narrow(Vec<i32>),
    Wide(Vec<i64>),
}

impl Integers {
    pub fn len(&self) -> usize {
        self.part.len()
    }

    pub fn is_empty(&self) -> bool {
        self.part.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = i64> {
        let (narrow, wide): (&[i32], &[i64]) = match &*self.array {
            Array::Narrow(array) => (&array[self.part.clone()], &[]),
            Array::Wide(array) => (&[], &array[self.part.clone()]),
        };
        (0..self.len()).map(|index| narrow.get(index).map_or_else(|| wide[index], |&it| it.into()))
    }

    /// Removes and returns the first `count`, or all if there are fewer.
    pub fn take(&mut self, count: usize) -> Self {
        let start = self.part.start;
        self.part.start += count.min(self.len());
        Self { array: self.array.clone(), part: start..self.part.start }
    }
}

impl From<Vec<i32>> for Integers {
    fn from(array: Vec<i32>) -> Self {
        Self { part: 0..array.len(), array: Arc::new(Array::Narrow(array)) }
    }
}

impl From<Vec<i64>> for Integers {
    fn from(array: Vec<i64>) -> Self {
        Self { part: 0..array.len(), array: Arc::new(Array::Wide(array)) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_are_taken_from_the_front_at_either_width() {
        for mut all in [Integers::from(vec![-1, 2, 3, 4]), Integers::from(vec![-1_i64, 2, 3, 4])] {
            let parts = [1, 2, 5, 1].map(|count| Vec::from_iter(all.take(count).iter()));
            assert_eq!(parts, [vec![-1], vec![2, 3], vec![4], vec![]]);
        }
    }
}
