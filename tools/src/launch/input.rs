//! Standard input for rank 0.

use std::{
    io::{self, IsTerminal},
    process::Stdio,
    thread,
    time::Duration,
};

/// How often a launcher in the background looks whether it has the terminal again.
const RETRY: Duration = Duration::from_millis(250);

/// A file or a pipe is handed over as it is, so that what rank 0 leaves stays unread. A terminal
/// serves only the foreground process group, which the ranks are not in, so it is copied.
pub(super) fn forward() -> io::Result<Stdio> {
    if !io::stdin().is_terminal() {
        return Ok(Stdio::inherit());
    }
    let (reader, mut writer) = io::pipe()?;
    // SAFETY: ignoring a signal installs no code. Reads in the background now fail with `EIO`,
    // where they would have stopped the launcher.
    unsafe { libc::signal(libc::SIGTTIN, libc::SIG_IGN) };
    thread::Builder::new().spawn(move || {
        let in_background = |error: io::Error| error.raw_os_error() == Some(libc::EIO);
        while io::copy(&mut io::stdin(), &mut writer).is_err_and(in_background) {
            thread::sleep(RETRY);
        }
    })?;
    Ok(reader.into())
}
