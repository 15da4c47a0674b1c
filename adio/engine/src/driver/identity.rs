//! Telling whether two opens are of one file.

use std::path::PathBuf;

use bincode::{Decode, Encode};

/// Which file a driver has open. An inode number counts only on its device, or on its server.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Encode, Decode)]
pub struct FileId {
    pub inode: u64,
    /// Stands for the running kernel and its device.
    pub device: u64,
    /// Stands for a shared file system, if its mount says which one it is.
    pub server: Option<u64>,
    /// Whether the file lies on a disk or in the memory of this machine.
    pub is_local: bool,
}

impl FileId {
    /// `None` if the ids do not show whether they are of one file.
    pub fn is_same(&self, other: &Self) -> Option<bool> {
        if self.device == other.device || self.is_local && other.is_local {
            return Some((self.device, self.inode) == (other.device, other.inode));
        }
        // Inode numbers need not agree between the clients of every file system.
        (self.server.is_some() && (self.server, self.inode) == (other.server, other.inode))
            .then_some(true)
    }

    /// Whether nothing shows the ids to be of different files.
    pub fn may_be(&self, other: &Self) -> bool {
        self.is_same(other).unwrap_or(self.inode == other.inode)
    }
}

/// The file that another rank has open.
#[derive(Clone, Debug, Default, Encode, Decode)]
pub struct Original {
    pub id: FileId,
    /// Other ways to it than its name, to be tried in this order.
    pub paths: Vec<PathBuf>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_inode_number_alone_shows_nothing() {
        let id = |inode, device, server, is_local| FileId { inode, device, server, is_local };
        for (first, second, is_same) in [
            (id(7, 1, None, true), id(7, 1, None, true), Some(true)),
            (id(7, 1, None, true), id(7, 2, None, true), Some(false)),
            (id(7, 1, None, false), id(8, 1, None, false), Some(false)),
            (id(7, 1, None, false), id(7, 2, None, false), None),
            (id(7, 1, None, true), id(7, 2, Some(5), false), None),
            (id(7, 1, Some(5), false), id(7, 2, Some(5), false), Some(true)),
            (id(7, 1, Some(5), false), id(7, 2, Some(6), false), None),
            (id(7, 1, Some(5), false), id(8, 2, Some(5), false), None),
        ] {
            assert_eq!(first.is_same(&second), is_same, "{first:?} {second:?}");
        }
    }
}
