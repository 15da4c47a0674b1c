//! Checks a replay's reads against the data, and its writes against the files, without MPI.

use std::{collections::BTreeMap, ops::Range, path::Path};

use anyhow::{Context, Result, bail, ensure};
use mpio_record::Direction;

use super::{
    data::{self, Content, UNREAD},
    stage::Stage,
};
use crate::{
    rank::verify::{self, Reader},
    replay::{Members, Step},
};

/// The bytes of a file that are read at a time.
const WINDOW: u64 = 64 << 10;

/// A file as it is stored.
struct Stored {
    read: Reader,
    len: u64,
    window: Vec<u8>,
    start: u64,
}

impl Stored {
    fn open(path: &Path) -> Result<Self> {
        let (read, len) = verify::open(path)?;
        Ok(Self { read, len, window: Vec::new(), start: 0 })
    }

    /// Some bytes from an offset on, and none beyond the end of the file.
    fn at(&mut self, offset: u64) -> Result<&[u8]> {
        if offset >= self.len {
            return Ok(&[]);
        }
        if !(self.start..self.start + self.window.len() as u64).contains(&offset) {
            self.start = offset - offset % WINDOW;
            self.window.resize(WINDOW.min(self.len - self.start) as usize, 0);
            (self.read)(&mut self.window, self.start)?;
        }
        Ok(&self.window[(offset - self.start) as usize..])
    }

    fn check(
        &mut self,
        mut block: Range<u64>,
        content: Content,
        expected: &mut Vec<u8>,
    ) -> Result<()> {
        while !block.is_empty() {
            let found = self.at(block.start)?;
            ensure!(!found.is_empty(), "it ends before byte {}", block.start);
            expected.resize(found.len().min((block.end - block.start) as usize), 0);
            content.fill(block.start, expected);
            if found[..expected.len()] != expected[..] {
                let right = found.iter().zip(&*expected).take_while(|(a, b)| a == b).count();
                return wrong(block.start + right as u64, found[right], expected[right]);
            }
            block.start += expected.len() as u64;
        }
        Ok(())
    }
}

fn wrong(offset: u64, found: u8, expected: u8) -> Result<()> {
    bail!("byte {offset} is {found:#04x} instead of {expected:#04x}")
}

/// Checks the stream that a read has delivered.
///
/// The program's barriers are not replayed, so a read may pass another rank's write and find
/// nothing. That is wrong only for bytes that were there from the start, or when all writes came
/// before an open that the whole job waited for.
pub fn read(stage: &Stage, step: &Step, found: &[u8]) -> Result<()> {
    let Some(access) = step.access() else { return Ok(()) };
    let opened = &stage.script.opens[&step.call.handle];
    let (index, selection) = (opened.opening.target, step.selection());
    let (target, content) = (&stage.plan.targets[index], stage.content(index));
    let expected = content.stream(selection.as_ref(), access.bytes)?;
    if found == expected {
        return Ok(());
    }
    let is_placed = !target.has_shared_pointer;
    let initial = target.initial_size.filter(|_| is_placed).unwrap_or(0).min(target.kept_from(0));
    let is_settled = opened.opening.members == Members::All && target.last_write < opened.start;
    let mut stored =
        (is_settled && is_placed).then(|| Stored::open(&stage.path(index))).transpose()?;
    let (mut bytes, mut outcome) = (found.iter().zip(&expected), Ok(()));
    let mut check = |offset: u64, found: u8, expected: u8| {
        let is_stored = match &mut stored {
            Some(stored) => stored.at(offset)?.first() == Some(&expected),
            None => offset < initial,
        };
        if is_stored || ![0, UNREAD].contains(&found) {
            wrong(offset, found, expected)
        } else {
            Ok(())
        }
    };
    data::blocks(selection.as_ref(), access.bytes, |block| {
        for (offset, (&found, &expected)) in block.zip(&mut bytes) {
            if found != expected && outcome.is_ok() {
                outcome = check(offset, found, expected);
            }
        }
    });
    outcome.with_context(|| format!("verification of the data read from {:?} failed", target.path))
}

/// Checks that the files hold what this rank has written, once all ranks have closed them.
pub fn writes(stage: &Stage) -> Result<()> {
    let mut by_target = BTreeMap::<_, Vec<_>>::new();
    for step in stage.script.steps.iter().filter(|step| step.direction() == Some(Direction::Write))
    {
        let target = stage.script.opens[&step.call.handle].opening.target;
        by_target.entry(target).or_default().push(step);
    }
    for (index, steps) in by_target {
        let (target, content) = (&stage.plan.targets[index], stage.content(index));
        let (mut stored, mut expected) = (Stored::open(&stage.path(index))?, Vec::new());
        let mut outcome = Ok(());
        for (step, selection) in steps.iter().filter_map(|step| Some((step, step.selection()?))) {
            let kept = target.kept_from(step.call.start);
            selection.blocks(|block| {
                if outcome.is_ok() {
                    outcome =
                        stored.check(block.start..block.end.min(kept), content, &mut expected);
                }
            });
        }
        outcome.with_context(|| format!("verification of the copy of {:?} failed", target.path))?;
    }
    Ok(())
}
