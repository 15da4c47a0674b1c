//! A rank's file: its name, its header, and the frames that hold its calls.

use std::io::{self, Read};

use bincode::{Decode, Encode, config, de::Decoder, error::DecodeError};

use crate::{Call, Process};

pub const VERSION: u32 = 2;

const MAGIC: &[u8; 8] = b"mpio-rec";
const ENDING: &str = ".mpio";
/// The length and the checksum before a frame.
const PREFIX: usize = 8;
/// The most bytes in a frame, and the most memory that a call in it may ask for. The largest
/// [`Shape`](crate::Shape) fits.
const LARGEST: usize = 1 << 28;

#[derive(Clone, Copy)]
pub struct Version(u32);

/// A field that version 1 lacks, and then has its default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Encode)]
pub struct Since2<T>(pub T);

impl<T: Decode<Version> + Default> Decode<Version> for Since2<T> {
    fn decode<D: Decoder<Context = Version>>(decoder: &mut D) -> Result<Self, DecodeError> {
        if decoder.context().0 < 2 { Ok(Self::default()) } else { T::decode(decoder).map(Self) }
    }
}

bincode::impl_borrow_decode_with_context!(Since2<crate::Storage>, Version);

pub fn file_name(job: u64, rank: u32) -> String {
    format!("{job:x}.{rank}{ENDING}")
}

/// The job and the rank, if this is the name of a rank's file.
pub fn parse_file_name(name: &str) -> Option<(u64, u32)> {
    let (job, rank) = name.strip_suffix(ENDING)?.split_once('.')?;
    Some((u64::from_str_radix(job, 16).ok()?, rank.parse().ok()?))
}

/// What a rank's file starts with.
pub fn header(process: &Process) -> Vec<u8> {
    let mut frame = Frame::default();
    frame.encode(process);
    [MAGIC, &VERSION.to_le_bytes()[..], frame.sealed()].concat()
}

/// Calls on their way to a file.
#[derive(Default)]
pub struct Frame {
    bytes: Vec<u8>,
    last_start: u64,
}

impl Frame {
    #[inline]
    pub fn push(&mut self, call: &Call) {
        let Call { handle, start, nanoseconds, has_failed, action, work } = call;
        let distance = start.wrapping_sub(self.last_start) as i64;
        self.last_start = *start;
        self.encode(&(distance, handle, nanoseconds, has_failed, action, work));
    }

    #[inline]
    fn encode(&mut self, value: &impl Encode) {
        if self.bytes.is_empty() {
            self.bytes.resize(PREFIX, 0);
        }
        bincode::encode_into_std_write(value, &mut self.bytes, config::standard())
            .expect("encoding into memory cannot fail");
    }

    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// The bytes to append to the file.
    pub fn sealed(&mut self) -> &[u8] {
        if let Some((prefix, calls)) = self.bytes.split_first_chunk_mut::<PREFIX>() {
            prefix[..4].copy_from_slice(&(calls.len() as u32).to_le_bytes());
            prefix[4..].copy_from_slice(&crc32fast::hash(calls).to_le_bytes());
        }
        &self.bytes
    }

    /// Empties it, and keeps at most so much of its memory.
    pub fn clear(&mut self, capacity: usize) {
        self.bytes.clear();
        self.bytes.shrink_to(capacity);
        self.last_start = 0;
    }
}

/// Why a file cannot be read any further.
#[derive(Debug, thiserror::Error)]
pub enum Damage {
    #[error("it is not a recording")]
    Foreign,
    #[error("it has version {0}, and this release reads up to version {VERSION}")]
    Version(u32),
    #[error("it is cut short after byte {0}")]
    Cut(u64),
    #[error("it is damaged after byte {0}")]
    Garbled(u64),
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Yields a rank's calls, holding one frame at a time. It ends after the first damage.
pub struct Reader<R> {
    frames: Frames<R>,
    last_start: u64,
    has_ended: bool,
    pub process: Process,
}

struct Frames<R> {
    input: R,
    version: Version,
    bytes: Vec<u8>,
    /// How much of the frame has been decoded.
    taken: usize,
    /// Where in the file the frame starts, and where the next one does.
    start: u64,
    end: u64,
}

impl<R: Read> Frames<R> {
    /// Reads so many bytes, or as many as there are. The buffer grows only with what arrives.
    fn fill(&mut self, len: usize) -> io::Result<&[u8]> {
        self.bytes.clear();
        self.end += (&mut self.input).take(len as u64).read_to_end(&mut self.bytes)? as u64;
        Ok(&self.bytes)
    }

    /// Returns whether there was another frame.
    fn advance(&mut self) -> Result<bool, Damage> {
        let start = self.end;
        (self.start, self.taken) = (start, 0);
        let (len, checksum) = match self.fill(PREFIX)?.as_chunks() {
            ([], []) => return Ok(false),
            (&[len, checksum], _) => (u32::from_le_bytes(len), u32::from_le_bytes(checksum)),
            _ => return Err(Damage::Cut(start)),
        };
        if !(1..=LARGEST).contains(&(len as usize)) {
            return Err(Damage::Garbled(start));
        }
        match self.fill(len as usize)? {
            bytes if bytes.len() < len as usize => Err(Damage::Cut(start)),
            bytes if crc32fast::hash(bytes) != checksum => Err(Damage::Garbled(start)),
            _ => Ok(true),
        }
    }

    fn decode<T: Decode<Version>>(&mut self) -> Result<T, Damage> {
        let limited = config::standard().with_limit::<LARGEST>();
        let decoded = bincode::decode_from_slice_with_context(
            &self.bytes[self.taken..],
            limited,
            self.version,
        );
        let (value, len) = decoded.map_err(|_| Damage::Garbled(self.start))?;
        self.taken += len;
        Ok(value)
    }
}

impl<R: Read> Reader<R> {
    pub fn new(input: R) -> Result<Self, Damage> {
        let mut frames = Frames {
            input,
            version: Version(VERSION),
            bytes: Vec::new(),
            taken: 0,
            start: 0,
            end: 0,
        };
        let magic = frames.fill(MAGIC.len())?;
        if !MAGIC.starts_with(magic) {
            return Err(Damage::Foreign);
        }
        match frames.fill(4)?.try_into().map(u32::from_le_bytes) {
            Ok(version @ 1..=VERSION) => frames.version = Version(version),
            Ok(version) => return Err(Damage::Version(version)),
            Err(_) => return Err(Damage::Cut(frames.end)),
        }
        if !frames.advance()? {
            return Err(Damage::Cut(frames.end));
        }
        let process = frames.decode()?;
        frames.taken = frames.bytes.len();
        Ok(Self { frames, last_start: 0, has_ended: false, process })
    }

    fn read(&mut self) -> Result<Option<Call>, Damage> {
        if self.frames.taken == self.frames.bytes.len() {
            self.last_start = 0;
            if !self.frames.advance()? {
                return Ok(None);
            }
        }
        let (distance, handle, nanoseconds, has_failed, action, Since2(work)) =
            self.frames.decode()?;
        self.last_start = self.last_start.wrapping_add_signed(distance);
        Ok(Some(Call { handle, start: self.last_start, nanoseconds, has_failed, action, work }))
    }
}

impl<R: Read> Iterator for Reader<R> {
    type Item = Result<Call, Damage>;

    fn next(&mut self) -> Option<Self::Item> {
        let next = if self.has_ended { None } else { self.read().transpose() };
        self.has_ended = !matches!(next, Some(Ok(_)));
        next
    }
}
