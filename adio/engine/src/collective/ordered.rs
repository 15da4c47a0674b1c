//! Ordered access: one sweep gives each rank its offset by a prefix sum. Small records travel in
//! that same sweep, and rank 0 moves them all with one system call.

use bincode::{Decode, Encode};

use super::Collective;
use crate::{
    Direction,
    data::Data,
    independent,
    plan::Tuning,
    team::{Call, Merge},
    view::Tiling,
};
use mpio_base::{Result, wire::Bytes};

/// The most bytes of one rank, and of all, that are cheaper to send than to read or write.
const SMALL_RECORD: u64 = 4 << 10;
const SMALL_TOTAL: u64 = 64 << 10;

/// The records of a subtree: how long they are together, and whether they are all small.
#[derive(Encode, Decode)]
struct Records {
    len: u64,
    /// In a read it stays empty.
    small: Option<Bytes>,
}

impl Merge for Records {
    fn merge(&mut self, next: Self) -> Result<(), String> {
        self.len = self.len.saturating_add(next.len);
        match (&mut self.small, next.small) {
            (Some(Bytes(bytes)), Some(Bytes(more))) if self.len <= SMALL_TOTAL => {
                bytes.extend_from_slice(&more)
            }
            _ => self.small = None,
        }
        Ok(())
    }
}

#[derive(Encode, Decode)]
enum Share {
    /// The offset of a subtree's first record, in etypes.
    At(i64),
    /// Rank 0 has done it; in a read, with what there was of the subtree's records.
    Done(Bytes),
}

/// `reserve` advances the shared file pointer on rank 0. `uniform` says that all ranks see the file
/// alike, so that one can act for the others.
pub(crate) async fn ordered(
    file: &Collective,
    direction: Direction,
    (tiling, uniform): (&Tiling, bool),
    data: &mut Data,
    tuning: &Tuning,
    reserve: impl FnOnce(i64) -> i64,
) -> Result<u64> {
    let (team, observer, len) = (&file.team, &file.store.observer, data.size());
    let call = if direction == Direction::Read { Call::ReadOrdered } else { Call::WriteOrdered };
    let mine = match (uniform && len <= SMALL_RECORD, direction) {
        (false, _) => Ok(None),
        // Converting after the sweep could fail with nobody left to tell.
        (true, Direction::Read) => Ok(data.unconverted().map(|_| Bytes::default())),
        (true, Direction::Write) => data.packed(observer).map(|bytes| Some(Bytes(bytes))),
    };
    // Where each child's records start, and after the last where they all end.
    let mut starts = Vec::with_capacity(16);
    starts.push(len);
    let note =
        |records: &Records| starts.push(records.len.saturating_add(starts[starts.len() - 1]));
    let merged = team.up(call, mine.map(|small| Records { len, small }), note).await;

    let decide = |Records { len, small }| {
        let offset = reserve(tiling.etypes(len)?);
        let selection = tiling.select(offset, len)?;
        let Some(Bytes(mut bytes)) = small else {
            return Ok(Share::At(offset));
        };
        bytes.resize(len as usize, 0);
        let moved =
            independent::transfer_few(&file.store, direction, &selection, &mut bytes, tuning)?;
        bytes.truncate(if direction == Direction::Read { moved as usize } else { 0 });
        Ok(Share::Done(Bytes(bytes)))
    };
    let split = |share: &mut Share, child: usize| match share {
        Share::At(offset) => Share::At(*offset + (starts[child] / tiling.etype_size.max(1)) as i64),
        Share::Done(Bytes(bytes)) => {
            Share::Done(Bytes(bytes.split_off(bytes.len().min(starts[child] as usize))))
        }
    };
    match (team.down(call, merged, decide, split).await?, direction) {
        (Share::Done(_), Direction::Write) => Ok(len),
        (Share::Done(Bytes(bytes)), Direction::Read) => {
            data.unpack(0, &bytes, observer).map(|()| bytes.len() as u64)
        }
        (Share::At(offset), _) => match tiling.select(offset, len) {
            Ok(selection) => {
                Box::pin(file.transfer(call, direction, &selection, data, tuning)).await
            }
            Err(error) => Err(team.refuse(call, error).await),
        },
    }
}
