//! Collective operations. Each is one `async fn`, which [`crate::Runtime::block_on`] runs as the
//! blocking call and [`crate::Process::start`] as the nonblocking one.
//!
//! A rank that meets an error still sends and receives all that the others expect, and marks its
//! messages so that their receivers fail too.

mod blocking;
mod movement;
mod reduce;

use mpio_base::{Class, Error, Result};

use crate::{
    Call, Communicator, Outcome, Pattern, Request, Span, runtime::current, transport::Envelope,
};

/// A mark is the call in its low byte, then the reduction, then the root, then these bits.
const COLLECTIVE: u32 = 1 << 30;
const FAILED: u32 = 1 << 31;

/// One collective call on one rank, with its place among those of its communicator.
pub struct Collective {
    comm: Communicator,
    number: i64,
    mark: u32,
    error: Option<Error>,
}

impl Communicator {
    /// Begins the next collective call.
    #[inline]
    pub fn collective(&self, call: Call) -> Collective {
        Collective {
            comm: self.clone(),
            number: self.next_collective(),
            mark: COLLECTIVE | call as u32,
            error: None,
        }
    }
}

impl Collective {
    fn place(&self) -> (usize, usize) {
        (self.comm.rank(), self.comm.size())
    }

    fn mark_root(&mut self, root: usize) {
        assert!(root < self.comm.size());
        self.mark |= (root as u32) << 16;
    }

    #[inline]
    fn start_send(&self, to: usize, bytes: &Span) -> Request {
        let call = self.mark | if self.error.is_some() { FAILED } else { 0 };
        let envelope =
            Envelope { context: !self.comm.context(), call, ..self.comm.envelope(self.number) };
        Request(current().transport.send(self.comm.group().members()[to], envelope, bytes, false))
    }

    #[inline]
    fn start_receive(&self, from: usize, into: &Span) -> Request {
        let pattern = Pattern::new(from, self.number);
        Request(Some(current().transport.receive(!self.comm.context(), pattern, into.clone())))
    }

    async fn send(&self, to: usize, bytes: &Span) {
        self.start_send(to, bytes).finished().await;
    }

    /// Receives a message that must fill `into`.
    async fn receive(&mut self, from: usize, into: &Span) {
        let request = self.start_receive(from, into);
        self.check(request.finished().await, into.len());
    }

    async fn send_and_receive(
        &mut self,
        (to, bytes): (usize, &Span),
        (from, into): (usize, &Span),
    ) {
        let sent = self.start_send(to, bytes);
        self.receive(from, into).await;
        sent.finished().await;
    }

    async fn finish_all(&mut self, requests: Vec<Request>) {
        for request in requests {
            self.check(request.finished().await, 0);
        }
    }

    #[inline]
    fn check(&mut self, Outcome { status, error }: &Outcome, least: usize) {
        let Some((rank, _)) = status.from else { return };
        if status.call != self.mark {
            self.fail(self.mismatch(rank, status.call));
        } else if let Some(error) = error {
            self.fail(Error::clone(error));
        } else if status.bytes < least as u64 {
            let message = format!("rank {rank} sent {} bytes instead of {least}", status.bytes);
            self.fail(Error::new(Class::NotSame, message));
        }
    }

    #[cold]
    fn mismatch(&self, other: usize, mark: u32) -> Error {
        let (rank, name) = (self.comm.rank(), Call::name_of);
        let message = match (mark ^ self.mark).trailing_zeros() {
            0..8 => {
                format!("rank {other} is in {}, but rank {rank} in {}", name(mark), name(self.mark))
            }
            8..16 => format!("rank {other} and rank {rank} give different reductions"),
            16..31 => format!("rank {other} and rank {rank} give different roots"),
            _ => format!("the call has failed on rank {other}"),
        };
        Error::new(Class::NotSame, message)
    }

    fn fail(&mut self, error: Error) {
        self.error.get_or_insert(error);
    }

    /// This rank's own part of an exchange.
    fn copy(&mut self, from: &Span, into: &Span) {
        into.copy_from(from);
        if from.len() > into.len() {
            let message =
                format!("{} bytes are sent, but there is room for {}", from.len(), into.len());
            self.fail(Error::new(Class::Truncate, message));
        }
    }

    fn end(self) -> Result<()> {
        self.error.map_or(Ok(()), Err)
    }
}
