//! Small blocks that travel in the first sweep of a collective write, for rank 0 to write.
//!
//! Writes to one cached file take turns in the kernel anyway, and one rank writing adjacent records
//! with one call takes about half as long as each writing its own.

use crate::{Direction, data::Data, driver::Piece, observe::Method, store::Store, view::Selection};
use mpio_base::Result;

/// File offsets with their bytes.
pub(super) type Records = Vec<(u64, Vec<u8>)>;

/// The record of a contiguous selection.
pub(super) fn pack(store: &Store, selection: &Selection, data: &mut Data) -> Result<Records> {
    store.observer.note(Direction::Write, Method::Records, selection.len);
    Ok(vec![(selection.offset_at(0), data.packed(&store.observer)?)])
}

pub(super) fn write(store: &Store, records: &Records) -> Result<()> {
    let mut pieces: Vec<_> = records
        .iter()
        .map(|(offset, bytes)| Piece { offset: *offset, bytes: &bytes[..] })
        .collect();
    pieces.sort_by_key(|piece| piece.offset);
    for batch in
        pieces.chunk_by(|first, next| first.offset + first.bytes.len() as u64 <= next.offset)
    {
        store.begin(Direction::Write, None)?.write(batch)?;
    }
    Ok(())
}
