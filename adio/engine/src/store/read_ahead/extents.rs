//! The ranges of a file that a rank has fetched, or is fetching.

use std::{
    collections::{BTreeMap, VecDeque},
    ops::Range,
    sync::{Arc, OnceLock},
};

use crate::{
    cache::Process,
    driver::Piece,
    store::{Layer, Request},
};

/// What a block takes besides its bytes.
const BLOCK_COST: u64 = 128;

/// Blocks of one length at equal distances.
#[derive(Clone, Copy)]
pub(super) struct Blocks {
    pub start: u64,
    pub len: u64,
    pub stride: u64,
    pub count: u64,
}

impl Blocks {
    pub fn one(range: Range<u64>) -> Self {
        Self { start: range.start, len: range.end - range.start, stride: 0, count: 1 }
    }

    fn starts(self) -> impl Iterator<Item = u64> {
        (0..self.count).map(move |index| self.start + index * self.stride)
    }

    pub fn cost(&self) -> u64 {
        self.count * (self.len + BLOCK_COST)
    }
}

/// One request's blocks. Their cost counts against the process until it is dropped.
pub(super) struct Fetch {
    blocks: Blocks,
    /// Fewer than were asked for if the file ended, and none after a failure.
    bytes: OnceLock<Vec<u8>>,
    process: Arc<Process>,
}

impl Fetch {
    pub async fn fill(&self, below: &impl Layer) {
        let (Blocks { len, count, .. }, mut bytes) = (self.blocks, Vec::new());
        if bytes.try_reserve_exact((len * count) as usize).is_ok() {
            bytes.resize((len * count) as usize, 0);
            let places = self.blocks.starts().zip(bytes.chunks_mut(len as usize));
            let mut pieces = Vec::from_iter(places.map(|(offset, bytes)| Piece { offset, bytes }));
            let got = below.submit(Request::Read(&mut pieces)).await.unwrap_or(0);
            bytes.truncate(got as usize);
        }
        self.bytes.get_or_init(|| bytes);
    }
}

impl Drop for Fetch {
    fn drop(&mut self) {
        self.process.read_ahead.release(self.blocks.cost());
    }
}

/// One block of a fetch, and its position in there.
#[derive(Clone)]
struct Extent {
    end: u64,
    fetch: Arc<Fetch>,
    position: u64,
}

#[derive(Default)]
pub(super) struct Extents {
    /// By their starts. They do not overlap.
    all: BTreeMap<u64, Extent>,
    /// From the oldest to the newest.
    fetches: VecDeque<Arc<Fetch>>,
}

impl Extents {
    /// The cost of the blocks has been reserved. They take the place of extents that start in them.
    pub fn add(&mut self, blocks: Blocks, process: &Arc<Process>) -> Arc<Fetch> {
        let fetch =
            Arc::new(Fetch { blocks, bytes: OnceLock::new(), process: Arc::clone(process) });
        for (index, start) in (0..).zip(blocks.starts()) {
            let end = start + blocks.len;
            while let Some((&old, _)) = self.all.range(start..end).next() {
                self.all.remove(&old);
            }
            let extent = Extent { end, fetch: Arc::clone(&fetch), position: index * blocks.len };
            self.all.insert(start, extent);
        }
        self.fetches.push_back(Arc::clone(&fetch));
        fetch
    }

    /// Says whether there was one.
    pub fn drop_oldest(&mut self) -> bool {
        let Some(oldest) = self.fetches.pop_front() else { return false };
        for start in oldest.blocks.starts() {
            if self.all.get(&start).is_some_and(|it| Arc::ptr_eq(&it.fetch, &oldest)) {
                self.all.remove(&start);
            }
        }
        true
    }

    pub fn is_empty(&self) -> bool {
        self.fetches.is_empty()
    }

    /// Whether the last fetch has met the end of the file.
    pub fn has_met_end(&self) -> bool {
        self.fetches.back().is_some_and(|last| {
            last.bytes
                .get()
                .is_some_and(|it| (it.len() as u64) < last.blocks.len * last.blocks.count)
        })
    }

    fn at(&self, offset: u64) -> Option<(u64, &Extent)> {
        let (&start, extent) = self.all.range(..=offset).next_back()?;
        (offset < extent.end).then_some((start, extent))
    }

    /// The first byte of a range that no extent has, or else the range's end or more.
    pub fn reach(&self, Range { mut start, end }: Range<u64>) -> u64 {
        while let Some((_, extent)) = self.at(start).filter(|_| start < end) {
            start = extent.end;
        }
        start
    }

    /// From the first byte of a range that no extent has, to the last.
    pub fn gap_in(&self, range: &Range<u64>) -> Option<Range<u64>> {
        let start = Some(self.reach(range.clone())).filter(|start| *start < range.end)?;
        Some(start..self.at(range.end - 1).map_or(range.end, |(last, _)| last))
    }

    /// From the end of the extent before a gap to the start of the one after it.
    pub fn room_around(&self, gap: &Range<u64>) -> Range<u64> {
        let before = self.all.range(..gap.start).next_back().map_or(0, |(_, it)| it.end);
        before..self.all.range(gap.end..).next().map_or(u64::MAX, |(start, _)| *start)
    }

    pub fn is_free(&self, range: &Range<u64>) -> bool {
        self.all.range(..range.end).next_back().is_none_or(|(_, last)| last.end <= range.start)
    }

    /// Those that have bytes of a range, which stay whatever becomes of the rest.
    pub fn part(&self, range: &Range<u64>) -> Self {
        let first = self.at(range.start).map_or(range.start, |(start, _)| start);
        let all =
            self.all.range(first..range.end).map(|(start, it)| (*start, it.clone())).collect();
        Self { all, fetches: VecDeque::new() }
    }

    pub fn are_filled(&self) -> bool {
        self.all.values().all(|extent| extent.fetch.bytes.get().is_some())
    }

    /// Fills the pieces, unless a byte is missing.
    pub fn copy(&self, pieces: &mut [Piece<&mut [u8]>]) -> Option<()> {
        for Piece { offset, bytes } in pieces {
            let (mut offset, mut rest) = (*offset, &mut **bytes);
            while !rest.is_empty() {
                let (start, extent) = self.at(offset)?;
                let len = rest.len().min((extent.end - offset) as usize);
                let position = (extent.position + offset - start) as usize;
                let from = extent.fetch.bytes.get()?.get(position..position + len)?;
                rest.split_off_mut(..len)?.copy_from_slice(from);
                offset += len as u64;
            }
        }
        Some(())
    }
}
