//! Frames in one queue, and the doorbell.

use std::sync::{Arc, atomic::Ordering};

use loom::thread;

use crate::{
    RING_LEN,
    doorbell::Doorbell,
    explore,
    queue::{Control, FrameSlot, Queue, Reader},
    sync::AtomicU32,
};

/// Waits as a rank does, without the spinning.
fn wait(bell: &Doorbell, mut done: impl FnMut() -> bool) {
    loop {
        let ticket = bell.arm();
        if done() {
            return;
        }
        bell.sleep(ticket, None);
    }
}

/// An inbox with the bells of its reader and of two writers.
struct Inbox {
    control: Control,
    slots: Vec<FrameSlot>,
    ring: std::cell::UnsafeCell<[u8; RING_LEN]>,
    reader: Doorbell,
    writers: [Doorbell; 2],
}

// SAFETY: the queue keeps accesses apart, which is what loom checks.
unsafe impl Sync for Inbox {}

impl Inbox {
    fn new(slots: usize) -> Arc<Self> {
        let (control, reader, writers) = Default::default();
        let slots = crate::slots(slots);
        Arc::new(Self { control, slots, ring: [0; RING_LEN].into(), reader, writers })
    }

    fn queue(&self) -> Queue<'_> {
        // SAFETY: the parts are zeroed, and each model has one reader.
        unsafe { Queue::new(&self.control, &self.slots, self.ring.get().cast(), RING_LEN as u32) }
    }

    fn write(&self, writer: usize, lens: &[usize]) {
        for (number, &len) in lens.iter().enumerate() {
            let label = [writer as u64, number as u64, len as u64, 0];
            let push = || self.queue().push(writer, label, len, |room| room.fill(filling(label)));
            if !push() {
                wait(&self.writers[writer], push);
            }
            self.reader.ring();
        }
    }

    /// Expects whole frames, in the order in which each writer sent them.
    fn read(&self, frames: usize) {
        let (mut reader, mut next) = (Reader::default(), [0; 2]);
        while (reader.frames_read() as usize) < frames {
            let mut check = |label @ [writer, number, len, _]: [u64; 4], bytes: &[u8]| {
                assert_eq!(number, next[writer as usize]);
                assert_eq!(bytes, vec![filling(label); len as usize]);
                next[writer as usize] += 1;
            };
            if !self.queue().pop(&mut reader, &mut check) {
                wait(&self.reader, || self.queue().pop(&mut reader, &mut check));
            }
            let blocked = self.queue().release(&mut reader);
            (0..2)
                .filter(|writer| blocked >> writer & 1 != 0)
                .for_each(|writer| self.writers[writer].ring());
        }
    }
}

fn filling([writer, number, ..]: [u64; 4]) -> u8 {
    (1 + writer * 16 + number) as u8
}

fn exchange(slots: usize, writers: &'static [&'static [usize]]) {
    let inbox = Inbox::new(slots);
    let start = |(writer, lens): (usize, &&'static [usize])| {
        let (inbox, lens) = (Arc::clone(&inbox), *lens);
        thread::spawn(move || inbox.write(writer, lens))
    };
    let threads: Vec<_> = writers.iter().enumerate().map(start).collect();
    inbox.read(writers.concat().len());
    threads.into_iter().for_each(|thread| thread.join().unwrap());
}

#[test]
fn two_writers_share_a_full_inbox() {
    explore(2, || exchange(1, &[&[8], &[200]]));
}

#[test]
fn slots_are_reused_only_after_they_are_read() {
    explore(3, || exchange(2, &[&[8, 8, 100]]));
}

#[test]
fn a_frame_skips_the_end_of_the_ring_and_waits_for_room() {
    explore(2, || exchange(8, &[&[256, 256, 256, 192, 256]]));
}

#[test]
fn one_ring_wakes_every_sleeper() {
    explore(3, || {
        let shared = Arc::new((Doorbell::default(), AtomicU32::new(0)));
        let sleepers = [(); 2].map(|()| {
            let shared = Arc::clone(&shared);
            thread::spawn(move || wait(&shared.0, || shared.1.load(Ordering::Relaxed) == 1))
        });
        shared.1.store(1, Ordering::Relaxed);
        shared.0.ring();
        sleepers.into_iter().for_each(|thread| thread.join().unwrap());
    });
}

#[test]
fn a_ticket_tells_whether_its_bell_has_rung() {
    explore(1, || {
        let bell = Doorbell::default();
        let ticket = bell.arm();
        assert!(!bell.has_rung(ticket));
        bell.ring();
        assert!(bell.arm() != ticket && bell.has_rung(ticket));
    });
}
