//! What a file may hold, byte by byte. Overlapping and failed writes leave a choice.

use std::{collections::HashMap, ops::RangeInclusive};

use crate::program::{Share, Views};

/// A set of byte values.
#[derive(Clone, Copy, Default)]
struct Values([u64; 4]);

impl Values {
    fn with(mut self, value: u8) -> Self {
        self.0[usize::from(value / 64)] |= 1 << (value % 64);
        self
    }

    fn has(self, value: u8) -> bool {
        self.with(value).0 == self.0
    }
}

pub struct Model {
    /// Bytes that still have their first value are not listed.
    changed: HashMap<usize, Values>,
    original: Vec<u8>,
    size: RangeInclusive<usize>,
}

/// Each byte that an access selects, in the order of the file's stream: its offset in the file,
/// and its index in memory.
pub fn bytes(views: &Views, rank: usize, offset: usize, share: &Share) -> Vec<(usize, usize)> {
    let ((displacement, tile), in_file) = (&views.tiles[rank], views.size_in_file());
    let element = |i| {
        let file = displacement + tile.place(offset + i) * in_file;
        let memory = share.pattern.place(i) * views.element.size() as usize;
        let index = move |byte| if views.external { in_file - 1 - byte } else { byte };
        (0..in_file).map(move |byte| (file + byte, memory + index(byte)))
    };
    (0..share.elements()).flat_map(element).collect()
}

impl Model {
    pub fn new(contents: &[u8]) -> Self {
        let size = contents.len()..=contents.len();
        Self { changed: HashMap::new(), original: contents.into(), size }
    }

    fn at(&self, offset: usize) -> Values {
        let original = || Values::default().with(self.original.get(offset).copied().unwrap_or(0));
        self.changed.get(&offset).copied().unwrap_or_else(original)
    }

    pub fn resize(&mut self, size: usize) {
        self.changed.retain(|&offset, _| offset < size);
        self.original.truncate(size);
        self.size = size..=size;
    }

    /// Takes the offsets and values that all ranks write in one step.
    pub fn write(&mut self, writes: &[(usize, u8)], succeeded: bool) {
        if succeeded {
            self.changed.extend(writes.iter().map(|&(offset, _)| (offset, Values::default())));
        }
        for &(offset, value) in writes {
            self.changed.insert(offset, self.at(offset).with(value));
        }
        let end = writes.iter().map(|(offset, _)| offset + 1).max().unwrap_or(0);
        let least = if succeeded { end } else { 0 };
        self.size = least.max(*self.size.start())..=end.max(*self.size.end());
    }

    /// Checks the memory and the count of a read that has succeeded.
    pub fn check_read(
        &self,
        (views, share): (&Views, &Share),
        bytes: &[(usize, usize)],
        memory: &[u8],
        count: usize,
    ) {
        // A conversion delivers whole elements only.
        let (in_file, in_memory) = match views.external {
            true => (views.size_in_file(), views.element.size() as usize),
            false => (1, 1),
        };
        let below = |size| bytes.partition_point(|(offset, _)| offset < size) / in_file * in_memory;
        let counts = below(self.size.start())..=below(self.size.end());
        assert!(counts.contains(&count), "the count is {count}, not in {counts:?}");

        let mut expected = share.memory.clone();
        for element in bytes[..count / in_memory * in_file].chunks(in_file) {
            for &(offset, index) in element {
                assert!(self.at(offset).has(memory[index]), "byte {offset} was read wrong");
                expected[index] = memory[index];
            }
            let highest = element[0].1;
            let sign = if memory[highest] < 0x80 { 0 } else { 0xff };
            expected[highest + 1..][..in_memory - in_file].fill(sign);
        }
        assert!(memory == expected, "memory outside the elements that were read has changed");
    }

    pub fn check_file(&self, contents: &[u8]) {
        assert!(self.size.contains(&contents.len()), "size {} of {:?}", contents.len(), self.size);
        let wrong = (0..contents.len()).find(|&offset| !self.at(offset).has(contents[offset]));
        assert_eq!(wrong, None, "a byte of the file is wrong");
    }
}
