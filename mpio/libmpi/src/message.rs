//! Messages between two ranks.

use std::{borrow::Cow, ffi::c_int, sync::Arc};

use mpio_base::{Class, Result};
use mpio_core::{Pattern, Request as Operation, Span};
use mpio_file_abi::{Out, Table, export};

use crate::{
    buffer::{Address, Source},
    buffered,
    comm::CommObject,
    constants::{self, ANY_SOURCE, ANY_TAG, PROC_NULL},
    errhandler::NoObject,
    handle::{Comm, Message, Request, Type},
    process::process,
    status::{Status, StatusOut},
};

const NO_PROC: Message = Message(0x6c00_0000);

/// `MPI_MESSAGE_NULL` equals `MPI_REQUEST_NULL`, so the prefix cannot be derived from it.
static MESSAGES: Table<(Comm, mpio_core::Message)> =
    Table::new(0xec00_0000, Class::Request, "message");

#[derive(Clone, Copy)]
enum Mode {
    Standard,
    Synchronous,
    Buffered,
}

struct Send {
    comm: Cow<'static, Arc<CommObject>>,
    bytes: Span,
    to: Option<usize>,
    tag: i64,
}

impl Send {
    #[inline]
    fn new(
        comm: Comm,
        bytes: impl FnOnce() -> Result<Span>,
        to: c_int,
        tag: c_int,
    ) -> Result<Self> {
        Self::of(comm.get()?, bytes(), to, tag)
    }

    fn of(
        comm: Cow<'static, Arc<CommObject>>,
        bytes: Result<Span>,
        to: c_int,
        tag: c_int,
    ) -> Result<Self> {
        Ok(Self { bytes: bytes?, to: comm.peer(to)?, tag: constants::tag(tag)?, comm })
    }

    fn start(&self, mode: Mode) -> Result<Operation> {
        let Some(to) = self.to else { return Ok(Operation::DONE) };
        let start = |bytes: &Span, mode| self.comm.core.start_send(to, self.tag, bytes, mode);
        match mode {
            Mode::Standard => Ok(start(&self.bytes, mpio_core::Mode::Standard)),
            Mode::Synchronous => Ok(start(&self.bytes, mpio_core::Mode::Synchronous)),
            Mode::Buffered => {
                buffered::send(&self.bytes, |copy| start(copy, mpio_core::Mode::Standard))
                    .map(|()| Operation::DONE)
            }
        }
    }
}

/// What a receive or a probe looks for.
struct Receive {
    comm: Cow<'static, Arc<CommObject>>,
    /// `None` for `MPI_PROC_NULL`.
    pattern: Option<Pattern>,
}

impl Receive {
    #[inline]
    fn new(comm: Comm, source: c_int, tag: c_int) -> Result<Self> {
        let comm = comm.get()?;
        let tag = (tag != ANY_TAG).then(|| constants::tag(tag)).transpose()?;
        let rank = if source == ANY_SOURCE { None } else { comm.peer(source)? };
        Ok(Self { comm, pattern: (source != PROC_NULL).then_some(Pattern { source: rank, tag }) })
    }

    fn initial(&self) -> Status {
        if self.pattern.is_some() { Status::EMPTY } else { Status::PROC_NULL }
    }

    #[inline]
    fn start(&self, into: Span) -> Operation {
        self.pattern.map_or(Operation::DONE, |pattern| self.comm.core.start_receive(pattern, into))
    }

    fn start_request(
        &self,
        request: Out<Request>,
        start: impl FnOnce() -> Result<Operation>,
    ) -> Result<()> {
        Request::start_with(request, self.comm.errors.clone(), self.initial(), start)
    }

    fn probe(&self) -> Option<Status> {
        let Some(pattern) = self.pattern else { return Some(Status::PROC_NULL) };
        self.comm.core.probe(pattern).map(|found| Status::EMPTY.after(found))
    }

    fn claim(&self, comm: Comm, message: Out<Message>, status: StatusOut) -> Option<Result<()>> {
        let Some(pattern) = self.pattern else {
            return Some(message.set(NO_PROC).and(status.set(Status::PROC_NULL)));
        };
        let found = self.comm.core.claim(pattern)?;
        let described = status.set(Status::EMPTY.after(found.status()));
        Some(
            described
                .and(MESSAGES.insert((comm, found)))
                .and_then(|handle| message.set(Message(handle))),
        )
    }
}

/// Looks, and if there is nothing, makes progress and looks again.
fn look<T>(mut find: impl FnMut() -> Option<T>) -> Result<Option<T>> {
    let process = process()?;
    Ok(find().or_else(|| {
        process.poll();
        find()
    }))
}

#[inline]
fn finish(receive: &Operation, initial: Status, status: StatusOut) -> Result<()> {
    let outcome = receive.wait();
    status.set(initial.after(outcome.status))?;
    outcome.result().map(drop)
}

fn exchange(send: Send, receive: Receive, into: Span, status: StatusOut) -> Result<()> {
    status.check()?;
    let (sent, received) = (send.start(Mode::Standard)?, receive.start(into));
    sent.wait();
    finish(&received, receive.initial(), status)
}

/// The send has a copy of its bytes, so only the receive is left to wait for.
fn start_exchange(send: Send, receive: Receive, into: Span, request: Out<Request>) -> Result<()> {
    receive.start_request(request, || send.start(Mode::Standard).map(|_| receive.start(into)))
}

/// The communicator that a message came on.
fn origin(message: Out<Message>) -> Comm {
    message
        .get()
        .and_then(|message| MESSAGES.with(message.0, |entry| entry.0))
        .unwrap_or(Comm::NULL)
}

fn start_matched(message: Out<Message>, into: Span) -> Result<(Operation, Status)> {
    let started = match message.get()? {
        NO_PROC => (Operation::DONE, Status::PROC_NULL),
        Message(handle) => (MESSAGES.remove(handle)?.1.start_receive(into), Status::EMPTY),
    };
    message.set(Message::NULL).map(|()| started)
}

macro_rules! sends {
    ($($mode:ident $blocking:ident $nonblocking:ident $persistent:ident,)*) => {$(export! {
        fn $blocking<Count>(
            buf: Source {count, datatype}, count: Count, datatype: Type, dest: c_int, tag: c_int,
            comm: Comm,
        ) [comm] {
            Send::new(comm, || buf.span(), dest, tag)?.start(Mode::$mode)?.wait();
            Ok(())
        }

        fn $nonblocking<Count>(
            buf: Source {count, datatype}, count: Count, datatype: Type, dest: c_int, tag: c_int,
            comm: Comm, request: Out<Request>,
        ) [comm] {
            let send = Send::new(comm, || buf.span(), dest, tag)?;
            Request::start(request, send.comm.errors.clone(), || {
                send.start(Mode::$mode)
            })
        }

        fn $persistent<Count>(
            buf: Source {count, datatype}, count: Count, datatype: Type, dest: c_int, tag: c_int,
            comm: Comm, request: Out<Request>,
        ) [comm] {
            let send = Send::new(comm, || buf.span(), dest, tag)?;
            let comm = send.comm.errors.clone();
            Request::persistent(
                request,
                comm,
                Status::EMPTY,
                Arc::new(move || send.start(Mode::$mode)),
            )
        }
    })*};
}

sends! {
    Standard Send Isend Send_init,
    Standard Rsend Irsend Rsend_init,
    Synchronous Ssend Issend Ssend_init,
    Buffered Bsend Ibsend Bsend_init,
}

export! {
    fn Recv<Count>(
        buf: Address {count, datatype}, count: Count, datatype: Type, source: c_int, tag: c_int,
        comm: Comm, status: StatusOut,
    ) [comm] {
        let receive = Receive::new(comm, source, tag)?;
        status.check()?;
        finish(&receive.start(buf.span()?), receive.initial(), status)
    }

    fn Irecv<Count>(
        buf: Address {count, datatype}, count: Count, datatype: Type, source: c_int, tag: c_int,
        comm: Comm, request: Out<Request>,
    ) [comm] {
        let receive = Receive::new(comm, source, tag)?;
        receive.start_request(request, || Ok(receive.start(buf.span()?)))
    }

    fn Recv_init<Count>(
        buf: Address {count, datatype}, count: Count, datatype: Type, source: c_int, tag: c_int,
        comm: Comm, request: Out<Request>,
    ) [comm] {
        let (receive, into) = (Receive::new(comm, source, tag)?, buf.span()?);
        let (comm, initial) = (receive.comm.errors.clone(), receive.initial());
        let start = move || Ok(receive.start(into.clone()));
        Request::persistent(request, comm, initial, Arc::new(start))
    }

    fn Sendrecv<Count>(
        sendbuf: Source {sendcount, sendtype}, sendcount: Count, sendtype: Type, dest: c_int,
        sendtag: c_int, recvbuf: Address {recvcount, recvtype}, recvcount: Count, recvtype: Type,
        source: c_int, recvtag: c_int, comm: Comm, status: StatusOut,
    ) [comm] {
        let send = Send::new(comm, || sendbuf.span(), dest, sendtag)?;
        exchange(
            send,
            Receive::new(comm, source, recvtag)?,
            recvbuf.span()?,
            status,
        )
    }

    fn Sendrecv_replace<Count>(
        buf: Address {count, datatype}, count: Count, datatype: Type, dest: c_int, sendtag: c_int,
        source: c_int, recvtag: c_int, comm: Comm, status: StatusOut,
    ) [comm] {
        let send = Send::new(comm, || buf.span()?.snapshot(), dest, sendtag)?;
        exchange(send, Receive::new(comm, source, recvtag)?, buf.span()?, status)
    }

    fn Isendrecv<Count>(
        sendbuf: Source {sendcount, sendtype}, sendcount: Count, sendtype: Type, dest: c_int,
        sendtag: c_int, recvbuf: Address {recvcount, recvtype}, recvcount: Count, recvtype: Type,
        source: c_int, recvtag: c_int, comm: Comm, request: Out<Request>,
    ) [comm] {
        let send =
            Send::new(comm, || sendbuf.span()?.snapshot(), dest, sendtag)?;
        let into = recvbuf.span()?;
        start_exchange(send, Receive::new(comm, source, recvtag)?, into, request)
    }

    fn Isendrecv_replace<Count>(
        buf: Address {count, datatype}, count: Count, datatype: Type, dest: c_int, sendtag: c_int,
        source: c_int, recvtag: c_int, comm: Comm, request: Out<Request>,
    ) [comm] {
        let send = Send::new(comm, || buf.span()?.snapshot(), dest, sendtag)?;
        start_exchange(
            send,
            Receive::new(comm, source, recvtag)?,
            buf.span()?,
            request,
        )
    }

    fn Probe(source: c_int, tag: c_int, comm: Comm, status: StatusOut) [comm] {
        let receive = Receive::new(comm, source, tag)?;
        status.check()?;
        status.set(process()?.wait_for(|| receive.probe()))
    }

    fn Iprobe(source: c_int, tag: c_int, comm: Comm, flag: Out<c_int>, status: StatusOut) [comm] {
        let receive = Receive::new(comm, source, tag)?;
        let found = look(|| receive.probe())?;
        flag.set(found.is_some().into())?;
        found.map_or(Ok(()), |found| status.set(found))
    }

    fn Mprobe(
        source: c_int, tag: c_int, comm: Comm, message: Out<Message>, status: StatusOut,
    ) [comm] {
        let receive = Receive::new(comm, source, tag)?;
        message.check().and(status.check())?;
        process()?.wait_for(|| receive.claim(comm, message, status))
    }

    fn Improbe(
        source: c_int, tag: c_int, comm: Comm, flag: Out<c_int>, message: Out<Message>,
        status: StatusOut,
    ) [comm] {
        let receive = Receive::new(comm, source, tag)?;
        flag.set(0).and(message.set(Message::NULL)).and(status.check())?;
        look(|| receive.claim(comm, message, status))?
            .map_or(Ok(()), |claimed| claimed.and(flag.set(1)))
    }

    fn Mrecv<Count>(
        buf: Address {count, datatype}, count: Count, datatype: Type, message: Out<Message>,
        status: StatusOut,
    ) -> c_int {
        let comm = origin(message);
        mpio_file_abi::enter("MPI_Mrecv", &mut || {
            status.check()?;
            let (receive, initial) = start_matched(message, buf.span()?)?;
            finish(&receive, initial, status)
        }, &|| comm)
    }

    fn Imrecv<Count>(
        buf: Address {count, datatype}, count: Count, datatype: Type, message: Out<Message>,
        request: Out<Request>,
    ) [origin(message)] {
        request.check()?;
        let comm = origin(message).get();
        let error_target = comm.map_or(Arc::new(NoObject) as _, |comm| comm.errors.clone() as _);
        let (receive, initial) = start_matched(message, buf.span()?)?;
        Request::start_with(request, error_target, initial, || Ok(receive))
    }
}
