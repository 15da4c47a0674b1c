//! The caches of GlusterFS's client, which lie behind the kernel's and heed no advice.
//!
//! For a second, `md-cache` answers with a file's name and attributes, and `quick-read` with the contents of a
//! small file. `write-behind` holds writes until a flush.

use std::{
    fs, io,
    os::fd::{AsFd, AsRawFd},
    path::Path,
    thread,
    time::{Duration, Instant, SystemTime},
};

use crate::{descriptor::Descriptor, names::folder_of, os};

const CACHES: [&str; 6] =
    ["md-cache", "quick-read", "write-behind", "io-cache", "read-ahead", "open-behind"];

pub(crate) const TIMEOUT: Duration = Duration::from_secs(1);

/// Whether the client at a mount point has any of them. It lists its parts in a hidden folder.
pub(crate) fn has_caches(mount_point: &Path) -> bool {
    let is_cache = |name: &str| CACHES.iter().any(|cache| name.ends_with(cache));
    fs::read_dir(mount_point.join(".meta/graphs/active")).map_or(true, |mut parts| {
        parts.any(|part| part.map_or(true, |it| is_cache(&it.file_name().to_string_lossy())))
    })
}

/// The answer to a sync brings `md-cache` up to date. `quick-read` checks its copy against the
/// attributes that come with a listing of the file's folder.
pub(crate) fn refresh(file: &Descriptor) -> io::Result<()> {
    let start = Instant::now();
    // A failure is kept for a sync of the program's, and a volume that is read-only may refuse.
    let _ = file.sync();
    // An old change has outlived every copy.
    if os::current_version(file.as_fd())?.is_settled(SystemTime::now()) {
        return Ok(());
    }
    let is_listed = || {
        let path = fs::read_link(format!("/proc/self/fd/{}", file.as_fd().as_raw_fd())).ok()?;
        let entries = fs::read_dir(folder_of(&path)).ok()?.flatten();
        let mut in_time = entries.take_while(|_| start.elapsed() < TIMEOUT);
        in_time.find(|entry| Some(&*entry.file_name()) == path.file_name())
    };
    if !file.is_unlinked()? && is_listed().is_none() {
        thread::sleep(TIMEOUT.saturating_sub(start.elapsed()));
    }
    Ok(())
}
