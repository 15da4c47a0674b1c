//! The rules of MPI-IO that ROMIO and OMPIO do not enforce, so that working programs break them.
//!
//! mpio goes on as those do, and warns once about each rule. With the hint `mpio_strict` it refuses.
//! Some rules only OMPIO lets pass. Those are enforced unless the host is Open MPI.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use bincode::{Decode, Encode};
use mpio_base::{Class, Error, Result, stderr};

use super::Merge;
use crate::hints::{Hints, Key};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub enum Rule {
    KnownModes,
    SameFile,
    SameHints,
    SameEtypeExtent,
    SameDatarep,
    ForwardFiletype,
    ViewHasRoom,
    MatchingEnd,
    SequentialSize,
    FileToDelete,
    SameMode,
    SequentialAccess,
    WholeEtypesInFiletype,
    WholeEtypesInAccess,
    DisplacementInFile,
    OffsetOfEmptyAccess,
    SameSharedSeek,
}

impl Rule {
    /// The class of a refusal, the rule, and what mpio does if it goes on.
    fn describe(self) -> (Class, &'static str, &'static str) {
        use Class::*;
        match self {
            Rule::KnownModes => (
                Amode,
                "an access mode has only the bits of MPI_MODE constants",
                "the others are ignored",
            ),
            Rule::SameFile => {
                (NotSame, "all ranks must open the same file", "each rank accesses its own")
            }
            Rule::SameHints => {
                (NotSame, "all ranks must give a hint the same value", "the lowest rank's holds")
            }
            Rule::SameEtypeExtent => (
                NotSame,
                "the etype must have the same extent on all ranks",
                "each rank keeps its own",
            ),
            Rule::SameDatarep => (
                NotSame,
                "all ranks must name the same data representation",
                "each rank keeps its own",
            ),
            Rule::ForwardFiletype => {
                (Type, "a filetype must not have a negative extent", "its copies run backwards")
            }
            Rule::ViewHasRoom => (
                Type,
                "an access needs a filetype that selects some bytes",
                "nothing is transferred",
            ),
            Rule::MatchingEnd => (
                Io,
                "a split collective must end with the routine that matches its beginning",
                "it ends the pending access",
            ),
            Rule::SequentialSize => (
                UnsupportedOperation,
                "a sequential file cannot be preallocated",
                "the space is allocated",
            ),
            Rule::FileToDelete => (
                NoSuchFile,
                "MPI_MODE_DELETE_ON_CLOSE needs a file to delete",
                "the close succeeds",
            ),
            // Only OMPIO lets the rest pass.
            Rule::SameMode => {
                (NotSame, "all ranks must give the same access mode", "each rank keeps its own")
            }
            Rule::SequentialAccess => (
                UnsupportedOperation,
                "a sequential file has only the shared file pointer",
                "it acts as any other file",
            ),
            Rule::WholeEtypesInFiletype => {
                (Type, "a filetype must be made of etypes", "offsets still count etypes")
            }
            Rule::WholeEtypesInAccess => (
                Type,
                "an access must be a whole number of etypes",
                "all its bytes are transferred",
            ),
            Rule::DisplacementInFile => {
                (Arg, "a displacement must not be negative", "the view starts before the file")
            }
            Rule::OffsetOfEmptyAccess => {
                (Arg, "an offset must not be negative", "an empty access ignores it")
            }
            Rule::SameSharedSeek => (
                NotSame,
                "all ranks must move the shared file pointer alike",
                "rank 0's arguments hold",
            ),
        }
    }
}

/// One way in which a program has broken a rule.
#[derive(Encode, Decode)]
struct Breach {
    rule: Rule,
    what: String,
}

/// The first breach of each rule.
#[derive(Default, Encode, Decode)]
pub(crate) struct Breaches(Vec<Breach>);

impl Breaches {
    /// `what` says how the program has broken the rule, if it has.
    #[inline]
    pub fn add(&mut self, rule: Rule, what: Option<String>) {
        if let Some(what) = what
            && self.0.iter().all(|known| known.rule != rule)
        {
            self.0.push(Breach { rule, what });
        }
    }

    /// Gives the error for the first breach, or else warns of each rule once in a process.
    pub fn judge(self, is_strict: bool, file: &str) -> Result<()> {
        static WARNED: AtomicU32 = AtomicU32::new(0);
        for Breach { rule, what } in self.0 {
            let (bit, (class, text, outcome)) = (1 << rule as u32, rule.describe());
            if is_strict {
                return Err(Error::new(class, format!("{text}, but {what}")));
            }
            if WARNED.fetch_or(bit, Relaxed) & bit == 0 {
                stderr::warn(format_args!(
                    "{file:?}: {text}, but {what}; {outcome} (mpio_strict=true would refuse)"
                ));
            }
        }
        Ok(())
    }
}

impl Merge for Breaches {
    fn merge(&mut self, next: Self) -> Result<(), String> {
        next.0.into_iter().for_each(|Breach { rule, what }| self.add(rule, Some(what)));
        Ok(())
    }
}

/// The hints that ranks give to one call, and the rules that their arguments break.
#[derive(Encode, Decode)]
pub(crate) struct Proposal {
    rank: usize,
    pub hints: Hints,
    pub breaches: Breaches,
}

impl Proposal {
    pub fn new(rank: usize, hints: Hints) -> Self {
        Self { rank, hints, breaches: Breaches::default() }
    }
}

impl Merge for Proposal {
    fn merge(&mut self, next: Self) -> Result<(), String> {
        let differ = |key: Key| {
            format!("rank {} and rank {} differ in {}", self.rank, next.rank, key.name())
        };
        self.breaches.add(Rule::SameHints, self.hints.merge(next.hints).map(differ));
        self.breaches.merge(next.breaches)
    }
}

/// A value that should be the same on all ranks. Merging never fails, so that rank 0 can decide.
#[derive(Encode, Decode)]
pub(crate) struct Alike<T> {
    rank: usize,
    pub value: T,
    /// The lowest rank with another value.
    pub other: Option<(usize, T)>,
}

impl<T> Alike<T> {
    pub fn new(rank: usize, value: T) -> Self {
        Self { rank, value, other: None }
    }

    /// Fails if any ranks differ.
    pub fn check(&self, show: impl Fn(&T) -> String) -> Result<()> {
        self.difference(show).map_or(Ok(()), |what| Err(Error::new(Class::NotSame, what)))
    }

    /// Says which ranks differ, if any do.
    pub fn difference(&self, show: impl Fn(&T) -> String) -> Option<String> {
        let (rank, value) = self.other.as_ref()?;
        Some(format!(
            "rank {} has {} and rank {rank} has {}",
            self.rank,
            show(&self.value),
            show(value)
        ))
    }
}

impl<T: PartialEq + Encode + Decode<()>> Merge for Alike<T> {
    fn merge(&mut self, next: Self) -> Result<(), String> {
        if self.other.is_none() {
            self.other =
                if self.value == next.value { next.other } else { Some((next.rank, next.value)) };
        }
        Ok(())
    }
}
