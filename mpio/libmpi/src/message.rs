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
    environment::process,
    errhandler::Anywhere,
    handle::{Comm, Message, Request, Type},
    status::{Status, StatusOut},
};

const NO_PROC: Message = Message(0x6c00_0000);

/// Their null handle is that of requests, so their other handles need a prefix of their own.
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
        let comm = comm.get()?;
        Ok(Self { bytes: bytes()?, to: comm.peer(to)?, tag: constants::tag(tag)?, comm })
    }

    #[inline]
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
struct Wanted {
    comm: Cow<'static, Arc<CommObject>>,
    /// `None` for `MPI_PROC_NULL`.
    pattern: Option<Pattern>,
}

impl Wanted {
    #[inline]
    fn new(comm: Comm, source: c_int, tag: c_int) -> Result<Self> {
        let comm = comm.get()?;
        let tag = (tag != ANY_TAG).then(|| constants::tag(tag)).transpose()?;
        let rank = if source == ANY_SOURCE { None } else { comm.peer(source)? };
        Ok(Self { comm, pattern: (source != PROC_NULL).then_some(Pattern { source: rank, tag }) })
    }

    fn blank(&self) -> Status {
        if self.pattern.is_some() { Status::EMPTY } else { Status::NOBODY }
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
        Request::start_with(request, Arc::<CommObject>::clone(&self.comm), self.blank(), start)
    }

    fn probe(&self) -> Option<Status> {
        let Some(pattern) = self.pattern else { return Some(Status::NOBODY) };
        self.comm.core.probe(pattern).map(|found| Status::EMPTY.after(found))
    }

    fn claim(&self, comm: Comm, message: Out<Message>, status: StatusOut) -> Option<Result<()>> {
        let Some(pattern) = self.pattern else {
            return Some(message.set(NO_PROC).and(status.set(Status::NOBODY)));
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
fn finish(receive: &Operation, blank: Status, status: StatusOut) -> Result<()> {
    let outcome = receive.wait();
    status.set(blank.after(outcome.status))?;
    outcome.result().map(drop)
}

fn exchange(send: Send, wanted: Wanted, into: Span, status: StatusOut) -> Result<()> {
    status.check()?;
    let (sent, received) = (send.start(Mode::Standard)?, wanted.start(into));
    sent.wait();
    finish(&received, wanted.blank(), status)
}

/// The send has a copy of its bytes, so only the receive is left to wait for.
fn start_exchange(send: Send, wanted: Wanted, into: Span, request: Out<Request>) -> Result<()> {
    wanted.start_request(request, || send.start(Mode::Standard).map(|_| wanted.start(into)))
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
        NO_PROC => (Operation::DONE, Status::NOBODY),
        Message(handle) => (MESSAGES.remove(handle)?.1.start_receive(into), Status::EMPTY),
    };
    message.set(Message::NULL).map(|()| started)
}

macro_rules! sends {
    ($($mode:ident $blocking:ident $nonblocking:ident $persistent:ident,)*) => {$(export! {
        fn $blocking<Count>(
            buf: Source, count: Count, datatype: Type, dest: c_int, tag: c_int, comm: Comm,
        ) [comm] {
            Send::new(comm, || buf.span(count, datatype), dest, tag)?.start(Mode::$mode)?.wait();
            Ok(())
        }

        fn $nonblocking<Count>(
            buf: Source, count: Count, datatype: Type, dest: c_int, tag: c_int, comm: Comm,
            request: Out<Request>,
        ) [comm] {
            let send = Send::new(comm, || buf.span(count, datatype), dest, tag)?;
            Request::start(request, Arc::<CommObject>::clone(&send.comm), || {
                send.start(Mode::$mode)
            })
        }

        fn $persistent<Count>(
            buf: Source, count: Count, datatype: Type, dest: c_int, tag: c_int, comm: Comm,
            request: Out<Request>,
        ) [comm] {
            let send = Send::new(comm, || buf.span(count, datatype), dest, tag)?;
            let comm = Arc::clone(&send.comm);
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
        buf: Address, count: Count, datatype: Type, source: c_int, tag: c_int, comm: Comm,
        status: StatusOut,
    ) [comm] {
        let wanted = Wanted::new(comm, source, tag)?;
        status.check()?;
        finish(&wanted.start(buf.span(count, datatype)?), wanted.blank(), status)
    }

    fn Irecv<Count>(
        buf: Address, count: Count, datatype: Type, source: c_int, tag: c_int, comm: Comm,
        request: Out<Request>,
    ) [comm] {
        let wanted = Wanted::new(comm, source, tag)?;
        wanted.start_request(request, || Ok(wanted.start(buf.span(count, datatype)?)))
    }

    fn Recv_init<Count>(
        buf: Address, count: Count, datatype: Type, source: c_int, tag: c_int, comm: Comm,
        request: Out<Request>,
    ) [comm] {
        let (wanted, into) = (Wanted::new(comm, source, tag)?, buf.span(count, datatype)?);
        let (comm, blank) = (Arc::clone(&wanted.comm), wanted.blank());
        Request::persistent(request, comm, blank, Arc::new(move || Ok(wanted.start(into.clone()))))
    }

    fn Sendrecv<Count>(
        sendbuf: Source, sendcount: Count, sendtype: Type, dest: c_int, sendtag: c_int,
        recvbuf: Address, recvcount: Count, recvtype: Type, source: c_int, recvtag: c_int,
        comm: Comm, status: StatusOut,
    ) [comm] {
        let send = Send::new(comm, || sendbuf.span(sendcount, sendtype), dest, sendtag)?;
        exchange(
            send,
            Wanted::new(comm, source, recvtag)?,
            recvbuf.span(recvcount, recvtype)?,
            status,
        )
    }

    fn Sendrecv_replace<Count>(
        buf: Address, count: Count, datatype: Type, dest: c_int, sendtag: c_int, source: c_int,
        recvtag: c_int, comm: Comm, status: StatusOut,
    ) [comm] {
        let send = Send::new(comm, || buf.span(count, datatype)?.snapshot(), dest, sendtag)?;
        exchange(send, Wanted::new(comm, source, recvtag)?, buf.span(count, datatype)?, status)
    }

    fn Isendrecv<Count>(
        sendbuf: Source, sendcount: Count, sendtype: Type, dest: c_int, sendtag: c_int,
        recvbuf: Address, recvcount: Count, recvtype: Type, source: c_int, recvtag: c_int,
        comm: Comm, request: Out<Request>,
    ) [comm] {
        let send =
            Send::new(comm, || sendbuf.span(sendcount, sendtype)?.snapshot(), dest, sendtag)?;
        let into = recvbuf.span(recvcount, recvtype)?;
        start_exchange(send, Wanted::new(comm, source, recvtag)?, into, request)
    }

    fn Isendrecv_replace<Count>(
        buf: Address, count: Count, datatype: Type, dest: c_int, sendtag: c_int, source: c_int,
        recvtag: c_int, comm: Comm, request: Out<Request>,
    ) [comm] {
        let send = Send::new(comm, || buf.span(count, datatype)?.snapshot(), dest, sendtag)?;
        start_exchange(
            send,
            Wanted::new(comm, source, recvtag)?,
            buf.span(count, datatype)?,
            request,
        )
    }

    fn Probe(source: c_int, tag: c_int, comm: Comm, status: StatusOut) [comm] {
        let wanted = Wanted::new(comm, source, tag)?;
        status.check()?;
        status.set(process()?.wait_for(|| wanted.probe()))
    }

    fn Iprobe(source: c_int, tag: c_int, comm: Comm, flag: Out<c_int>, status: StatusOut) [comm] {
        let wanted = Wanted::new(comm, source, tag)?;
        let found = look(|| wanted.probe())?;
        flag.set(found.is_some().into())?;
        found.map_or(Ok(()), |found| status.set(found))
    }

    fn Mprobe(
        source: c_int, tag: c_int, comm: Comm, message: Out<Message>, status: StatusOut,
    ) [comm] {
        let wanted = Wanted::new(comm, source, tag)?;
        message.check().and(status.check())?;
        process()?.wait_for(|| wanted.claim(comm, message, status))
    }

    fn Improbe(
        source: c_int, tag: c_int, comm: Comm, flag: Out<c_int>, message: Out<Message>,
        status: StatusOut,
    ) [comm] {
        let wanted = Wanted::new(comm, source, tag)?;
        flag.set(0).and(message.set(Message::NULL)).and(status.check())?;
        look(|| wanted.claim(comm, message, status))?
            .map_or(Ok(()), |claimed| claimed.and(flag.set(1)))
    }

    fn Mrecv<Count>(
        buf: Address, count: Count, datatype: Type, message: Out<Message>, status: StatusOut,
    ) -> c_int {
        let comm = origin(message);
        mpio_file_abi::enter("MPI_Mrecv", || {
            status.check()?;
            let (receive, blank) = start_matched(message, buf.span(count, datatype)?)?;
            finish(&receive, blank, status)
        }, || comm)
    }

    fn Imrecv<Count>(
        buf: Address, count: Count, datatype: Type, message: Out<Message>, request: Out<Request>,
    ) [origin(message)] {
        request.check()?;
        let comm = origin(message).get();
        let subject = comm.map_or(Arc::new(Anywhere) as _, |comm| comm.into_owned() as _);
        let (receive, blank) = start_matched(message, buf.span(count, datatype)?)?;
        Request::start_with(request, subject, blank, || Ok(receive))
    }
}
