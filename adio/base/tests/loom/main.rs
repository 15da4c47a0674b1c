//! Runs the mailbox and the wait loop under loom, which tries the interleavings of their threads
//! and the reorderings of their memory accesses. A lost wake-up shows as a deadlock.

// The models use only a part of the source that they include.
#![allow(dead_code)]

#[path = "../../src/mailbox/channels.rs"]
mod channels;
#[path = "../../src/mailbox/doorbell.rs"]
mod doorbell;
#[path = "../../src/mailbox/endpoint.rs"]
mod endpoint;
#[path = "../../src/wait/event_loop.rs"]
mod event_loop;
#[path = "../../src/mailbox/inbox.rs"]
mod inbox;
mod mailbox_tests;
#[path = "../../src/mailbox/outbox.rs"]
mod outbox;
#[path = "../../src/mailbox/queue.rs"]
mod queue;
mod queue_tests;
mod sync;

// The included source finds these at the root of its crate.
use doorbell as mailbox;
use mpio_base::{FIRST_SERVICE_TAG, Tag, buffer_pool, wait};

/// A thread of a model never spins, so that every look in vain is followed by a sleep.
mod backoff {
    pub use mpio_base::wait::Pace;

    #[derive(Default)]
    pub struct Backoff(());

    impl Backoff {
        pub fn observe(&mut self, moved: bool, _: Pace) -> bool {
            moved
        }

        pub fn pause(&mut self, _: Pace) -> bool {
            false
        }

        pub fn idle(&mut self) -> std::time::Duration {
            std::time::Duration::ZERO
        }
    }
}

const RING_LEN: usize = 1024;

fn explore(preemptions: usize, model: impl Fn() + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(preemptions);
    builder.check(model);
}

fn slots(count: usize) -> Vec<queue::FrameSlot> {
    let body = || sync::UnsafeCell::new(([0; 4], [0; _]));
    (0..count).map(|_| queue::FrameSlot { stamp: 0.into(), len: 0.into(), body: body() }).collect()
}
