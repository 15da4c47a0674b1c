//! Copies on private streams, which wait for none of the program's work and hold none of it up.

use std::{ffi::c_int, ptr::NonNull};

use mpio_base::{Result, ensure};
use mpio_engine::{DeviceMemory, Rows};
use parking_lot::Mutex;

/// The calls of a GPU's library. Those that can fail give its code.
pub(super) trait Library: Sync + 'static {
    const NAME: &str;

    /// The lanes that no access has.
    fn idle(&self) -> &Mutex<Vec<Lane>>;

    /// Runs `work` while this thread is at a place.
    fn at<T>(&self, place: Place, work: impl FnOnce() -> T) -> T;

    /// Makes a non-blocking stream and pinned memory for staging.
    fn open(&self, lane: &mut Lane) -> c_int;

    /// Tells an allocation of pinned memory from others that have had its address.
    fn number_of(&self, pinned: usize) -> Option<u64>;

    /// Starts to copy all the rows at once, which fails if the library does not take their strides.
    ///
    /// # Safety
    /// As for [`DeviceMemory::copy`], until the stream has finished.
    unsafe fn start(&self, rows: Rows, stream: usize) -> c_int;

    fn finish(&self, stream: usize) -> c_int;
}

/// A context or a device.
type Place = usize;

/// A stream and its staging memory. They take milliseconds to make, so they are kept.
#[derive(Clone, Copy, Default)]
pub(super) struct Lane {
    place: Place,
    /// A reset of the device frees the lane, and its memory then has another number or none.
    number: Option<u64>,
    pub stream: usize,
    pub staging: usize,
}

/// The memory of one access. It takes a lane at its first copy, on whichever thread makes that.
pub(super) struct Memory<L: Library> {
    library: &'static L,
    place: Place,
    lane: Option<Lane>,
}

impl<L: Library> Memory<L> {
    pub fn boxed(library: &'static L, place: Place) -> Box<dyn DeviceMemory> {
        Box::new(Self { library, place, lane: None })
    }

    fn lane(&mut self) -> Result<Lane> {
        let (library, place) = (self.library, self.place);
        let is_alive = |lane: &Lane| library.number_of(lane.staging) == lane.number;
        let idle =
            || library.idle().lock().extract_if(.., |lane| lane.place == place).find(is_alive);
        if let Some(lane) = self.lane.or_else(idle) {
            return Ok(*self.lane.insert(lane));
        }
        let mut lane = Lane { place, ..Lane::default() };
        let code = library.at(place, || library.open(&mut lane));
        ensure!(
            code == 0,
            Buffer,
            "{} cannot make a stream for the buffer (error {code})",
            L::NAME
        );
        Ok(*self.lane.insert(Lane { number: library.number_of(lane.staging), ..lane }))
    }
}

impl<L: Library> DeviceMemory for Memory<L> {
    fn staging(&mut self) -> Result<NonNull<u8>> {
        let address = std::ptr::with_exposed_provenance_mut(self.lane()?.staging);
        Ok(NonNull::new(address).expect("the library has allocated it"))
    }

    unsafe fn copy(&mut self, all: &[Rows]) -> Result<()> {
        let (library, stream) = (self.library, self.lane()?.stream);
        // SAFETY: as the caller promises, and the stream is finished below.
        let start = |rows| unsafe { library.start(rows, stream) };
        let one_by_one = |rows: Rows| {
            let mut codes =
                rows.each().map(|(to, from)| start(Rows { to, from, count: 1, ..rows }));
            codes.find(|&code| code != 0)
        };
        let code = library.at(self.place, || {
            let refused =
                all.iter().filter(|rows| start(**rows) != 0).find_map(|rows| one_by_one(*rows));
            let finished = library.finish(stream);
            refused.unwrap_or(finished)
        });
        ensure!(code == 0, Buffer, "{} cannot copy the buffer (error {code})", L::NAME);
        Ok(())
    }
}

impl<L: Library> Drop for Memory<L> {
    fn drop(&mut self) {
        self.library.idle().lock().extend(self.lane);
    }
}
