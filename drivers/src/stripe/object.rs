//! An object's label: whose object it is, and how long it must be.
//!
//! Every rank that wrote to an object brings the length in its label up to date at a sync or
//! close. They take no lock for that, so a reader may meet a label that is being replaced.
//!
//! Until then, a *mark* after the label says how far a write has reached. A crash may lose that write
//! and keep the mark, so it counts only on the running kernel and device that it was made on.

use std::io;

use mpio_engine::driver::Piece;

use super::{
    damage::damaged,
    format::{Id, LABEL_LEN, Label},
};
use crate::{descriptor::Descriptor, transfer::move_one};

/// How often a fault must be seen before it is believed.
const LOOKS: usize = 4;

fn patiently<T>(look: impl Fn() -> io::Result<T>) -> io::Result<T> {
    (1..LOOKS).fold(look(), |seen, _| {
        seen.or_else(|_| {
            std::thread::yield_now();
            look()
        })
    })
}

pub(super) fn read_label(object: &Descriptor) -> io::Result<Label> {
    let mut bytes = [0; LABEL_LEN];
    let len = move_one(object, Piece { offset: 0, bytes: &mut bytes[..] })?;
    Label::decode(&bytes[..len as usize])
}

fn write_label(object: &Descriptor, label: Label) -> io::Result<()> {
    move_one(object, Piece { offset: 0, bytes: &label.encode()[..] })?;
    // A label that waited in this client's cache could later replace a newer one.
    object.close_duplicate()
}

/// A mark is a length, and a word that ties it to this client. Zeros are none.
fn check_word(object: &Descriptor, len: u64) -> u64 {
    if len == 0 { 0 } else { object.id().device ^ len.rotate_left(32) }
}

fn write_mark(object: &Descriptor, len: u64) -> io::Result<()> {
    let bytes = [len, check_word(object, len)].map(u64::to_le_bytes);
    move_one(object, Piece { offset: LABEL_LEN as u64, bytes: bytes.as_flattened() }).map(drop)
}

/// Marks the object's length, which a write has just made at least `end`. As with a label, whoever
/// writes last has seen that it is right.
pub(super) fn mark(object: &Descriptor, end: u64) -> io::Result<()> {
    let mut len = end;
    for _ in 0..LOOKS {
        write_mark(object, len)?;
        let marked = std::mem::replace(&mut len, object.cached_size()?);
        if len <= marked {
            break;
        }
    }
    Ok(())
}

/// The length in the mark, and whether that was made here.
fn read_mark(object: &Descriptor) -> io::Result<(u64, bool)> {
    let mut bytes = [[0; 8]; 2];
    move_one(object, Piece { offset: LABEL_LEN as u64, bytes: bytes.as_flattened_mut() })?;
    let [len, word] = bytes.map(u64::from_le_bytes);
    Ok((len, word == check_word(object, len)))
}

fn erase_mark(object: &Descriptor) -> io::Result<()> {
    match read_mark(object)? {
        (0, _) => Ok(()),
        _ => write_mark(object, 0).and_then(|()| object.close_duplicate()),
    }
}

pub(super) fn initialise(object: &Descriptor, label: Label) -> io::Result<()> {
    object.set_size(label.len)?;
    write_label(object, label)
}

/// Checks that this is the right object and has lost nothing; returns its label and length.
pub(super) fn verify(object: &Descriptor, id: Id, index: usize) -> io::Result<(Label, u64)> {
    patiently(|| {
        object.refresh_at_open()?;
        let label = read_label(object)?;
        let (marked, counts) = read_mark(object)?;
        let (len, least) = (object.size()?, if counts { label.len.max(marked) } else { label.len });
        if label.id != id {
            Err(damaged("it is foreign: it belongs to another striped file"))
        } else if label.index as usize != index {
            Err(damaged(format!("it is misplaced: it is object {}, not {index}", label.index)))
        } else if len < least {
            Err(damaged(format!("it is damaged: it was cut from {least} to {len} bytes")))
        } else {
            Ok((label, len))
        }
    })
}

/// Records and returns the object's length. Whoever writes a label last has seen that it is right.
pub(super) fn seal(object: &Descriptor, id: Id, index: usize) -> io::Result<u64> {
    let (label, mut len) = verify(object, id, index)?;
    let mut recorded = label.len;
    // Growth without end means another writer, which will record it in its turn.
    for _ in 0..LOOKS {
        if recorded == len {
            break;
        }
        write_label(object, Label { len, ..label })?;
        (recorded, len) = (len, object.size()?);
    }
    erase_mark(object).map(|()| recorded)
}

pub(super) fn resize(object: &Descriptor, id: Id, index: usize, len: u64) -> io::Result<u64> {
    let (label, _) = verify(object, id, index)?;
    if len < label.len {
        write_label(object, Label { len, ..label })?;
    }
    erase_mark(object)?;
    object.set_size(len)?;
    seal(object, id, index)
}

pub(super) fn give_to(object: &Descriptor, owner: u64) -> io::Result<()> {
    write_label(object, Label { owner, ..read_label(object)? }).and_then(|()| object.sync())
}
