//! Reading and writing the selected bytes of one window.

use std::{ops::Range, sync::atomic::Ordering::Relaxed};

use mpio_layout::{Buffer, Layout};

use super::{TwoPhase, coverage::Mask};
use crate::{
    Direction, data::Data, driver::Piece, hints::Switch, independent, plan, view::Selection,
};
use mpio_base::Result;

impl TwoPhase<'_> {
    /// Returns the offset below which the window is valid after a read. The first error is kept in
    /// `outcome`, and from then on no window is transferred.
    pub(super) fn transfer_window(
        &self,
        window: &Range<u64>,
        mask: &Mask,
        bytes: &mut [u8],
        outcome: &mut Result<()>,
    ) -> u64 {
        if self.failed.load(Relaxed) || mask.size() == 0 {
            return window.start;
        }
        let transferred = match self.direction {
            Direction::Read => self.read_window(window, mask, bytes),
            Direction::Write => self.write_window(window.start, mask, bytes).map(|()| window.end),
        };
        transferred.unwrap_or_else(|error| {
            self.failed.store(true, Relaxed);
            *outcome = Err(error);
            window.start
        })
    }

    fn read_window(&self, window: &Range<u64>, mask: &Mask, mut bytes: &mut [u8]) -> Result<u64> {
        let store = &self.file.store;
        let (mut pieces, mut at) = (Vec::new(), 0);
        for block in mask.blocks(plan::reads_through(&self.tuning, store.geometry.cached)) {
            let (piece, rest) = bytes[(block.start - at) as usize..]
                .split_at_mut((block.end - block.start) as usize);
            pieces.push(Piece { offset: window.start + block.start, bytes: piece });
            (bytes, at) = (rest, block.end);
        }
        let mut read = store.begin(Direction::Read, None)?.read(&mut pieces)?;
        for piece in pieces {
            match read.checked_sub(piece.bytes.len() as u64) {
                Some(rest) => read = rest,
                None => return Ok(piece.offset + read),
            }
        }
        Ok(window.end)
    }

    fn write_window(&self, start: u64, mask: &Mask, bytes: &mut [u8]) -> Result<()> {
        let (store, blocks) = (&self.file.store, mask.blocks(0));
        if let [block] = &blocks[..] {
            let piece = Piece {
                offset: start + block.start,
                bytes: &bytes[block.start as usize..block.end as usize],
            };
            store.reserve(start + block.start..start + block.end);
            store.begin(Direction::Write, None)?.write(&[piece])?;
            if self.tuning.writeback == Switch::Enable {
                store.start_writeback(start + block.start..start + block.end);
            }
            return Ok(());
        }
        let layout = Layout::from_blocks(blocks)?;
        let selection = Selection::whole(layout.clone().shifted(start as i64)?);
        // SAFETY: the mask's blocks lie in the window, which is borrowed until this returns.
        let mut data = Data::native(unsafe { Buffer::bytes(bytes.as_mut_ptr(), layout)? });
        independent::transfer(store, Direction::Write, &selection, &mut data, &self.tuning)
            .map(drop)
    }
}
