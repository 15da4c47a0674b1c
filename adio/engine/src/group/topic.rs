//! The kinds of message that the ranks of one open send each other.

#[derive(Clone, Copy)]
pub(crate) enum Topic {
    Agreement,
    /// Between a node's leader and its other ranks.
    Node,
    Announce,
    Acknowledge,
    Offer,
    Reply,
    Data,
    PointerReply,
    PointerRequest = mpio_base::FIRST_SERVICE_TAG as isize,
    RecallRequest,
    RecallWord,
    RecallDone,
}
