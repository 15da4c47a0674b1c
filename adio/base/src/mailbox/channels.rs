//! The messages of the I/O engine that have arrived. A channel is the message space of one open
//! file, and its number is the same on all ranks of a node.

use std::collections::{BTreeMap, VecDeque};

use super::{
    outbox::{CHANNEL, CONTINUED},
    queue::Label,
};
use crate::{FIRST_SERVICE_TAG, Tag, buffer_pool};

struct Message {
    from: usize,
    bytes: Vec<u8>,
    /// The message is whole when it has this many bytes.
    len: usize,
}

#[derive(Default)]
pub struct Channels {
    /// An empty queue stays until its channel closes, so that the next message allocates nothing.
    queues: BTreeMap<(u64, Tag), VecDeque<Message>>,
    /// How many messages the queues hold.
    pub count: usize,
}

/// `from` is the sender's rank in the channel.
#[inline]
pub fn label(channel: u64, tag: Tag, from: usize, len: usize) -> Label {
    [CHANNEL | u64::from(tag) << 8, channel, from as u64, len as u64]
}

#[inline]
pub fn is_for_service([head, ..]: Label) -> bool {
    head & CHANNEL != 0 && (head >> 8) as Tag >= FIRST_SERVICE_TAG
}

impl Channels {
    #[inline]
    pub fn add_frame(&mut self, [head, channel, from, len]: Label, part: &[u8]) {
        let (tag, from, len) = ((head >> 8) as Tag, from as usize, len as usize);
        if head & CONTINUED == 0 {
            let mut bytes = buffer_pool::take(len);
            bytes.extend_from_slice(part);
            return self.add(channel, tag, from, bytes, len);
        }
        // The start is missing if the channel has closed meanwhile.
        let queue = self.queues.get_mut(&(channel, tag));
        if let Some(start) = queue.and_then(|it| it.iter_mut().rfind(|it| it.from == from)) {
            start.bytes.extend_from_slice(part);
        }
    }

    #[inline]
    pub fn add(&mut self, channel: u64, tag: Tag, from: usize, bytes: Vec<u8>, len: usize) {
        self.queues.entry((channel, tag)).or_default().push_back(Message { from, bytes, len });
        self.count += 1;
    }

    #[inline]
    pub fn take(
        &mut self,
        channel: u64,
        tag: Tag,
        from: Option<usize>,
    ) -> Option<(usize, Vec<u8>)> {
        let queue = self.queues.get_mut(&(channel, tag))?;
        let suits =
            |it: &Message| from.is_none_or(|from| from == it.from) && it.bytes.len() == it.len;
        let message = match queue.iter().position(suits)? {
            0 => queue.pop_front()?,
            index => queue.remove(index)?,
        };
        self.count -= 1;
        Some((message.from, message.bytes))
    }

    pub fn close(&mut self, channel: u64) {
        while let Some((&key, _)) = self.queues.range((channel, 0)..=(channel, Tag::MAX)).next() {
            self.count -= self.queues.remove(&key).map_or(0, |queue| queue.len());
        }
    }
}
