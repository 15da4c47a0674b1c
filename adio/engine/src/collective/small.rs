//! Small blocks that travel with a collective call's first agreement, for rank 0 to read or write.

use std::ops::Range;

use bincode::{Decode, Encode};
use mpio_base::{Result, buffer_pool, wire::Bytes};
use mpio_layout::Layout;

use crate::{access::Selection, driver::Direction, independent, plan::Plan, store::Store};

/// The blocks of some ranks in the order of those ranks, and in a write their bytes unless those are withheld.
#[derive(Default, Encode, Decode)]
pub(super) struct Blocks {
    /// Offsets and lengths. An ordered call has none until rank 0 has moved the shared pointer.
    pub places: Vec<(u64, u64)>,
    pub bytes: Bytes,
}

impl Blocks {
    #[inline]
    pub fn add(&mut self, selection: &Selection) {
        if selection.len == 0 {
            return;
        }
        if selection.layout().is_contiguous() {
            return self.push(selection.offset_at(0), selection.len);
        }
        selection.runs(&(0..selection.len), &mut |runs| {
            runs.for_each(|offset, len| self.push(offset as u64, len));
        });
    }

    fn push(&mut self, offset: u64, len: u64) {
        match self.places.last_mut() {
            Some((last, before)) if *last + *before == offset => *before += len,
            _ => self.places.push((offset, len)),
        }
    }

    #[inline]
    pub fn append(&mut self, next: Self) {
        next.places.into_iter().for_each(|(offset, len)| self.push(offset, len));
        self.bytes.0.extend_from_slice(&next.bytes.0);
        buffer_pool::give(next.bytes.0);
    }

    /// Reads or writes all the blocks, each byte of the file once. Returns the bytes that were read,
    /// and the offset below which they are valid.
    #[inline]
    pub async fn transfer(self, store: &Store, plan: &Plan, len: u64) -> Result<(Vec<u8>, u64)> {
        let Self { places, bytes: Bytes(mut bytes) } = self;
        if plan.direction == Direction::Read {
            bytes = buffer_pool::take(len as usize);
            bytes.resize(len as usize, 0);
        }
        let end_of_file =
            match places.is_sorted_by(|(offset, len), (next, _)| offset + len <= *next) {
                true => {
                    let blocks = match places[..] {
                        [(offset, len)] => Layout::block(offset as i64, len),
                        _ => Layout::from_blocks(
                            places.iter().map(|&(offset, len)| offset..offset + len),
                        )?,
                    };
                    transfer_packed(store, plan, blocks, &mut bytes).await?
                }
                false => Box::pin(transfer_sorted(store, plan, &places, &mut bytes)).await?,
            };
        if plan.direction == Direction::Write {
            buffer_pool::give(std::mem::take(&mut bytes));
        }
        Ok((bytes, end_of_file))
    }
}

/// Moves ascending blocks whose bytes follow each other, and returns the offset below which they are valid.
async fn transfer_packed(
    store: &Store,
    plan: &Plan,
    blocks: Layout,
    bytes: &mut [u8],
) -> Result<u64> {
    let (size, ends) = (blocks.size(), blocks.clone());
    let moved =
        independent::transfer_blocks(store, plan, blocks, (bytes, Layout::block(0, size))).await?;
    Ok(if moved < size { ends.offset_at(moved) as u64 } else { u64::MAX })
}

/// Moves the blocks through a buffer that holds their union in the order of the file.
async fn transfer_sorted(
    store: &Store,
    plan: &Plan,
    places: &[(u64, u64)],
    bytes: &mut [u8],
) -> Result<u64> {
    let mut by_offset: Vec<usize> = (0..places.len()).collect();
    by_offset.sort_by_key(|&index| places[index].0);
    let (mut union, mut size) = (Vec::<Range<u64>>::new(), 0);
    let mut positions = vec![0; places.len()];
    for index in by_offset {
        let (offset, len) = places[index];
        if union.last().is_none_or(|last| last.end < offset) {
            union.push(offset..offset);
        }
        let end = &mut union.last_mut().expect("it has a block now").end;
        positions[index] = (size - (*end - offset)) as usize;
        size += (offset + len).saturating_sub(*end);
        *end = (offset + len).max(*end);
    }
    let mut sorted = buffer_pool::take(size as usize);
    sorted.resize(size as usize, 0);
    let mut for_each_block = |sorted: &mut [u8], copy: fn(&mut [u8], &mut [u8])| {
        let mut rest = &mut *bytes;
        for (&(_, len), &position) in places.iter().zip(&positions) {
            let block = rest.split_off_mut(..len as usize).expect("the lengths add up");
            copy(block, &mut sorted[position..][..len as usize]);
        }
    };
    if plan.direction == Direction::Write {
        for_each_block(&mut sorted, |block, place| place.copy_from_slice(block));
    }
    let end_of_file =
        transfer_packed(store, plan, Layout::from_blocks(union)?, &mut sorted).await?;
    if plan.direction == Direction::Read {
        for_each_block(&mut sorted, |block, place| block.copy_from_slice(place));
    }
    buffer_pool::give(sorted);
    Ok(end_of_file)
}
