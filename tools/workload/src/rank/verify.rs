//! What the data is, and checks of memory and of the file against that.

use std::{
    f64::consts::PI,
    fs::File,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    ops::Range,
    os::unix::fs::FileExt,
    path::Path,
};

use anyhow::{Context, Result, bail, ensure};
use mpio_drivers::{Drivers, stripe};
use mpio_engine::{
    driver::{OpenMode, Piece, Storage},
    hints::Hints,
};

use super::Mpi;
use crate::pattern::{Share, WORD};

/// What memory holds before a read, and keeps in its ghost cells. No word of a file has it.
pub const UNTOUCHED: f64 = -PI;

const CHUNK_WORDS: u64 = 1 << 16;

/// Each word has a value of its own, which uses all eight bytes.
fn value(word: u64) -> f64 {
    (word + 1) as f64 * PI
}

/// A rank's memory with its data in place.
pub fn filled(share: &Share) -> Result<Vec<f64>> {
    let (mut memory, len) = (Vec::new(), share.memory.extent() as usize);
    memory.try_reserve_exact(len).context("allocate the data")?;
    memory.resize(len, UNTOUCHED);
    let places = share.memory.runs().flatten().zip(share.file.runs().flatten());
    places.for_each(|(place, word)| memory[place as usize] = value(word));
    Ok(memory)
}

/// Checks the memory after a read, and clears it in doing so.
pub fn check_memory(share: &Share, memory: &mut [f64]) -> Result<()> {
    for (place, word) in share.memory.runs().flatten().zip(share.file.runs().flatten()) {
        check_word(word, std::mem::replace(&mut memory[place as usize], UNTOUCHED))?;
    }
    ensure!(memory.iter().all(|&cell| cell == UNTOUCHED), "a ghost cell was overwritten");
    Ok(())
}

fn check_word(word: u64, found: f64) -> Result<()> {
    let (found, expected) = (found.to_bits(), value(word).to_bits());
    if found != expected {
        bail!("the word for byte {} is {found:#018x} instead of {expected:#018x}", word * WORD);
    }
    Ok(())
}

/// Checks records that may come in any order: each must be whole, and over all ranks each must
/// come once.
pub struct Records {
    len: u64,
    /// The word that should come next, within a record.
    next: u64,
    digest: u64,
}

impl Records {
    pub fn new(len: u64) -> Self {
        Self { len, next: 0, digest: 0 }
    }

    /// Small enough that no sum of them overflows.
    fn mark(first_word: u64) -> u64 {
        BuildHasherDefault::<DefaultHasher>::new().hash_one(first_word) >> 32
    }

    pub fn push(&mut self, found: f64) -> Result<()> {
        if self.next.is_multiple_of(self.len) {
            let claimed = ((found / PI).round() as u64).saturating_sub(1).min(1 << 60);
            self.next = claimed - claimed % self.len;
            self.digest += Self::mark(self.next);
        }
        self.next += 1;
        check_word(self.next - 1, found)
    }

    /// All ranks call this, each with its own share.
    pub fn finish(self, mpi: &Mpi, share: &Share) -> Result<()> {
        let written = share.file.runs().map(|run| Self::mark(run.start)).sum();
        ensure!(mpi.sum(self.digest)? == mpi.sum(written)?, "a record is missing or came twice");
        Ok(())
    }
}

/// A file as it is stored, read without MPI.
pub struct Stored<'a> {
    pub path: &'a Path,
    /// The words that it should hold.
    pub words: Range<u64>,
    pub big_endian: bool,
}

pub type Reader = Box<dyn Fn(&mut [u8], u64) -> std::io::Result<()>>;

/// Opens a file without MPI. Returns its length too.
pub fn open(path: &Path) -> Result<(Reader, u64)> {
    if !path.is_dir() {
        let file = File::open(path)?;
        let len = file.metadata()?.len();
        return Ok((Box::new(move |bytes, offset| file.read_exact_at(bytes, offset)), len));
    }
    let how = OpenMode::READ;
    let file = Drivers.open(path.as_os_str(), how, &Hints::default())?;
    let len = file.size()?;
    Ok((Box::new(move |bytes, offset| file.read(&mut [Piece { offset, bytes }]).map(drop)), len))
}

impl Stored<'_> {
    /// Checks the length of the file and some of its words, as `records` if there are any.
    pub fn check(&self, words: Range<u64>, mut records: Option<&mut Records>) -> Result<()> {
        let ((read, len), expected) =
            (open(self.path)?, (self.words.end - self.words.start) * WORD);
        ensure!(len == expected, "it has {len} bytes instead of {expected}");
        let mut chunk = vec![[0; WORD as usize]; CHUNK_WORDS as usize];
        for start in words.clone().step_by(CHUNK_WORDS as usize) {
            chunk.truncate((words.end - start) as usize);
            read(chunk.as_flattened_mut(), (start - self.words.start) * WORD)?;
            for (word, &bytes) in (start..).zip(&chunk) {
                let found = if self.big_endian {
                    f64::from_be_bytes(bytes)
                } else {
                    f64::from_ne_bytes(bytes)
                };
                match &mut records {
                    Some(records) => records.push(found)?,
                    None => check_word(word, found)?,
                }
            }
        }
        Ok(())
    }

    /// Drops the file from this machine's page cache.
    pub fn evict(&self) -> Result<()> {
        let paths = match self.path.is_dir() {
            true => stripe::inspect(self.path)?.objects.into_iter().map(|it| it.path).collect(),
            false => vec![self.path.to_owned()],
        };
        for path in paths {
            let file = File::open(path)?;
            // The kernel keeps dirty pages, whatever the advice.
            file.sync_data()?;
            rustix::fs::fadvise(&file, 0, None, rustix::fs::Advice::DontNeed)?;
        }
        Ok(())
    }
}
