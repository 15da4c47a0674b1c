//! The table that turns objects into the 32-bit handles that C holds.
//!
//! A handle is six bits that name its table, and a serial number. The low bits of the serial
//! number pick a slot and the rest are its generation, so a freed handle stays invalid until the
//! numbers come round again, tens of millions of objects later.

use mpio_base::{Class, Error, Result, ensure};
use parking_lot::Mutex;

const SERIALS: u32 = 1 << 26;
/// MPICH's interface gives a few low numbers to predefined objects.
const FIRST_SERIAL: u32 = 256;
const MAX_LIVE: usize = 1 << 24;

pub struct Table<T> {
    prefix: u32,
    class: Class,
    noun: &'static str,
    slots: Mutex<Slots<T>>,
}

/// At most half full, and a power of two long.
struct Slots<T> {
    entries: Vec<Option<(i32, T)>>,
    live: usize,
    serial: u32,
}

impl<T> Table<T> {
    /// Handles start with the top six bits of `prefix`. A bad one is an error of `class` that
    /// says it is no `noun`.
    pub const fn new(prefix: u32, class: Class, noun: &'static str) -> Self {
        let slots = Mutex::new(Slots { entries: Vec::new(), live: 0, serial: 0 });
        Self { prefix: prefix & !(SERIALS - 1), class, noun, slots }
    }

    pub fn insert(&self, object: T) -> Result<i32> {
        let mut slots = self.slots.lock();
        ensure!(slots.live < MAX_LIVE, NoMem, "more than {MAX_LIVE} {} handles", self.noun);
        if slots.live * 2 >= slots.entries.len() {
            slots.grow();
        }
        loop {
            slots.serial = ((slots.serial + 1) % SERIALS).max(FIRST_SERIAL);
            let handle = (self.prefix | slots.serial) as i32;
            let index = slots.index(handle);
            if slots.entries[index].is_none() {
                slots.entries[index] = Some((handle, object));
                slots.live += 1;
                return Ok(handle);
            }
        }
    }

    /// Whether a handle is of this table's kind. It takes no lock.
    #[inline]
    pub fn may_hold(&self, handle: i32) -> bool {
        handle as u32 & !(SERIALS - 1) == self.prefix
    }

    pub fn get(&self, handle: i32) -> Result<T>
    where
        T: Clone,
    {
        self.with(handle, |object| object.clone())
    }

    /// Lends an object while the table is locked, so `action` must be short and leave it alone.
    pub fn with<R>(&self, handle: i32, action: impl FnOnce(&mut T) -> R) -> Result<R> {
        let mut slots = self.slots.lock();
        match slots.entry(handle) {
            Some(Some((_, object))) => Ok(action(object)),
            _ => Err(self.invalid(handle)),
        }
    }

    pub fn remove(&self, handle: i32) -> Result<T> {
        let mut slots = self.slots.lock();
        let entry = slots.entry(handle).and_then(Option::take);
        let (_, object) = entry.ok_or_else(|| self.invalid(handle))?;
        slots.live -= 1;
        Ok(object)
    }

    pub fn all(&self) -> Vec<T>
    where
        T: Clone,
    {
        self.slots.lock().entries.iter().flatten().map(|entry| entry.1.clone()).collect()
    }

    /// Empties the table.
    pub fn drain(&self) -> Vec<T> {
        let mut slots = self.slots.lock();
        slots.live = 0;
        std::mem::take(&mut slots.entries).into_iter().flatten().map(|entry| entry.1).collect()
    }

    #[cold]
    fn invalid(&self, handle: i32) -> Error {
        let noun = self.noun;
        Error::new(self.class, format!("{noun} handle {handle:#x} is null, freed or never made"))
    }
}

impl<T> Slots<T> {
    fn index(&self, handle: i32) -> usize {
        handle as usize & self.entries.len().wrapping_sub(1)
    }

    fn entry(&mut self, handle: i32) -> Option<&mut Option<(i32, T)>> {
        let index = self.index(handle);
        let entry = self.entries.get_mut(index)?;
        matches!(entry, Some((owner, _)) if *owner == handle).then_some(entry)
    }

    /// Handles that differ in their low bits still differ with one bit more, so none collide.
    fn grow(&mut self) {
        let larger = (0..(self.entries.len() * 2).max(16)).map(|_| None).collect();
        for entry in std::mem::replace(&mut self.entries, larger).into_iter().flatten() {
            let index = self.index(entry.0);
            self.entries[index] = Some(entry);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table() -> Table<usize> {
        Table::new(0xac00_0000, Class::Request, "request")
    }

    #[test]
    fn a_freed_handle_stays_invalid_while_its_slot_is_reused() {
        let table = table();
        let stale = table.insert(0).unwrap();
        table.remove(stale).unwrap();
        for value in 0..100_000 {
            let handle = table.insert(value).unwrap();
            assert_eq!(table.get(stale).unwrap_err().class, Class::Request);
            assert_eq!(table.remove(handle), Ok(value));
        }
        assert_eq!(table.slots.lock().entries.len(), 16);
    }

    #[test]
    fn a_million_handles_keep_their_objects() {
        let table = table();
        let handles: Vec<_> = (0..1 << 20).map(|value| table.insert(value).unwrap()).collect();
        assert!(handles.iter().enumerate().all(|(value, &handle)| table.get(handle) == Ok(value)));
    }

    #[test]
    fn garbage_is_refused() {
        let table = table();
        assert!(table.get(0).is_err());
        let handle = table.insert(1).unwrap();
        for garbage in [0, -1, handle + 16, handle ^ 0x0400_0000] {
            assert!(table.get(garbage).is_err());
        }
    }
}
