//! The ranks of one open file, as the I/O engine sees them.

use std::sync::Arc;

use mpio_base::{Bell, Comm, Identity, Progress, Tag, wait::note_activity};

use crate::{
    Communicator,
    runtime::{Runtime, current},
};

struct Channel {
    runtime: &'static Runtime,
    comm: Communicator,
    everyone: Vec<usize>,
}

impl Communicator {
    /// A private message space for one file. Collective, though it waits for nobody.
    pub fn channel(&self) -> Arc<dyn Comm> {
        let everyone = (0..self.size()).collect();
        Arc::new(Channel { runtime: current(), comm: self.duplicate(), everyone })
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

    fn has_all_nodes(&self) -> bool {
        true
    }

    fn is_whole_job(&self) -> bool {
        self.size() == self.runtime.transport.memory.records().len()
    }

    fn host(&self) -> String {
        self.runtime.host()
    }

    fn identity(&self) -> Identity {
        let transport = &self.runtime.transport;
        Identity {
            job: mpio_base::process_number(transport.memory.launcher()),
            rank: transport.rank,
        }
    }

    fn send(&self, to: usize, tag: Tag, bytes: Vec<u8>) {
        let (mailbox, channel) = (&self.runtime.transport.mailbox, self.comm.context());
        if to == self.rank() {
            return mailbox.deliver(channel, tag, to, bytes);
        }
        mailbox.send(self.comm.group().members()[to], channel, tag, self.rank(), bytes);
    }

    fn receive(&self, from: Option<usize>, tag: Tag) -> Option<(usize, Vec<u8>)> {
        self.runtime.transport.mailbox.receive(self.comm.context(), tag, from)
    }

    fn notify(&self, neighbour: usize) {
        note_activity();
        self.runtime.transport.memory.inbox(self.comm.group().members()[neighbour]).bell().ring();
    }

    fn bell(&self) -> &dyn Bell {
        self.runtime
    }

    fn progress(&self) -> &Arc<Progress> {
        &self.runtime.progress
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        self.runtime.transport.mailbox.close(self.comm.context());
    }
}
