//! Lustre's stripes and its lock-ahead.
//!
//! The structures are those of Lustre's `lustre_user.h`: packed, in the machine's byte order.

mod description;
mod lock_ahead;
mod request;
mod site;

use std::{
    fs::File,
    io,
    os::fd::{AsFd, AsRawFd},
    path::Path,
};

use description::Description;
pub(crate) use lock_ahead::Announcement;
use mpio_engine::driver::{OpenMode, Profile, Striping};
use request::Request;
use rustix::{fs::OFlags, ioctl::opcode};

use crate::{
    descriptor::Descriptor,
    layout::{Count, Layout, Opener, Striper, Wish, system_at},
    mount::{FileSystem, Mount},
    names::folder_of,
    os::Status,
};

const SET_STRIPE: u32 = opcode::write::<libc::c_long>(b'f', 154) as u32;
const GET_STRIPE: u32 = opcode::write::<libc::c_long>(b'f', 155) as u32;
/// Creates a file that has no layout yet.
const DELAY_CREATE: OFlags =
    OFlags::from_bits_retain(0o100_000_000).union(OFlags::NOCTTY).union(OFlags::ASYNC);

const MAGIC_V1: u32 = 0x0BD1_0BD0;
/// It adds the name of a pool.
const MAGIC_V3: u32 = 0x0BD3_0BD0;
/// It adds a list of targets too.
const MAGIC_SPECIFIC: u32 = 0x0BD5_0BD0;
const MAGIC_COMPOSITE: u32 = 0x0BD6_0BD0;
const RAID0: u32 = 0x1;
const OVERSTRIPING: u32 = 0x200;
const ANY_TARGET: u16 = 0xFFFF;
const EVERY_TARGET: u16 = 0xFFFF;
/// Stripe counts from here up stand for all the targets, once or several times over.
const LEAST_FOR_EVERY_TARGET: u16 = 0xFFE0;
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

pub(crate) fn require(path: &Path) -> io::Result<()> {
    if system_at(path)? != FileSystem::Lustre {
        let fault = "it is not on a Lustre file system; `stripe:` stripes a file anywhere";
        return Err(io::Error::new(io::ErrorKind::Unsupported, fault));
    }
    Ok(())
}

pub(crate) struct Lustre;

impl Striper for Lustre {
    fn create(
        &self,
        path: &Path,
        wish: &Wish,
        how: OpenMode,
        open: Opener<'_>,
    ) -> io::Result<Descriptor> {
        let may_widen = wish.nodes > 1 && wish.count == Count::Unsaid;
        if !wish.is_hinted() && !may_widen {
            return open(how, OFlags::empty());
        }
        let folder = File::open(folder_of(path)).ok();
        let default = folder.as_ref().and_then(|folder| Description::of(folder).ok());
        // A folder that cannot be read may have a default that is the site's choice.
        if default.is_none() && !wish.is_hinted() {
            return open(how, OFlags::empty());
        }
        let mut default = default.unwrap_or_default();
        if let (0, Some(folder)) = (default.count, &folder) {
            default.count = site::default_count(folder).unwrap_or(1);
        }
        let targets =
            folder.map(|folder| site::targets(&folder, &default.pool)).unwrap_or_default();
        create(&Request::for_wish(wish, &default, &targets, fastrand::usize(..)), how, open)
    }

    fn learn(&self, file: &Descriptor, path: &Path, profile: &mut Profile) -> Option<Layout> {
        let targets =
            |pool: &[u8]| Some(site::targets(&File::open(folder_of(path)).ok()?, pool).len());
        let layout = Description::of(file).ok()?.layout(targets)?;
        profile.striping = Some(Striping { unit: layout.unit, targets: layout.count });
        (profile.unit, profile.uncached_from) = (layout.unit, site::uncached_from(file));
        Some(layout)
    }
}

/// Opens a file. If it has no layout, it gets the first of these that Lustre takes.
fn create<F: Control>(requests: &[Request], how: OpenMode, open: Opener<'_, F>) -> io::Result<F> {
    if requests.is_empty() {
        return open(how, OFlags::empty());
    }
    let file = open(how, DELAY_CREATE)?;
    let has_layout = |request: &Request| match ask(&file, SET_STRIPE, &request.encode()) {
        Err(error) => error.kind() == io::ErrorKind::AlreadyExists,
        Ok(_) => true,
    };
    if requests.iter().any(has_layout) {
        return Ok(file);
    }
    // Writes to a file without a layout would fail. A plain open gives it the default.
    drop(file);
    open(OpenMode { exclusive: false, ..how }, OFlags::empty())
}

fn word(bytes: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_ne_bytes(*bytes.get(at..)?.first_chunk()?))
}

fn half(bytes: &[u8], at: usize) -> Option<u16> {
    Some(u16::from_ne_bytes(*bytes.get(at..)?.first_chunk()?))
}

/// The text before the first zero.
fn terminated(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == 0).next().unwrap_or_default()
}

#[cfg(test)]
mod tests;
