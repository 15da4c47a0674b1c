//! The ranks of one open file, as the I/O engine sees them.

use std::sync::Arc;

use mpio_base::{Bell, Comm, Identity, Progress, Tag};

use crate::{Communicator, Pattern, Process, process::current};

struct Channel {
    process: &'static Process,
    comm: Communicator,
    everyone: Vec<usize>,
}

impl Communicator {
    /// A private message space for one file. Collective, though it waits for nobody.
    pub fn channel(&self) -> Arc<dyn Comm> {
        let everyone = (0..self.size()).collect();
        Arc::new(Channel { process: current(), comm: self.duplicate(), everyone })
    }
}

impl Comm for Channel {
    fn rank(&self) -> usize {
        self.comm.rank()
    }

    fn size(&self) -> usize {
        self.comm.size()
    }

    fn neighbours(&self) -> &[usize] {
        &self.everyone
    }

    fn host(&self) -> String {
        self.process.host()
    }

    fn identity(&self) -> Identity {
        Identity { job: self.process.launcher.into(), rank: self.process.world().rank() }
    }

    fn send(&self, to: usize, tag: Tag, bytes: Vec<u8>) {
        let to = self.comm.group().members()[to];
        self.process.transport.send_bytes(to, self.comm.envelope(tag.into()), bytes);
    }

    fn receive(&self, from: Option<usize>, tag: Tag) -> Option<(usize, Vec<u8>)> {
        let pattern = Pattern { source: from, tag: Some(tag.into()) };
        let (envelope, bytes) = self.process.transport.take_bytes(self.comm.context(), pattern)?;
        Some((envelope.source.into(), bytes))
    }

    fn notify(&self, neighbour: usize) {
        self.process.transport.stations()[self.comm.group().members()[neighbour]].bell.ring();
    }

    fn bell(&self) -> &dyn Bell {
        self.process
    }

    fn progress(&self) -> &Arc<Progress> {
        &self.process.progress
    }
}
