//! Finds the writes whose bytes are all written again later, by any rank of the same open.

use std::{
    collections::{BTreeMap, HashMap},
    ops::Range,
};

use mpio_record::Direction;

use super::{Plan, Script};

/// Writes after so many blocks in all are not looked at.
const MOST_BLOCKS: u64 = 1 << 22;

/// The starts and ends of ranges that do not touch.
#[derive(Default)]
struct Written(BTreeMap<u64, u64>);

impl Written {
    /// Says whether it had all of the block.
    fn add(&mut self, Range { mut start, mut end }: Range<u64>) -> bool {
        let had_it = self.0.range(..=start).next_back().is_some_and(|(_, &last)| last >= end);
        while let Some((&first, &last)) =
            self.0.range(..=end).next_back().filter(|it| *it.1 >= start)
        {
            self.0.remove(&first);
            (start, end) = (start.min(first), end.max(last));
        }
        self.0.insert(start, end);
        had_it
    }
}

impl Plan {
    pub fn find_overwritten(&mut self) {
        let (mut writes, mut blocks) = (Vec::new(), 0_u64);
        for rank in 0..self.ranks {
            let script = Script::of(self, rank);
            for step in script.steps.iter().filter(|it| it.direction() == Some(Direction::Write)) {
                let Some(selection) = step.selection() else { continue };
                blocks = blocks.saturating_add(selection.block_count());
                let open = script.opens[&step.call.handle].opening.name;
                writes.extend((blocks <= MOST_BLOCKS).then_some((
                    step.call.start,
                    script.rank,
                    open,
                    selection,
                )));
            }
        }
        writes.sort_by_key(|write| write.0);
        let mut files = HashMap::<_, Written>::new();
        for (start, rank, open, selection) in writes.into_iter().rev() {
            let (later, mut is_replaced) = (files.entry(open).or_default(), true);
            selection.blocks(|block| is_replaced &= later.add(block));
            self.overwritten.extend(is_replaced.then_some((rank, start)));
        }
    }
}
