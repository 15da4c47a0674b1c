//! The changes to a program whose effect a replay can measure.

use std::{collections::BTreeSet, fmt};

use mpio_record::Direction;
use serde::{Deserialize, Serialize};

use crate::{hints, words::printable};

pub const WRITE_BEHIND: &str = "mpio_write_behind";
pub const WRITE_BEHIND_SIZE: &str = "67108864";

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Change {
    Set(String, String),
    Unset(String),
    /// Each ascending run of a rank's independent accesses becomes a view and one collective call.
    Collective(#[serde(with = "Sense")] Direction),
    OpenOnce,
    /// Of the syncs between an open and a close, only the last stays.
    SyncOnce,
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
    pub fn write_behind() -> Self {
        Change::Set(WRITE_BEHIND.into(), WRITE_BEHIND_SIZE.into())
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
            Change::Collective(direction) => write!(out, "the same {direction}s made collective"),
            Change::OpenOnce => out.write_str("the file kept open"),
            Change::SyncOnce => out.write_str("only the last sync"),
        }
    }
}
