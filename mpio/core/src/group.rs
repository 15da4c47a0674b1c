//! Ordered sets of the job's ranks.

use std::{collections::HashSet, sync::Arc};

use mpio_base::{Result, ensure};

/// Its members are ranks of the job; their positions are the ranks of the group.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Group(Arc<[usize]>);

impl FromIterator<usize> for Group {
    fn from_iter<I: IntoIterator<Item = usize>>(members: I) -> Self {
        Self(members.into_iter().collect())
    }
}

impl Group {
    #[inline]
    pub fn members(&self) -> &[usize] {
        &self.0
    }

    #[inline]
    pub fn size(&self) -> usize {
        self.0.len()
    }

    pub fn rank_of(&self, member: usize) -> Option<usize> {
        self.0.iter().position(|&other| other == member)
    }

    /// Checks a rank that a user gave.
    #[inline]
    pub fn rank(&self, rank: i64) -> Result<usize> {
        let size = self.size();
        ensure!((0..size as i64).contains(&rank), Rank, "there is no rank {rank} among {size}");
        Ok(rank as usize)
    }

    /// The members with these ranks, in that order.
    pub fn include(&self, ranks: impl IntoIterator<Item = i64>) -> Result<Self> {
        let mut seen = vec![false; self.size()];
        let member = |rank| {
            let rank = self.rank(rank)?;
            ensure!(!std::mem::replace(&mut seen[rank], true), Rank, "rank {rank} is named twice");
            Ok(self.0[rank])
        };
        ranks.into_iter().map(member).collect()
    }

    pub fn union(&self, other: &Self) -> Self {
        self.0.iter().chain(other.difference(self).members()).copied().collect()
    }

    pub fn intersection(&self, other: &Self) -> Self {
        self.difference(&self.difference(other))
    }

    pub fn difference(&self, other: &Self) -> Self {
        let other: HashSet<_> = other.0.iter().collect();
        self.0.iter().filter(|member| !other.contains(member)).copied().collect()
    }

    pub fn is_subset(&self, other: &Self) -> bool {
        self.difference(other).size() == 0
    }
}
