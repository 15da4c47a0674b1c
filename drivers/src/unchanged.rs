//! Which files have not changed since this process last dropped their pages, so that all pages read since are valid.

use std::{collections::VecDeque, time::SystemTime};

use parking_lot::Mutex;

use crate::os::{Status, Version};

const MOST_FILES: usize = 256;

/// By device and inode, the latest last.
static DROPPED: Mutex<VecDeque<((u64, u64), Version)>> = Mutex::new(VecDeque::new());

pub(crate) fn is_unchanged(file: &Status, now: Version) -> bool {
    DROPPED.lock().contains(&((file.device, file.inode), now))
}

/// The file had this version before its pages were dropped. Each writer dates its writes by its own
/// clock, and the server keeps only the latest time, so a write need not move a recent one.
pub(crate) fn note_dropped(file: &Status, version: Version, now: SystemTime) {
    if !version.is_settled(now) {
        return;
    }
    let (mut dropped, id) = (DROPPED.lock(), (file.device, file.inode));
    dropped.retain(|(other, _)| *other != id);
    if dropped.len() == MOST_FILES {
        dropped.pop_front();
    }
    dropped.push_back((id, version));
}

#[cfg(test)]
mod tests {
    use std::os::fd::AsFd;

    use super::*;
    use crate::os;

    #[test]
    fn only_an_old_version_of_the_same_file_is_trusted() {
        let [file, other] = [(); 2].map(|()| tempfile::tempfile().unwrap());
        let [status, other_status] = [&file, &other].map(|it| Status::of(it.as_fd()).unwrap());
        let (version, now) = (os::current_version(file.as_fd()).unwrap(), SystemTime::now());
        note_dropped(&status, version, now);
        assert!(!is_unchanged(&status, version));
        note_dropped(&status, version, now + 2 * os::LONG_AGO);
        assert!(is_unchanged(&status, version) && !is_unchanged(&other_status, version));
        file.set_len(1).unwrap();
        assert!(!is_unchanged(&status, os::current_version(file.as_fd()).unwrap()));
    }
}
