//! Lustre's stripes: asking for them when a file is created, and reading them back.
//!
//! The structures are those of Lustre's `lustre_user.h`: packed, in the machine's byte order.

use std::{
    fs::File,
    io,
    os::fd::{AsFd, AsRawFd},
    path::Path,
};

use mpio_engine::{
    driver::{OpenMode, Striping},
    hints::{Hints, Key, Value},
};
use rustix::{fs::OFlags, ioctl::opcode};

use crate::{
    hints::{START_IODEVICE, STRIPING_FACTOR},
    mount::{FileSystem, Mount},
    names::folder_of,
    os::Status,
};

const SET_STRIPE: u32 = opcode::write::<libc::c_long>(b'f', 154) as u32;
const GET_STRIPE: u32 = opcode::write::<libc::c_long>(b'f', 155) as u32;
const COUNT_TARGETS: u32 = opcode::read::<libc::c_long>(b'f', 168) as u32;
/// Creates a file that has no layout yet.
const DELAY_CREATE: OFlags =
    OFlags::from_bits_retain(0o100_000_000).union(OFlags::NOCTTY).union(OFlags::ASYNC);

const MAGIC_V1: u32 = 0x0BD1_0BD0;
const MAGIC_V3: u32 = 0x0BD3_0BD0;
const MAGIC_COMPOSITE: u32 = 0x0BD6_0BD0;
const RAID0: u32 = 0x1;
/// Marks a component that only reserves room for the one before it to grow.
const EXTENSION: u32 = 0x40;
const ANY_TARGET: u16 = 0xFFFF;
const EVERY_TARGET: u16 = 0xFFFF;
/// Stripe counts from here up stand for all the targets, once or several times over.
const LEAST_FOR_EVERY_TARGET: u16 = 0xFFE0;
const MIN_UNIT: u64 = 64 << 10;
/// A layout is an extended attribute, which Linux limits to this size.
const MAX_LAYOUT_LEN: usize = 64 << 10;

/// The control calls of an open file.
pub(crate) trait Control {
    /// Lustre reads the request from the start of `buffer`, and answers in it.
    fn control(&self, request: u32, buffer: &mut [u8; MAX_LAYOUT_LEN]) -> io::Result<()>;
}

impl<F: AsFd> Control for F {
    fn control(&self, request: u32, buffer: &mut [u8; MAX_LAYOUT_LEN]) -> io::Result<()> {
        if Mount::of(self.as_fd(), &Status::of(self.as_fd())?).system != FileSystem::Lustre {
            return Err(io::ErrorKind::Unsupported.into());
        }
        // SAFETY: the file is on Lustre, whose answer to each of our requests fits the buffer.
        if unsafe { libc::ioctl(self.as_fd().as_raw_fd(), request as _, buffer.as_mut_ptr()) } < 0 {
            return Err(io::Error::last_os_error());
        }
        Ok(())
    }
}

fn ask(file: &impl Control, request: u32, question: &[u8]) -> io::Result<Vec<u8>> {
    let mut buffer = question.to_vec();
    buffer.resize(MAX_LAYOUT_LEN, 0);
    file.control(request, buffer.first_chunk_mut().expect("it was just resized"))?;
    Ok(buffer)
}

/// The file system of the file, or of the folder in which it would be created.
fn file_system(path: &Path) -> io::Result<FileSystem> {
    let status = rustix::fs::statfs(path).or_else(|_| rustix::fs::statfs(folder_of(path)))?;
    Ok(FileSystem::of(&status))
}

pub(crate) fn holds(path: &Path) -> bool {
    file_system(path).is_ok_and(|system| system == FileSystem::Lustre)
}

pub(crate) fn require(path: &Path) -> io::Result<()> {
    if file_system(path)? != FileSystem::Lustre {
        let fault = "it is not on a Lustre file system; `stripe:` stripes a file anywhere";
        return Err(io::Error::new(io::ErrorKind::Unsupported, fault));
    }
    Ok(())
}

/// The layout that the hints ask for. A zero leaves the choice to the file system.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Request {
    unit: u32,
    count: u16,
    first_target: u16,
}

impl Request {
    pub fn from_hints(hints: &Hints) -> Option<Self> {
        let unit = hints.number(Key::StripingUnit).unwrap_or(0).next_multiple_of(MIN_UNIT);
        let count = hints.number(STRIPING_FACTOR.key());
        let first_target = hints.number(START_IODEVICE.key());
        let wants_all = hints.given(STRIPING_FACTOR.key()) == Some(&Value::All);
        // Any layout replaces the folder's default. As in ROMIO, one that names no count gets every
        // target, rather than the file system's default, which is usually one.
        (wants_all || unit > 0 || count > Some(0) || first_target.is_some()).then_some(Self {
            unit: unit.min((1 << 32) - MIN_UNIT) as u32,
            count: count.map_or(EVERY_TARGET, |count| count as u16),
            first_target: first_target.map_or(ANY_TARGET, |index| index as u16),
        })
    }

    /// A `lov_user_md_v1`.
    fn encode(self) -> Vec<u8> {
        let fields: [&[u8]; 6] = [
            &MAGIC_V1.to_ne_bytes(),
            &RAID0.to_ne_bytes(),
            &[0; 16],
            &self.unit.to_ne_bytes(),
            &self.count.to_ne_bytes(),
            &self.first_target.to_ne_bytes(),
        ];
        fields.concat()
    }

    /// Opens a file, giving it this layout if it has none and Lustre agrees.
    pub fn create<F: Control>(
        self,
        how: OpenMode,
        open: impl Fn(OpenMode, OFlags) -> io::Result<F>,
    ) -> io::Result<F> {
        let file = open(how, DELAY_CREATE)?;
        match ask(&file, SET_STRIPE, &self.encode()) {
            // The file has no layout, so writes would fail. A plain open gives it the default.
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => {
                drop(file);
                open(OpenMode { exclusive: false, ..how }, OFlags::empty())
            }
            _ => Ok(file),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Layout {
    pub striping: Striping,
    pub first_target: Option<u64>,
}

/// How many targets the file system has, which only a folder can be asked.
pub(crate) fn count_targets(path: &Path) -> Option<u32> {
    word(&ask(&File::open(folder_of(path)).ok()?, COUNT_TARGETS, &[]).ok()?, 0)
}

/// The file's stripes. Of a composite layout, those of the last component, which holds the bulk
/// of a large file.
pub(crate) fn layout(file: &impl Control, all_targets: impl Fn() -> Option<u32>) -> Option<Layout> {
    // Asked with a plain magic, Lustre would pick a component by the file's size at that moment,
    // and ranks might hear of different ones.
    let answer = ask(file, GET_STRIPE, &MAGIC_COMPOSITE.to_ne_bytes()).ok()?;
    if word(&answer, 0)? != MAGIC_COMPOSITE {
        return decode_plain(&answer, all_targets);
    }
    let entries = answer[32..].chunks_exact(48).take(half(&answer, 14)?.into());
    entries.rev().find_map(|entry| {
        let (flags, start, len) = (word(entry, 4)?, word(entry, 24)?, word(entry, 28)?);
        let component = answer.get(start as usize..)?.get(..len as usize)?;
        (flags & EXTENSION == 0).then(|| decode_plain(component, &all_targets))?
    })
}

/// Reads a `lov_user_md_v1` or `lov_user_md_v3`.
fn decode_plain(bytes: &[u8], all_targets: impl Fn() -> Option<u32>) -> Option<Layout> {
    let objects = match word(bytes, 0)? {
        MAGIC_V1 => 32,
        MAGIC_V3 => 48,
        _ => return None,
    };
    let (pattern, unit) = (word(bytes, 4)?, word(bytes, 24)?.into());
    let targets = match half(bytes, 28)? {
        LEAST_FOR_EVERY_TARGET.. => all_targets()?.into(),
        count => count.into(),
    };
    // A component that is not in use yet lists no objects.
    let first_target = word(bytes, objects + 20).map(u64::from);
    (pattern & RAID0 != 0 && unit > 0 && targets > 0)
        .then_some(Layout { striping: Striping { unit, targets }, first_target })
}

fn word(bytes: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_ne_bytes(*bytes.get(at..)?.first_chunk()?))
}

fn half(bytes: &[u8], at: usize) -> Option<u16> {
    Some(u16::from_ne_bytes(*bytes.get(at..)?.first_chunk()?))
}

#[cfg(test)]
mod tests;
