//! A process's own end of the shared memory. Any of its threads may use it.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::{
    channels::{self, Channels},
    inbox::Inbox,
    outbox::{CHANNEL, Outbox},
    queue::{Label, Reader},
    sync::{AtomicBool, AtomicU32, Mutex},
};
use crate::{FIRST_SERVICE_TAG, Tag, buffer_pool::Sent, wait::note_activity};

/// So that a flood of frames cannot keep a thread from seeing that its wait is over.
const FRAMES_PER_POLL: usize = 64;

/// Gives a meaning to the frames that are not the I/O engine's.
pub trait Protocol {
    /// Returns true to leave the following frames in the inbox until the next poll.
    fn handle(&mut self, outbox: &mut Outbox, label: Label, bytes: &[u8]) -> bool;
}

/// For a mailbox that only the I/O engine uses.
impl Protocol for () {
    fn handle(&mut self, _: &mut Outbox, _: Label, _: &[u8]) -> bool {
        false
    }
}

pub struct Mailbox<P = ()> {
    inbox: Inbox,
    state: Mutex<State<P>>,
    /// These three are copies of the state, so that looking in vain takes no lock.
    frames_read: AtomicU32,
    has_messages: AtomicBool,
    has_backlog: AtomicBool,
}

struct State<P> {
    reader: Reader,
    outbox: Outbox,
    channels: Channels,
    protocol: P,
}

impl<P: Protocol> Mailbox<P> {
    pub fn new(inbox: Inbox, protocol: P) -> Self {
        let ((reader, channels), outbox) = (Default::default(), Outbox::new(inbox.writer));
        let state = Mutex::new(State { reader, outbox, channels, protocol });
        let (frames_read, has_messages, has_backlog) = Default::default();
        Self { inbox, state, frames_read, has_messages, has_backlog }
    }

    #[inline]
    pub fn inbox(&self) -> &Inbox {
        &self.inbox
    }

    /// Runs `action` with the mailbox locked.
    #[inline]
    pub fn with<R>(&self, action: impl FnOnce(&mut P, &mut Outbox) -> R) -> R {
        let State { protocol, outbox, .. } = &mut *self.state.lock();
        let result = action(protocol, outbox);
        self.has_backlog.store(outbox.has_backlog(), Relaxed);
        result
    }

    /// Sends a message of the engine to a peer. `from` is this process's rank in the channel.
    #[inline]
    pub fn send(&self, peer: usize, channel: u64, tag: Tag, from: usize, bytes: Vec<u8>) {
        let label = channels::label(channel, tag, from, bytes.len());
        self.with(|_, outbox| outbox.send(peer, label, Sent(bytes)));
        note_activity();
    }

    /// Adds a message of the engine that has come another way, or from this process itself.
    pub fn deliver(&self, channel: u64, tag: Tag, from: usize, bytes: Vec<u8>) {
        let (mut state, len) = (self.state.lock(), bytes.len());
        state.channels.add(channel, tag, from, bytes, len);
        self.has_messages.store(true, Relaxed);
        drop(state);
        if tag >= FIRST_SERVICE_TAG {
            self.inbox.service_bell().ring();
        }
        self.inbox.bell().ring();
    }

    /// Takes the oldest whole message with this tag, from one rank or from any, and its sender.
    #[inline]
    pub fn receive(&self, channel: u64, tag: Tag, from: Option<usize>) -> Option<(usize, Vec<u8>)> {
        // In this order, a message that another thread is moving shows in one of the two.
        let has_frames = self.has_frames();
        if !has_frames && !self.has_messages.load(Relaxed) {
            return None;
        }
        let state = &mut *self.state.lock();
        if has_frames {
            self.read_frames(state);
        }
        let message = state.channels.take(channel, tag, from)?;
        self.has_messages.store(state.channels.count > 0, Relaxed);
        note_activity();
        Some(message)
    }

    /// Drops the messages of a channel that nobody has asked for.
    pub fn close(&self, channel: u64) {
        let channels = &mut self.state.lock().channels;
        channels.close(channel);
        self.has_messages.store(channels.count > 0, Relaxed);
    }

    /// Whether some message has not reached its receiver's inbox yet.
    #[inline]
    pub fn has_backlog(&self) -> bool {
        self.has_backlog.load(Relaxed)
    }

    #[inline]
    fn has_frames(&self) -> bool {
        self.inbox.queue.is_ready(self.frames_read.load(Acquire))
    }

    /// Moves frames in and out, and says whether there were any. Only a `thorough` poll waits for
    /// what another thread is in the middle of, so only that one may come last before a sleep.
    #[inline]
    pub fn poll(&self, thorough: bool) -> bool {
        (thorough || self.has_frames() || self.has_backlog()) && self.move_frames()
    }

    /// Follows the thorough poll of a thread that may sleep on the service bell, and says whether it
    /// must look again instead. The frame for which that bell has rung may lie behind one that is
    /// still being written, and for which it will not.
    pub fn is_held_up(&self) -> bool {
        let is_held_up = self.inbox.queue.has_begun(&self.state.lock().reader);
        if is_held_up {
            std::thread::yield_now();
        }
        is_held_up
    }

    fn move_frames(&self) -> bool {
        let state = &mut *self.state.lock();
        let has_read = self.read_frames(state);
        let has_sent = state.outbox.has_backlog() && state.outbox.flush();
        if has_sent {
            self.has_backlog.store(state.outbox.has_backlog(), Relaxed);
            note_activity();
        }
        has_read || has_sent
    }

    #[inline]
    fn read_frames(&self, State { reader, outbox, channels, protocol }: &mut State<P>) -> bool {
        let (queue, mut frames, mut must_stop) = (&self.inbox.queue, 0, false);
        while frames < FRAMES_PER_POLL && !must_stop {
            let handle = |label: Label, bytes: &[u8]| match label[0] & CHANNEL {
                0 => must_stop = protocol.handle(outbox, label, bytes),
                _ => {
                    channels.add_frame(label, bytes);
                    self.has_messages.store(true, Relaxed);
                }
            };
            if !queue.pop(reader, handle) {
                break;
            }
            frames += 1;
            match queue.release(reader) {
                0 => {}
                writers => outbox.wake(writers),
            }
        }
        self.frames_read.store(reader.frames_read(), Release);
        self.has_backlog.store(outbox.has_backlog(), Relaxed);
        frames > 0
    }
}
