//! Buffered sends. The copies live on the heap; the attached buffer only limits their size.

use mpio_base::{Class, Error, Result, ensure};
use mpio_core::{Request as Operation, Span};
use mpio_file_abi::{Out, export, length};
use parking_lot::Mutex;

use crate::{constants::Opaque, errhandler::NoObject, process::process};

const OVERHEAD: usize = 96;
/// `MPI_BUFFER_AUTOMATIC`.
const AUTOMATIC: Opaque = usize::MAX - 1;

static ATTACHED: Mutex<Option<Attached>> = Mutex::new(None);

struct Attached {
    address: Opaque,
    size: usize,
    /// The unfinished sends, each with the bytes that it takes of the buffer.
    sends: Vec<(Operation, usize)>,
}

/// Sends a copy of `bytes` with `start`.
pub fn send(bytes: &Span, start: impl FnOnce(&Span) -> Operation) -> Result<()> {
    process()?.poll();
    let mut attached = ATTACHED.lock();
    let Attached { address, size, sends } = attached.as_mut().ok_or_else(missing)?;
    sends.retain(|(send, _)| !send.is_done());
    let (needed, used) =
        (bytes.len() + OVERHEAD, sends.iter().map(|(_, room)| room).sum::<usize>());
    let fits = *address == AUTOMATIC || used + needed <= *size;
    ensure!(
        fits,
        Buffer,
        "the message needs {needed} bytes, and the attached buffer has {}",
        *size - used
    );
    sends.push((start(&bytes.snapshot()?), needed));
    Ok(())
}

fn missing() -> Error {
    Error::new(Class::Buffer, "no buffer is attached")
}

fn flush() -> Result<()> {
    let sends = ATTACHED.lock().as_ref().ok_or_else(missing)?.sends.clone();
    sends.iter().try_for_each(|(send, _)| send.wait().result().map(drop))
}

export! {
    fn Buffer_attach<Count>(buffer: Opaque, size: Count) [NoObject] {
        let size = if buffer == AUTOMATIC { 0 } else { length(size)? };
        let mut attached = ATTACHED.lock();
        ensure!(attached.is_none(), Buffer, "a buffer is already attached");
        *attached = Some(Attached { address: buffer, size, sends: Vec::new() });
        Ok(())
    }

    /// Libraries detach to learn whether the program has a buffer, so having none is no error.
    fn Buffer_detach<Count>(buffer_addr: Out<Opaque>, size: Out<Count>) [NoObject] {
        let found = ATTACHED.lock().as_ref().map(|attached| (attached.address, attached.size));
        let (address, len) = found.unwrap_or_default();
        buffer_addr.set(address).and(size.fit(len))?;
        if found.is_some() {
            flush()?;
            ATTACHED.lock().take();
        }
        Ok(())
    }

    fn Buffer_flush() [NoObject] { flush() }
}
