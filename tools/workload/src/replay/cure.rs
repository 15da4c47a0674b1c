//! The changes to a program whose effect a replay can measure.

use std::{collections::BTreeSet, fmt};

use mpio_record::Direction;
use serde::{Deserialize, Serialize};

use crate::{hints, words::printable};

pub const WRITE_BEHIND: &str = "mpio_write_behind";
const READ_AHEAD: &str = "mpio_read_ahead";
pub const CACHE_SIZE: &str = "67108864";

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Change {
    Set(String, String),
    Unset(String),
    /// Each ascending run of a rank's independent accesses becomes a view and one collective call.
    Collective(#[serde(with = "Sense")] Direction),
    /// The same for each call of a library by itself, with the views and reductions that it adds.
    CollectiveMode(#[serde(with = "Sense")] Direction),
    /// The same for all reads and writes, across views.
    Joined,
    /// A write whose bytes are all written again later moves nothing.
    NoFill,
    OpenOnce,
    /// Of the syncs between an open and a close, only the last stays.
    SyncOnce,
    ResizeOnce,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Direction")]
enum Sense {
    Read,
    Write,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Cure {
    pub change: Change,
    /// The recorded files that it concerns. A hint concerns all, as it would in the environment.
    pub paths: BTreeSet<String>,
}

impl Change {
    pub fn cache(direction: Direction) -> Self {
        Self::set([READ_AHEAD, WRITE_BEHIND][direction as usize], CACHE_SIZE)
    }

    pub fn set(name: &str, value: impl ToString) -> Self {
        Change::Set(name.into(), value.to_string())
    }
}

impl fmt::Display for Change {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Change::Set(name, value) => {
                let price =
                    if name == WRITE_BEHIND { " (a killed job loses held writes)" } else { "" };
                write!(out, "the hint {name}={}{price}", hints::shown(name, Some(value)))
            }
            Change::Unset(name) => write!(out, "{} unset", printable(name)),
            Change::Joined => out.write_str("the same accesses joined into few calls"),
            Change::NoFill => out.write_str("no byte written twice"),
            Change::ResizeOnce => out.write_str("only the last change of size"),
            Change::Collective(direction) | Change::CollectiveMode(direction) => {
                write!(out, "the same {direction}s made collective")
            }
            Change::OpenOnce => out.write_str("the file kept open"),
            Change::SyncOnce => out.write_str("only the last sync"),
        }
    }
}
