//! BeeGFS's stripe patterns. The structures are those of its `beegfs_client.h`.
//!
//! Its targets have no locks that writers could take from each other. So a pattern aligns the file
//! domains, but does not limit how many ranks write.

use std::{
    ffi::{CString, c_char},
    fs::File,
    io,
    os::{
        fd::{AsFd, AsRawFd},
        unix::ffi::OsStrExt,
    },
    path::Path,
};

use mpio_engine::driver::{OpenMode, Profile};
use rustix::{fs::OFlags, ioctl::opcode};

use crate::{
    descriptor::Descriptor,
    layout::{Count, Layout, Opener, Striper, Wish},
    names::folder_of,
    os,
};

const GET_STRIPE_INFO: u32 = opcode::read::<StripeInfo>(b'f', 25) as u32;
const MAKE_FILE: u32 = opcode::write::<NewFile>(b'f', 27) as u32;
const MIN_CHUNK: u64 = 64 << 10;
const MAX_CHUNK: u64 = 1 << 31;
/// A server gives a file no more targets than it has.
const EVERY_TARGET: u32 = u16::MAX as u32;

#[derive(Default)]
#[repr(C)]
struct StripeInfo {
    pattern: u32,
    chunk: u32,
    targets: u16,
}

/// A zero stands for the folder's default.
#[repr(C)]
struct NewFile {
    name: *const c_char,
    permissions: u32,
    targets: u32,
    chunk: u32,
}

impl NewFile {
    fn new(name: &CString, wish: &Wish) -> Self {
        let chunk = wish.unit.map(|unit| unit.clamp(MIN_CHUNK, MAX_CHUNK).next_power_of_two());
        let targets = match wish.count {
            Count::Unsaid | Count::Default => 0,
            Count::Exactly(count) => count as u32,
            Count::OnEveryTarget => EVERY_TARGET,
        };
        let (name, permissions) = (name.as_ptr(), wish.permissions.bits());
        Self { name, permissions, targets, chunk: chunk.unwrap_or(0) as u32 }
    }
}

/// # Safety
/// The file is on BeeGFS, and the request takes a `T`.
unsafe fn control<T>(file: impl AsFd, request: u32, argument: &mut T) -> io::Result<()> {
    let (file, argument) = (file.as_fd().as_raw_fd(), std::ptr::from_mut(argument));
    // SAFETY: as the caller promises.
    Ok(os::call(|| unsafe { libc::ioctl(file, request as _, argument) })?)
}

pub(crate) struct BeeGfs;

impl Striper for BeeGfs {
    fn create(
        &self,
        path: &Path,
        wish: &Wish,
        how: OpenMode,
        open: Opener<'_>,
    ) -> io::Result<Descriptor> {
        let make = || {
            let name = CString::new(path.file_name().unwrap_or_default().as_bytes())?;
            // SAFETY: the folder is on BeeGFS, and the name outlives the call.
            unsafe {
                control(File::open(folder_of(path))?, MAKE_FILE, &mut NewFile::new(&name, wish))
            }
        };
        // After a failure, the plain open makes the file or says what is wrong.
        let is_made = wish.is_hinted() && make().is_ok();
        open(OpenMode { exclusive: how.exclusive && !is_made, ..how }, OFlags::empty())
    }

    fn learn(&self, file: &Descriptor, _: &Path, profile: &mut Profile) -> Option<Layout> {
        let mut info = StripeInfo::default();
        // SAFETY: the file is on BeeGFS, and this is the request's structure.
        unsafe { control(file, GET_STRIPE_INFO, &mut info) }.ok().filter(|()| info.chunk > 0)?;
        profile.unit = info.chunk.into();
        Some(Layout {
            unit: profile.unit,
            count: info.targets.into(),
            first_target: None,
            ratio: 1,
        })
    }
}

#[cfg(test)]
mod tests {
    use std::mem::offset_of;

    use mpio_engine::hints::Hints;

    use super::*;
    use crate::mount::FileSystem;

    #[test]
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    fn requests_have_the_numbers_and_fields_of_the_header() {
        assert_eq!([GET_STRIPE_INFO, MAKE_FILE], [0x800C_6619, 0x4018_661B]);
        assert_eq!([offset_of!(StripeInfo, chunk), offset_of!(StripeInfo, targets)], [4, 8]);
        assert_eq!([offset_of!(NewFile, targets), offset_of!(NewFile, chunk)], [12, 16]);
    }

    #[test]
    fn a_chunk_is_a_power_of_two_from_64_kib() {
        for (hints, wanted) in [
            ("striping_unit=1", (64 << 10, 0)),
            ("striping_unit=3m;striping_factor=6", (4 << 20, 6)),
            ("striping_unit=4g;striping_factor=-1", (1 << 31, 65535)),
            ("striping_factor=2", (0, 2)),
        ] {
            let file = NewFile::new(&CString::default(), &Wish::new(&Hints::from_list(hints), 1));
            assert_eq!(((file.chunk, file.targets), file.permissions), (wanted, 0o666), "{hints}");
        }
    }

    /// A local file system refuses the requests, as an old client would.
    #[test]
    fn a_refused_pattern_leaves_a_plain_file() {
        let (folder, hints) = (tempfile::tempdir().unwrap(), Hints::from_list("striping_factor=2"));
        let path = folder.path().join("data");
        let how = OpenMode { exclusive: true, ..OpenMode::CREATE };
        let open = |how, flags| Descriptor::open(&path, how, &hints, flags);
        let create = || BeeGfs.create(&path, &Wish::new(&hints, 1), how, &open);
        let mut file = create().unwrap();
        assert_eq!(create().err().map(|it| it.kind()), Some(io::ErrorKind::AlreadyExists));
        file.mount.system = FileSystem::BeeGfs;
        let mut profile = file.profile();
        assert_eq!(BeeGfs.learn(&file, &path, &mut profile), None);
        assert!(profile.cache.keeps_writes() && profile.locks_by_process);
    }
}
