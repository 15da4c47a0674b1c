//! One-sided communication: windows, and the origin's side of an access.

mod epoch;
mod server;
mod state;

use std::sync::{
    Arc,
    atomic::{AtomicI64, Ordering},
};

use mpio_base::{Class, Error, Result, Segment, ensure};
use mpio_layout::{Datatype, Layout, Runs};
use parking_lot::Mutex;
pub use server::{Lock, SERVER};
use server::{NO_ANSWER, Order, Run, Update};
use state::State;

use crate::{
    Call, Communicator, Op, Pattern, Request, Span, communicator::ONE_SIDED, op::Element,
    runtime::current, transport::Envelope,
};

/// About how many bytes go in one order, which bounds the memory that an access takes.
const CHUNK: usize = 256 << 10;

/// Where in a window an access goes.
pub struct Target<'a> {
    pub rank: usize,
    /// In the units of that rank's window.
    pub displacement: i64,
    pub count: i64,
    pub datatype: &'a Datatype,
}

/// One rank's memory.
#[derive(Clone, Copy)]
struct Part {
    len: usize,
    unit: usize,
}

pub struct Window {
    comm: Communicator,
    parts: Vec<Part>,
    memory: Span,
    /// The memory of all ranks, one after another, if it is shared.
    shared: Option<Arc<Segment>>,
    answers: AtomicI64,
    state: Mutex<State>,
}

impl Window {
    /// Collective. Exposes memory without gaps, whose displacements count `unit` bytes.
    pub fn create(comm: &Communicator, memory: Span, unit: usize) -> Result<Self> {
        assert!(memory.contiguous().is_some());
        let comm = comm.duplicate();
        // Exposed first, since other ranks may use it as soon as they have heard from this one.
        let exposed = SERVER.expose(&comm, memory.clone());
        let parts = gather_parts(&comm, Part { len: memory.len(), unit });
        let (answers, state) = (AtomicI64::new(0), Mutex::new(State::new(comm.size())));
        let mut window = Self { comm, parts: Vec::new(), memory, shared: None, answers, state };
        window.parts = exposed.and(parts)?;
        Ok(window)
    }

    /// Collective. Makes and exposes memory of this process.
    pub fn allocate(comm: &Communicator, len: usize, unit: usize) -> Result<Self> {
        Self::create(comm, agree(comm, Span::scratch(len))?, unit)
    }

    /// Collective. Makes and exposes memory that every rank can also load from and store to.
    pub fn allocate_shared(comm: &Communicator, len: usize, unit: usize) -> Result<Self> {
        let parts = gather_parts(comm, Part { len, unit })?;
        let total = parts.iter().map(|part| part.len).fold(0, usize::saturating_add).max(1);
        let channel = comm.channel();
        let made = agree(comm, (comm.rank() == 0).then(|| channel.share(total)).transpose())?;
        let name = comm.broadcast_bytes(0, made.as_ref().map_or(&[], |(_, name)| name))?;
        let segment = made.map_or_else(|| channel.attach(&name, total), |(segment, _)| Ok(segment));
        let segment = Arc::new(agree(comm, segment)?);

        let start = segment.start().as_ptr().wrapping_add(offset_of(&parts, comm.rank()));
        // SAFETY: this rank's part of the segment, which lives as long as the window.
        let mut window = Self::create(comm, unsafe { Span::block(start, len) }, unit)?;
        window.shared = Some(segment);
        Ok(window)
    }

    pub fn comm(&self) -> &Communicator {
        &self.comm
    }

    /// The address of a rank's memory if this process can reach it, its length and its unit.
    pub fn part(&self, rank: usize) -> (Option<*mut u8>, usize, usize) {
        let start = match &self.shared {
            Some(segment) => {
                Some(segment.start().as_ptr().wrapping_add(offset_of(&self.parts, rank)))
            }
            None => self.memory.contiguous().filter(|_| rank == self.comm.rank()),
        };
        (start, self.parts[rank].len, self.parts[rank].unit)
    }

    pub fn put(&self, bytes: &Span, target: &Target) -> Result<Request> {
        self.access(target, Update::Replace, Some(bytes), None)
    }

    /// The request is complete when `into` is filled.
    pub fn get(&self, into: &Span, target: &Target) -> Result<Request> {
        self.access(target, Update::Keep, None, Some(into))
    }

    /// Combines `operand` into the target, and gives what was there before, atomically for each value.
    /// The operand comes with its datatype, unless the operation takes none.
    pub fn accumulate(
        &self,
        op: Op,
        (operand, datatype): (&Span, Option<&Datatype>),
        before: Option<&Span>,
        target: &Target,
    ) -> Result<Request> {
        let update = match op {
            Op::NoOp => return self.access(target, Update::Keep, None, before),
            Op::Replace => Update::Replace,
            _ => {
                let element = Element::of(target.datatype)?;
                element.kernel(op)?;
                let is_alike = |datatype| Element::of(datatype).is_ok_and(|it| it == element);
                ensure!(
                    operand.is_empty() || datatype.is_some_and(is_alike),
                    Type,
                    "the origin and the target are made of different predefined types"
                );
                Update::Combine(op, element)
            }
        };
        self.access(target, update, Some(operand), before)
    }

    /// Stores one `value` if `expected` is there, and gives what was.
    pub fn compare_and_swap(
        &self,
        value: &Span,
        expected: &Span,
        before: &Span,
        target: &Target,
    ) -> Result<Request> {
        let layout = self.locate(target, Some(value), Some(before))?;
        let operand = Span::owning([value.to_vec(), expected.to_vec()].concat());
        let order = Order::Access(runs_of(&layout, 0, value.len()), Update::Swap);
        let answer = self.order(target.rank, &order, &operand, Some(before.clone()));
        self.state.lock().note(target.rank, answer.clone());
        Ok(answer)
    }

    fn access(
        &self,
        target: &Target,
        update: Update,
        operand: Option<&Span>,
        before: Option<&Span>,
    ) -> Result<Request> {
        let layout = self.locate(target, operand, before)?;
        let len =
            if before.is_some() { layout.size() as usize } else { operand.map_or(0, Span::len) };
        // No value may be cut in two.
        let chunk = CHUNK - CHUNK % Element::of(target.datatype).map_or(1, Element::size);
        let mut answer = Request::DONE;
        for start in (0..len).step_by(chunk) {
            answer.wait();
            let end = len.min(start + chunk);
            let part = |span: &Span| span.part(start.min(span.len())..end.min(span.len()));
            let order = Order::Access(runs_of(&layout, start, end), update);
            answer = self.order(
                target.rank,
                &order,
                &operand.map_or(Span::EMPTY, part),
                before.map(part),
            );
        }
        self.state.lock().note(target.rank, answer.clone());
        Ok(answer)
    }

    /// Checks an access, and gives the bytes of the window that it covers. As with a message, the
    /// side that receives may have more room than is needed.
    fn locate(
        &self,
        target: &Target,
        operand: Option<&Span>,
        before: Option<&Span>,
    ) -> Result<Layout> {
        let &Target { rank, displacement, count, datatype } = target;
        self.state.lock().check_access(rank)?;
        let layout = datatype.tiled(count)?;
        let size = layout.size() as usize;
        let (sent, room) = (operand.map_or(0, Span::len), before.map_or(size, Span::len));
        ensure!(sent <= size, Type, "the origin sends {sent} bytes, but the target has {size}");
        ensure!(
            room >= size,
            Type,
            "the origin has room for {room} bytes, not the target's {size}"
        );
        let Part { len, unit } = self.parts[rank];
        let shift = i128::from(displacement) * unit as i128;
        let [start, end] =
            [layout.bounds().start, layout.bounds().end].map(|bound| i128::from(bound) + shift);
        if size == 0 {
            return Ok(layout);
        }
        ensure!(displacement >= 0, Disp, "the displacement is negative ({displacement})");
        ensure!(
            0 <= start && end <= len as i128,
            RmaRange,
            "bytes {start} to {end} are outside the {len} bytes of rank {rank}'s window"
        );
        Ok(layout.shifted(shift as i64)?)
    }

    /// Sends an order. The request is complete when its answer is in, if one is wanted.
    fn order(&self, rank: usize, order: &Order, operand: &Span, answer: Option<Span>) -> Request {
        let tag =
            if answer.is_some() { self.answers.fetch_add(1, Ordering::Relaxed) } else { NO_ANSWER };
        let answer = answer.map(|into| self.comm.start_receive(Pattern::new(rank, tag), into));
        let (transport, to) = (&current().transport, self.comm.group().members()[rank]);
        let envelope = Envelope { context: ONE_SIDED, ..self.comm.envelope(tag) };
        Request(transport.send_eager(to, envelope, &order.encode(&self.comm, operand))).wait();
        if answer.is_some() {
            transport.memory.inbox(to).service_bell().ring();
        }
        answer.unwrap_or(Request::DONE)
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        SERVER.withdraw(&self.comm);
    }
}

fn gather_parts(comm: &Communicator, Part { len, unit }: Part) -> Result<Vec<Part>> {
    let all =
        comm.all_gather_equal(Call::Window, [len, unit].map(usize::to_ne_bytes).as_flattened())?;
    let words: Vec<_> = all.as_chunks().0.iter().map(|&word| usize::from_ne_bytes(word)).collect();
    Ok(words.as_chunks().0.iter().map(|&[len, unit]| Part { len, unit }).collect())
}

fn offset_of(parts: &[Part], rank: usize) -> usize {
    parts[..rank].iter().map(|part| part.len).sum()
}

/// Fails on all ranks if getting memory failed on one.
fn agree<T>(comm: &Communicator, result: Result<T>) -> Result<T> {
    let failures = comm.all_gather_equal(Call::Window, &[result.is_err().into()])?;
    let value = result.map_err(|error| Error::new(Class::NoMem, error.message))?;
    match failures.iter().position(|&failed| failed != 0) {
        Some(rank) => {
            Err(Error::new(Class::NoMem, format!("rank {rank} got no memory for the window")))
        }
        None => Ok(value),
    }
}

fn runs_of(layout: &Layout, start: usize, end: usize) -> Vec<Run> {
    let mut list = Vec::new();
    layout.runs(start as u64..end as u64, &mut |runs| match runs {
        Runs::Strided { offset, len, count, stride } => {
            list.push(Run { offset, len: len as usize, count: count as i64, stride });
        }
        _ => runs.for_each(|offset, len| {
            list.push(Run { offset, len: len as usize, count: 1, stride: 0 })
        }),
    });
    list
}
