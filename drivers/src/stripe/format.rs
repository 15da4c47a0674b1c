//! The stored form of a striped file's record and of its objects' labels, version 1.
//!
//! Each is a frame: an 8-byte magic, the version and the length of the body as 32-bit numbers,
//! the body, and a CRC-32 of all that. Numbers are little-endian. `docs/drivers.md` lists the
//! fields.

use std::{ffi::OsStr, io, os::unix::ffi::OsStrExt, path::Path};

use bincode::config::{self, Config};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{damage::damaged, map::Map};

pub(super) const VERSION: u32 = 1;
pub(super) const MAX_RECORD_LEN: usize = 64 << 10;
pub(super) const LABEL_LEN: usize = 56;
const MAX_UNIT: u64 = 1 << 32;
const MAX_OBJECTS: u32 = 2000;
const HEAD_LEN: usize = 16;

/// Tells one striped file from all others.
pub(super) type Id = u128;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Record {
    pub id: Id,
    pub unit: u64,
    pub objects: u32,
    /// Object `i` is in target `(first_target + i) % targets.len()`.
    pub first_target: u32,
    /// With none, the objects lie beside the record.
    pub targets: Vec<Target>,
}

/// A folder for objects, by two paths, of which either may still be right after a move.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Target {
    pub absolute: Vec<u8>,
    /// From the folder that holds the striped file.
    pub relative: Vec<u8>,
}

/// The first bytes of an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Label {
    pub id: Id,
    pub index: u32,
    /// The inode number of the striped file's folder, which a copy of the folder does not have.
    pub owner: u64,
    /// The object is at least this long, which tells lost bytes from a hole.
    pub len: u64,
}

pub(super) fn as_path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

impl Record {
    const MAGIC: &[u8; 8] = b"MPIOSTRP";

    pub fn map(&self) -> Map {
        Map { unit: self.unit, objects: self.objects as usize }
    }

    pub fn encode(&self) -> io::Result<Vec<u8>> {
        let bytes = frame(Self::MAGIC, self);
        if bytes.len() > MAX_RECORD_LEN {
            let fault = format!("the paths of the targets take more than {MAX_RECORD_LEN} bytes");
            return Err(io::Error::new(io::ErrorKind::InvalidInput, fault));
        }
        Ok(bytes)
    }

    pub fn decode(bytes: &[u8]) -> io::Result<Self> {
        let record: Self = unframe(Self::MAGIC, bytes)?;
        let sound = |Target { absolute, relative }: &Target| {
            as_path(absolute).is_absolute() && !absolute.contains(&0) && !relative.contains(&0)
        };
        let possible = (1..=MAX_UNIT).contains(&record.unit)
            && (1..=MAX_OBJECTS).contains(&record.objects)
            && record.targets.iter().all(sound);
        possible.then_some(record).ok_or_else(|| damaged("it is damaged: the layout is impossible"))
    }
}

impl Label {
    const MAGIC: &[u8; 8] = b"MPIOOBJT";

    pub fn encode(&self) -> Vec<u8> {
        frame(Self::MAGIC, self)
    }

    pub fn decode(bytes: &[u8]) -> io::Result<Self> {
        unframe(Self::MAGIC, bytes)
    }
}

fn encoding() -> impl Config {
    config::standard().with_little_endian().with_fixed_int_encoding().with_limit::<MAX_RECORD_LEN>()
}

fn frame(magic: &[u8; 8], value: &impl Serialize) -> Vec<u8> {
    let body = bincode::serde::encode_to_vec(value, encoding()).expect("plain data always encodes");
    let len = body.len() as u32;
    let mut bytes = [&magic[..], &VERSION.to_le_bytes(), &len.to_le_bytes(), &body].concat();
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

fn unframe<T: DeserializeOwned>(magic: &[u8; 8], bytes: &[u8]) -> io::Result<T> {
    let number = |at: usize| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?));
    if !bytes.starts_with(magic) {
        return Err(damaged("it is damaged or foreign: it does not start as it should"));
    }
    if let Some(version) = number(8).filter(|&version| version != VERSION) {
        let fault = format!("it is damaged or too new: it has version {version}, not {VERSION}");
        return Err(damaged(fault));
    }
    let end = number(12).map(|len| HEAD_LEN + len as usize);
    let end = end.filter(|end| end + 4 == bytes.len() && bytes.len() <= MAX_RECORD_LEN);
    let end = end.ok_or_else(|| damaged("it is damaged: its length is wrong"))?;
    if number(end) != Some(crc32fast::hash(&bytes[..end])) {
        return Err(damaged("it is damaged: its checksum is wrong"));
    }
    match bincode::serde::decode_from_slice(&bytes[HEAD_LEN..end], encoding()) {
        Ok((value, used)) if HEAD_LEN + used == end => Ok(value),
        _ => Err(damaged("it is damaged: its fields are malformed")),
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    fn sample(rng: &mut Rng) -> Record {
        let target = |n| Target { absolute: format!("/disk{n}").into(), relative: b"../d".into() };
        let targets = (0..rng.u32(..5)).map(target).collect();
        let (unit, objects) = (rng.u64(1..=MAX_UNIT), rng.u32(1..=MAX_OBJECTS));
        Record { id: rng.u128(..), unit, objects, first_target: rng.u32(..), targets }
    }

    fn mutate(rng: &mut Rng, bytes: &mut Vec<u8>) {
        let at = rng.usize(..bytes.len());
        match rng.u8(..4) {
            0 => bytes[at] ^= 1 << rng.u8(..8),
            1 => bytes[at..].iter_mut().take(8).for_each(|byte| *byte = [0, 0xFF][at % 2]),
            2 => bytes.insert(at, rng.u8(..)),
            _ => bytes.truncate(at.max(1)),
        }
    }

    /// Makes the frame around a changed body right again.
    fn reframe(bytes: &mut Vec<u8>) {
        bytes.resize(bytes.len().max(HEAD_LEN + 4) - 4, 0);
        let len = (bytes.len() - HEAD_LEN) as u32;
        bytes[12..HEAD_LEN].copy_from_slice(&len.to_le_bytes());
        bytes.extend(crc32fast::hash(bytes).to_le_bytes());
    }

    /// `MPIO_FUZZ_CASES` makes this longer.
    #[test]
    fn fuzzed_records_are_refused_or_usable() {
        let cases = std::env::var("MPIO_FUZZ_CASES").map_or(20_000, |text| text.parse().unwrap());
        for seed in 0..cases {
            let rng = &mut Rng::with_seed(seed);
            let record = sample(rng);
            let sound = record.encode().unwrap();
            assert_eq!(Record::decode(&sound).unwrap(), record, "seed {seed}");

            let mut bytes = sound.clone();
            (0..rng.u8(1..4)).for_each(|_| mutate(rng, &mut bytes));
            assert_eq!(Record::decode(&bytes).is_ok(), bytes == sound, "seed {seed}");

            reframe(&mut bytes);
            if let Ok(forged) = Record::decode(&bytes) {
                assert_eq!(forged.encode().unwrap(), bytes, "seed {seed}");
                let (map, offset) = (forged.map(), rng.u64(..i64::MAX as u64 - 1));
                let (object, place) = map.locate(offset);
                assert_eq!(map.file_offset(object, place), offset, "seed {seed}");
                assert_eq!(map.object_len(object, offset), place, "seed {seed}");
            }
        }
    }

    #[test]
    fn a_forged_count_allocates_nothing_like_it() {
        let mut bytes = sample(&mut Rng::with_seed(1)).encode().unwrap();
        bytes[48..56].copy_from_slice(&(1u64 << 60).to_le_bytes());
        reframe(&mut bytes);
        assert!(Record::decode(&bytes).unwrap_err().to_string().contains("malformed"));
    }

    #[test]
    fn a_later_version_is_named() {
        let mut bytes = sample(&mut Rng::with_seed(1)).encode().unwrap();
        bytes[8] = 2;
        reframe(&mut bytes);
        assert!(Record::decode(&bytes).unwrap_err().to_string().contains("version 2"));
    }
}
