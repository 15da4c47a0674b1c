//! Whole messages between two processes, whose threads wait in the real wait loop.

use std::{rc::Rc, sync::Arc, time::Duration};

use loom::thread;

use crate::{
    RING_LEN,
    backoff::Pace,
    doorbell::{Doorbell, Ticket},
    endpoint::Mailbox,
    event_loop::{Waiter, wait},
    explore,
    inbox::{Header, Inbox},
    queue::{FrameSlot, Queue},
    slots,
};

const CHANNEL: u64 = 7;

struct Process {
    mailbox: Mailbox,
    _memory: Rc<(Header, Vec<FrameSlot>)>,
    _ring: Vec<u8>,
}

// SAFETY: the queue keeps accesses apart, which is what loom checks.
unsafe impl Sync for Process {}
// SAFETY: as above, and the `Rc`, which only keeps its memory in place, is never cloned.
unsafe impl Send for Process {}

impl Process {
    fn new(rank: usize, slot_count: usize) -> Self {
        let memory = Rc::new((Header::default(), slots(slot_count)));
        let mut ring = vec![0; RING_LEN];
        // SAFETY: the parts are zeroed, and each model keeps all its processes to its end.
        let inbox = unsafe {
            let (header, slots) = &*Rc::as_ptr(&memory);
            let queue = Queue::new(&header.control, slots, ring.as_mut_ptr(), RING_LEN as u32);
            Inbox { header, queue, writer: rank }
        };
        Self { mailbox: Mailbox::new(inbox, ()), _memory: memory, _ring: ring }
    }

    /// A receiver and a sender. Each is the other's peer 0.
    fn pair(slot_count: usize) -> Arc<[Self; 2]> {
        let pair = [0, 1].map(|rank| Self::new(rank, slot_count));
        for (rank, process) in pair.iter().enumerate() {
            process.mailbox.with(|(), outbox| outbox.add_peer(*pair[1 - rank].mailbox.inbox()));
        }
        Arc::new(pair)
    }

    fn send_all(&self, messages: &[(u8, usize)]) {
        for &(tag, len) in messages {
            self.mailbox.send(0, CHANNEL, tag, 1, message(len));
        }
        wait(self, || !self.mailbox.has_backlog());
    }

    fn expect(&self, tag: u8, len: usize) {
        let mut received = None;
        wait(self, || {
            received = self.mailbox.receive(CHANNEL, tag, None);
            received.is_some()
        });
        assert_eq!(received, Some((1, message(len))));
    }
}

impl Waiter for &Process {
    fn poll(&mut self, thorough: bool) -> bool {
        self.mailbox.poll(thorough)
    }

    fn pace(&self) -> Pace {
        Pace::Sleep
    }

    fn doorbell(&self) -> &'static Doorbell {
        self.mailbox.inbox().bell()
    }

    fn sleep(&mut self, bell: &Doorbell, ticket: Ticket, _: Duration) {
        bell.sleep(ticket, None);
    }
}

fn message(len: usize) -> Vec<u8> {
    (0..len).map(|index| index as u8).collect()
}

#[test]
fn a_long_message_passes_a_full_inbox_and_is_not_overtaken() {
    explore(2, || {
        let pair = Process::pair(2);
        let shared = Arc::clone(&pair);
        let sender = thread::spawn(move || shared[1].send_all(&[(0, 300), (0, 0)]));
        pair[0].expect(0, 300);
        pair[0].expect(0, 0);
        sender.join().unwrap();
    });
}

#[test]
fn a_thread_gets_its_message_whichever_thread_reads_the_inbox() {
    explore(1, || {
        let pair = Process::pair(4);
        let receivers = [0, 1].map(|tag| {
            let shared = Arc::clone(&pair);
            thread::spawn(move || shared[0].expect(tag, 8 + usize::from(tag)))
        });
        pair[1].send_all(&[(0, 8), (1, 9)]);
        receivers.into_iter().for_each(|thread| thread.join().unwrap());
    });
}

#[test]
fn a_message_that_another_thread_delivers_wakes_its_receiver() {
    explore(3, || {
        let pair = Process::pair(2);
        let shared = Arc::clone(&pair);
        let deliverer = thread::spawn(move || shared[0].mailbox.deliver(CHANNEL, 0, 1, message(8)));
        pair[0].expect(0, 8);
        deliverer.join().unwrap();
    });
}
