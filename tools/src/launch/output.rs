//! Merges the output of ranks without mixing their lines.

use std::{io, sync::Arc, time::Duration};

use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    select,
    sync::{Mutex, watch},
    time::sleep,
};

/// An unfinished line that waits this long is a prompt or a progress bar, and is shown.
const PATIENCE: Duration = Duration::from_millis(100);
/// Longer lines are passed on in pieces.
const LONGEST_LINE: usize = 1 << 20;
/// C's buffered streams write to a pipe in multiples of this, wherever the lines end.
const STDIO_BLOCK: usize = 4096;

/// One stream of the launcher, which all ranks write to.
#[derive(Clone)]
pub(super) struct Output(Arc<Mutex<dyn AsyncWrite + Unpin + Send>>);

impl Output {
    pub fn new(sink: impl AsyncWrite + Unpin + Send + 'static) -> Self {
        Self(Arc::new(Mutex::new(sink)))
    }

    /// Copies a pipe to its end, or until it is empty once the job is `over`: a process that has
    /// left the job may keep it open for ever.
    pub async fn copy(
        self,
        mut pipe: impl AsyncRead + Unpin,
        mut over: watch::Receiver<bool>,
    ) -> io::Result<()> {
        let mut held = Vec::new();
        let mut was_block = false;
        loop {
            let before = held.len();
            held.reserve(16 * STDIO_BLOCK);
            let abandoned = async {
                drop(over.wait_for(|&over| over).await);
                sleep(PATIENCE).await;
            };
            let ready = select! {
                biased;
                count = pipe.read_buf(&mut held) => {
                    if count? == 0 {
                        break;
                    }
                    was_block = (held.len() - before) % STDIO_BLOCK == 0;
                    match held[before..].iter().rposition(|&byte| byte == b'\n') {
                        Some(newline) => before + newline + 1,
                        None if held.len() >= LONGEST_LINE => held.len(),
                        None => 0,
                    }
                }
                () = sleep(PATIENCE), if before > 0 && !was_block => before,
                () = abandoned => break,
            };
            self.write(&held[..ready]).await?;
            held.drain(..ready);
        }
        self.write(&held).await
    }

    async fn write(&self, bytes: &[u8]) -> io::Result<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        let mut sink = self.0.lock().await;
        sink.write_all(bytes).await?;
        sink.flush().await
    }
}
