//! One rank's messages, bell and shared memory in a simulation.

use std::{ptr::NonNull, sync::Arc};

use memmap2::{MmapOptions, MmapRaw};
use mpio_base::{Bell, Class, Comm, Error, Progress, Result, Segment, Tag, ensure};

use crate::{Message, world::Shared};

/// A rank, and the world that it is in.
#[derive(Clone)]
pub(crate) struct Seat {
    pub world: Shared,
    pub rank: usize,
}

impl Bell for Seat {
    fn wait_until(&self, done: &mut dyn FnMut() -> bool) {
        if !done() {
            let is_worker = self.world.with(|world| world.is_in_job);
            assert!(!is_worker, "a worker waits for other work, so a full pool would deadlock");
            panic!("a simulated rank cannot block: it must await its operations");
        }
    }

    fn ring(&self) {
        self.world.with(|world| world.wake(self.rank, world.processes[self.rank].clock));
    }
}

pub(crate) struct Endpoint {
    pub seat: Seat,
    /// Its rank in the group, which is the whole job or this rank alone.
    pub rank: usize,
    pub size: usize,
    pub node: usize,
    pub neighbours: Arc<[usize]>,
    pub progress: Arc<Progress>,
}

impl Endpoint {
    fn survive_fault(&self) -> Result<()> {
        let fails = self.seat.world.with(|world| world.happens(world.faults.shared_memory));
        ensure!(!fails, NoMem, "injected lack of shared memory");
        Ok(())
    }
}

fn segment(map: Arc<MmapRaw>) -> Segment {
    let start = NonNull::new(map.as_mut_ptr()).expect("a mapping is never at address 0");
    // SAFETY: the mapping is page-aligned, writable, and lives as long as its owner.
    unsafe { Segment::new(start, map.len(), map) }
}

impl Comm for Endpoint {
    fn rank(&self) -> usize {
        self.rank
    }

    fn size(&self) -> usize {
        self.size
    }

    fn neighbours(&self) -> &[usize] {
        &self.neighbours
    }

    fn is_whole_job(&self) -> bool {
        self.seat.world.with(|world| world.machine.ranks == self.size)
    }

    fn host(&self) -> String {
        format!("node{}", self.node)
    }

    fn send(&self, to: usize, tag: Tag, bytes: Vec<u8>) {
        let message = Message { from: self.rank(), to, tag, len: bytes.len() };
        self.seat.world.with(|world| world.send(message, bytes));
    }

    fn receive(&self, from: Option<usize>, tag: Tag) -> Option<(usize, Vec<u8>)> {
        self.seat.world.with(|world| {
            let process = &mut world.processes[self.rank()];
            let message = process.inbox.get_mut(&tag).and_then(|queue| {
                let matches = |(sender, _): &(usize, _)| from.is_none_or(|from| from == *sender);
                queue.remove(queue.iter().position(matches)?)
            });
            if message.is_none() && !process.missed.contains(&(from, tag)) {
                process.missed.push((from, tag));
            }
            message
        })
    }

    fn notify(&self, neighbour: usize) {
        self.seat.world.with(|world| {
            let is_near = world.machine.node_of(neighbour) == self.node;
            world.require(is_near, self.rank(), "notifies a rank of another node");
            world.wake(neighbour, world.processes[self.rank()].clock);
        });
    }

    fn bell(&self) -> &dyn Bell {
        &self.seat
    }

    fn progress(&self) -> &Arc<Progress> {
        &self.progress
    }

    fn is_concurrent(&self) -> bool {
        self.seat
            .world
            .with(|world| world.threads.is_concurrent && world.threads.has_progress_thread)
    }

    fn share(&self, len: usize) -> Result<(Segment, Vec<u8>)> {
        self.survive_fault()?;
        let map = Arc::new(MmapRaw::from(MmapOptions::new().len(len).map_anon()?));
        let index = self.seat.world.with(|world| {
            world.segments.push((self.node, Arc::downgrade(&map)));
            world.segments.len() - 1
        });
        Ok((segment(map), index.to_ne_bytes().into()))
    }

    fn attach(&self, name: &[u8], len: usize) -> Result<Segment> {
        self.survive_fault()?;
        let map = self.seat.world.with(|world| {
            let (node, map) = &world.segments[usize::from_ne_bytes(name.as_chunks().0[0])];
            let map = map.upgrade().filter(|map| *node == self.node && map.len() == len);
            world.require(map.is_some(), self.rank(), "attaches memory that no neighbour holds");
            map
        });
        map.map(segment).ok_or_else(|| Error::new(Class::NoMem, "no such shared memory"))
    }
}
