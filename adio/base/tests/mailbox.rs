//! The mailbox on real memory, with both ends on one thread.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
};

use mpio_base::{
    FIRST_SERVICE_TAG, Segment, buffer_pool,
    mailbox::{Inbox, Mailbox},
    wire,
};

const RING_LEN: usize = 16 << 10;

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: it passes every call on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: as the caller promises.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        // SAFETY: as the caller promises.
        unsafe { System.dealloc(start, layout) }
    }
}

/// Each is the other's peer 0.
fn pair() -> [Mailbox; 2] {
    let inboxes = [0, 1].map(|rank| {
        let memory = Box::leak(Box::new(Segment::private(Inbox::size_for(RING_LEN)).unwrap()));
        // SAFETY: the memory is new, and is never unmapped.
        unsafe { Inbox::at(memory.start().as_ptr(), RING_LEN, rank) }
    });
    [0, 1].map(|rank| {
        let mailbox = Mailbox::new(inboxes[rank], ());
        mailbox.with(|(), outbox| outbox.add_peer(inboxes[1 - rank]));
        mailbox
    })
}

#[test]
fn a_steady_exchange_of_short_messages_allocates_nothing() {
    let pair = pair();
    let exchange = |number: usize| {
        let from = number % 2;
        pair[from].send(0, 7, 3, from, wire::encode(&number));
        let (sender, bytes) = pair[1 - from].receive(7, 3, None).unwrap();
        assert_eq!((sender, wire::decode(&bytes)), (from, Ok(number)));
        buffer_pool::give(bytes);
    };
    (0..4).for_each(exchange);
    let before = ALLOCATIONS.get();
    (4..1000).for_each(exchange);
    assert_eq!(ALLOCATIONS.get(), before);
}

#[test]
fn closing_a_channel_in_the_middle_of_a_message_leaves_the_others_whole() {
    let [sender, receiver] = pair();
    sender.send(0, 1, 0, 0, vec![1; 4 * RING_LEN]);
    sender.send(0, 2, 0, 0, vec![2; 4 * RING_LEN]);
    assert_eq!(receiver.receive(1, 0, None), None);
    receiver.close(1);
    while sender.poll(true) | receiver.poll(true) {}
    assert_eq!(receiver.receive(1, 0, None), None);
    assert_eq!(receiver.receive(2, 0, Some(0)), Some((0, vec![2; 4 * RING_LEN])));
}

#[test]
fn only_a_message_for_a_service_rings_the_service_bell() {
    let [sender, receiver] = pair();
    for (tag, rings) in [(FIRST_SERVICE_TAG - 1, false), (FIRST_SERVICE_TAG, true)] {
        let bell = receiver.inbox().service_bell();
        let ticket = bell.arm();
        sender.send(0, 7, tag, 0, vec![1]);
        assert_eq!(bell.has_rung(ticket), rings);
        let ticket = bell.arm();
        receiver.deliver(7, tag, 1, vec![1]);
        assert_eq!(bell.has_rung(ticket), rings);
    }
}

#[test]
fn a_service_stays_awake_while_its_message_lies_behind_an_unfinished_frame() {
    let [slow, receiver] = pair();
    let itself = receiver.with(|(), outbox| outbox.add_peer(*receiver.inbox()));
    let meanwhile = |_: &mut [u8]| {
        receiver.send(itself, 7, FIRST_SERVICE_TAG, 1, vec![1]);
        assert!(!receiver.poll(true) && receiver.is_held_up());
    };
    assert!(slow.with(|(), outbox| outbox.try_send(0, [0; 4], 1, meanwhile)));
    assert!(receiver.poll(true) && !receiver.is_held_up());
    assert_eq!(receiver.receive(7, FIRST_SERVICE_TAG, None), Some((1, vec![1])));
}
