//! What a client knows of its file system: the targets, the pools, and its own settings.

use std::{ffi::OsStr, fs, os::unix::ffi::OsStrExt, path::Path, str::FromStr};

use rustix::ioctl::opcode;

use super::{Control, ask, terminated, word};

pub(super) const COUNT_TARGETS: u32 = opcode::read::<libc::c_long>(b'f', 168) as u32;
/// `OBD_IOC_GETDTNAME`, and what it was before Lustre 2.15.
pub(super) const GET_NAME: [u32; 2] = [
    opcode::read::<[u8; 128]>(b'f', 127) as u32,
    opcode::read_write::<libc::c_long>(b'f', 131) as u32,
];

/// Of the form `FSNAME-clilov-ADDRESS`.
fn client_name(file: &impl Control) -> Option<String> {
    let answer = GET_NAME.into_iter().find_map(|request| ask(file, request, &[]).ok())?;
    Some(String::from_utf8_lossy(terminated(&answer)).into())
}

fn setting<T: FromStr>(path: String) -> Option<T> {
    fs::read_to_string(format!("/sys/fs/lustre/{path}")).ok()?.trim().parse().ok()
}

/// The count of stripes where no folder has a default.
pub(super) fn default_count(folder: &impl Control) -> Option<u16> {
    setting::<i32>(format!("lov/{}/stripecount", client_name(folder)?)).map(|count| count as u16)
}

/// The size from which hybrid I/O makes a buffered write direct, or 0.
pub(super) fn uncached_from(file: &impl Control) -> u64 {
    let threshold = || {
        let mount = client_name(file)?.replace("-clilov-", "-");
        setting(format!("llite/{mount}/hybrid_io")).filter(|&is_on: &u8| is_on != 0)?;
        setting(format!("llite/{mount}/hybrid_io_write_threshold_bytes"))
    };
    threshold().unwrap_or(0)
}

/// The indexes of a pool's targets. Without a pool that can be read, those of the file system's,
/// taken to be numbered from 0.
pub(super) fn targets(folder: &impl Control, pool: &[u8]) -> Vec<u32> {
    let of_pool = || {
        let client = Path::new("/proc/fs/lustre/lov").join(client_name(folder)?);
        let members =
            fs::read_to_string(client.join("pools").join(OsStr::from_bytes(pool))).ok()?;
        Some(indexes(&members)).filter(|it| !it.is_empty())
    };
    let of_all = || Some((0..word(&ask(folder, COUNT_TARGETS, &[]).ok()?, 0)?).collect());
    (!pool.is_empty()).then(of_pool).flatten().or_else(of_all).unwrap_or_default()
}

/// Reads lines of the form `FSNAME-OST000a_UUID`.
pub(super) fn indexes(members: &str) -> Vec<u32> {
    let index = |line: &str| {
        u32::from_str_radix(line.strip_suffix("_UUID")?.rsplit("-OST").next()?, 16).ok()
    };
    members.lines().filter_map(index).collect()
}
