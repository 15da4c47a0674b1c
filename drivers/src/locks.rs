//! Byte-range locks of an open file description.

use std::{
    io,
    ops::Range,
    os::fd::{AsFd, AsRawFd},
};

use mpio_base::thread::without_signals;
use mpio_engine::driver::{Holder, Lock, LockScope, Locks};
use rustix::{fs::FileType, io::Errno};

use crate::{descriptor::Descriptor, mount::FileSystem, os};

/// What Cray's DVS gives for a call that it does not support.
const ENOTSUPP: i32 = 524;
const LAST_BYTE: u64 = i64::MAX as u64;

impl Locks for Descriptor {
    fn try_lock(&self, range: Range<u64>, kind: Lock) -> io::Result<bool> {
        match self.control_lock(libc::F_OFD_SETLK, lock_type(kind), range) {
            // Lustre may report a deadlock between the threads that share a descriptor.
            Err(error)
                if matches!(
                    error.raw_os_error(),
                    Some(libc::EAGAIN | libc::EACCES | libc::EDEADLK)
                ) =>
            {
                Ok(false)
            }
            locked => locked.map(|_| true),
        }
    }

    fn unlock(&self, range: Range<u64>) -> io::Result<()> {
        self.control_lock(libc::F_OFD_SETLK, libc::F_UNLCK, range).map(drop)
    }

    fn holder(&self, range: Range<u64>, kind: Lock) -> io::Result<Option<Holder>> {
        let ask = |command| self.control_lock(command, lock_type(kind), range.clone());
        let Some(found) = ask(libc::F_OFD_GETLK)? else {
            let is_local_answer = self.system() == FileSystem::BeeGfs;
            return if is_local_answer { self.holder_by_trial(range, kind) } else { Ok(None) };
        };
        // The number may be that of a process on another node. The older call passes over this
        // process's own locks, and over no others.
        let is_own = found.l_pid as u32 == std::process::id() && ask(libc::F_GETLK)?.is_none();
        Ok(Some(Holder {
            start: found.l_start as u64,
            is_exclusive: i32::from(found.l_type) == libc::F_WRLCK,
            is_own,
        }))
    }
}

impl Descriptor {
    /// For a client that knows only its own node's locks until it tries to take one. A lock that
    /// reaches to infinity is taken to cover the whole file.
    fn holder_by_trial(&self, range: Range<u64>, kind: Lock) -> io::Result<Option<Holder>> {
        let is_free = |range: Range<u64>, kind| match self.try_lock(range.clone(), kind) {
            Ok(true) => self.unlock(range).map(|()| true),
            // A descriptor that cannot write cannot try an exclusive lock, nor the reverse.
            Err(error) if error.raw_os_error() == Some(libc::EBADF) => Ok(true),
            refused => refused,
        };
        if is_free(range.clone(), kind)? {
            return Ok(None);
        }
        let is_bounded = is_free(LAST_BYTE..LAST_BYTE + 1, Lock::Shared)?;
        Ok(Some(Holder {
            start: if is_bounded { range.start } else { 0 },
            is_exclusive: false,
            is_own: false,
        }))
    }

    /// Returns the lock that the kernel left in the request.
    fn control_lock(
        &self,
        command: i32,
        kind: i32,
        range: Range<u64>,
    ) -> io::Result<Option<libc::flock>> {
        // A length of 0 would mean the whole file, and `/dev/null` is shared with strangers.
        if range.is_empty() || self.status.file_type == FileType::CharacterDevice {
            return Ok(None);
        }
        let signed = |number| i64::try_from(number).map_err(|_| Errno::OVERFLOW);
        let mut request = libc::flock {
            l_type: kind as i16,
            l_whence: libc::SEEK_SET as i16,
            l_start: signed(range.start)?,
            l_len: signed(range.end - range.start)?,
            l_pid: 0,
        };
        // SAFETY: the commands for locks take a pointer to one `flock`, which outlives the call.
        let call = || unsafe { libc::fcntl(self.as_fd().as_raw_fd(), command, &raw mut request) };
        // GlusterFS's client can hang if a signal interrupts it. None of these requests waits for a lock.
        let call = || os::call(call);
        match if self.system().is_local() { call() } else { without_signals(call) } {
            Ok(()) => Ok((i32::from(request.l_type) != libc::F_UNLCK).then_some(request)),
            Err(errno) => Err(match errno.raw_os_error() {
                libc::ENOSYS | libc::ENOLCK | libc::EOPNOTSUPP | libc::EINVAL | ENOTSUPP => {
                    // Where locks are known to work, other clients rely on them.
                    let is_absent = self.mount.locks != LockScope::Global;
                    let kind =
                        if is_absent { io::ErrorKind::Unsupported } else { io::ErrorKind::Other };
                    io::Error::new(kind, errno)
                }
                _ => errno.into(),
            }),
        }
    }
}

fn lock_type(kind: Lock) -> i32 {
    if kind == Lock::Shared { libc::F_RDLCK } else { libc::F_WRLCK }
}

#[cfg(test)]
mod tests {
    use mpio_engine::{driver::OpenMode, hints::Hints};
    use rustix::fs::{FlockOperation, OFlags, fcntl_lock};

    use super::*;

    #[test]
    fn a_trial_finds_a_lock_and_leaves_none() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let open = |write| {
            let how = OpenMode { read: true, write, ..OpenMode::default() };
            Descriptor::open(file.path(), how, &Hints::default(), OFlags::empty()).unwrap()
        };
        let (asker, reader, other) = (open(true), open(false), open(true));
        let start =
            |of: &Descriptor, kind| of.holder_by_trial(10..20, kind).unwrap().map(|it| it.start);
        assert_eq!([start(&asker, Lock::Exclusive), start(&reader, Lock::Exclusive)], [None; 2]);
        assert!(other.try_lock(15..16, Lock::Exclusive).unwrap());
        assert_eq!([start(&asker, Lock::Exclusive), start(&reader, Lock::Shared)], [Some(10); 2]);
        other.unlock(15..16).unwrap();
        fcntl_lock(&file, FlockOperation::NonBlockingLockExclusive).unwrap();
        assert_eq!(start(&asker, Lock::Shared), Some(0));
    }
}
