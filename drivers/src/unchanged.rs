//! Which files have not changed since this process last dropped their pages, so that all pages read since are valid.

use std::collections::VecDeque;

use parking_lot::Mutex;

use crate::os::{Status, Version};

const MOST_FILES: usize = 256;

/// By device and inode, the latest last.
static DROPPED: Mutex<VecDeque<((u64, u64), Version)>> = Mutex::new(VecDeque::new());

pub(crate) fn is_unchanged(file: &Status, now: Version) -> bool {
    DROPPED.lock().contains(&((file.device, file.inode), now))
}

/// The file had this version before its pages were dropped.
pub(crate) fn note_dropped(file: &Status, version: Version) {
    let (mut dropped, id) = (DROPPED.lock(), (file.device, file.inode));
    dropped.retain(|(other, _)| *other != id);
    if dropped.len() == MOST_FILES {
        dropped.pop_front();
    }
    dropped.push_back((id, version));
}
