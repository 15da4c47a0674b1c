//! Waiting for a lock on a file.

use std::{
    io::{ErrorKind, Result},
    thread,
    time::Duration,
};

const PAUSE: Duration = Duration::from_millis(1);

/// Repeats a request until it is granted or fails for good. It may itself wait for the lock.
///
/// Lustre takes all the threads that share an open file for one, and Linux does so for the locks
/// of a process. They report a deadlock if two such owners wait for each other, even though the
/// threads that hold the locks are about to release them.
pub fn wait_for_lock(mut request: impl FnMut() -> Result<bool>) -> Result<()> {
    loop {
        match request() {
            Ok(true) => return Ok(()),
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) if error.kind() != ErrorKind::Deadlock => return Err(error),
            _ => thread::sleep(PAUSE),
        }
    }
}
