//! One-sided communication.

use std::{
    ffi::c_int,
    sync::{Arc, atomic::Ordering},
};

use mpio_base::{Class, Error, Result, ensure};
use mpio_core::{Communicator, Lock, Op as Predefined, Request as Operation, Span, Target, Window};
use mpio_file_abi::{Out, Raise, Table, export, length};

use crate::{
    attribute::Attributes,
    buffer::{Address, Items, Source},
    constants::{Aint, Opaque, PROC_NULL},
    errhandler::{ErrorTarget, HandlerSlot, Kind, raise},
    handle::{Comm, Group, Info, Op, Request, Type, Win, prefix},
    process::process,
};

const FLAVOR_CREATE: c_int = 1;
const FLAVOR_ALLOCATE: c_int = 2;
const FLAVOR_SHARED: c_int = 4;
const UNIFIED: c_int = 2;
const LOCK_EXCLUSIVE: c_int = 234;
const LOCK_SHARED: c_int = 235;
const NOSUCCEED: c_int = 16384;
/// From `MPI_MODE_NOCHECK` to `MPI_MODE_NOSUCCEED`.
const ASSERTIONS: c_int = 0x7c00;

static WINDOWS: Table<Arc<WinObject>> = Table::new(prefix(Win::NULL.0), Class::Win, "window");

pub struct WinObject {
    core: Window,
    pub attributes: Attributes,
    pub errors: Arc<HandlerSlot>,
    size: Aint,
    unit: c_int,
    flavor: c_int,
}

impl WinObject {
    fn base(&self) -> Opaque {
        self.core.part(self.core.comm().rank()).0.map_or(0, <*mut u8>::expose_provenance)
    }

    pub fn predefined_attribute(&self, keyval: c_int) -> Option<Opaque> {
        Some(match keyval.wrapping_sub(0x6600_0000) {
            1 => self.base(),                                      // MPI_WIN_BASE
            3 => (&raw const self.size).expose_provenance(),       // MPI_WIN_SIZE
            5 => (&raw const self.unit).expose_provenance(),       // MPI_WIN_DISP_UNIT
            7 => (&raw const self.flavor).expose_provenance(),     // MPI_WIN_CREATE_FLAVOR
            9 => std::ptr::from_ref(&UNIFIED).expose_provenance(), // MPI_WIN_MODEL
            _ => return None,
        })
    }
}

impl Raise for Win {
    type Error = Error;

    fn raise(self, call: &'static str, error: Error) -> c_int {
        raise(self.get().ok().as_deref().map(|window| &*window.errors as _), call, &error)
    }
}

/// The rank, displacement, count and datatype of an access's target.
type Place = (c_int, Aint, i64, Type);

impl Win {
    pub fn get(self) -> Result<Arc<WinObject>> {
        process().and_then(|_| WINDOWS.get(self.0))
    }

    /// Makes a window, and gives the address of this rank's memory.
    fn create(
        (size, unit): (Aint, impl Into<i64>),
        (info, comm, flavor): (Info, Comm, c_int),
        result: Out<Self>,
        make: impl FnOnce(&Communicator, usize, usize) -> Result<Window>,
    ) -> Result<Opaque> {
        let (comm, unit) = (comm.get()?, unit.into());
        info.check().and(result.set(Self::NULL))?;
        ensure!(size >= 0, Size, "the size is negative ({size})");
        ensure!(unit > 0, Disp, "the displacement unit is not positive ({unit})");
        let core = make(&comm.core, size as usize, unit as usize)?;
        let (attributes, errors) = (Attributes::new(Kind::Win, ""), Arc::default());
        let unit = crate::constants::or_undefined(Some(unit));
        let window = Arc::new(WinObject { core, attributes, errors, size, unit, flavor });
        let handle = WINDOWS.insert(Arc::clone(&window))?;
        window.errors.object.store(handle, Ordering::Relaxed);
        result.set(Self(handle)).map(|()| window.base())
    }

    /// Runs `action` on the window and a rank of it, unless that is `MPI_PROC_NULL`.
    fn at<T>(
        self,
        rank: c_int,
        action: impl FnOnce(&Window, usize) -> Result<T>,
    ) -> Result<Option<T>> {
        let window = &self.get()?.core;
        (rank != PROC_NULL)
            .then(|| action(window, window.comm().group().rank(rank.into())?))
            .transpose()
    }

    fn access(
        self,
        (rank, displacement, count, datatype): Place,
        action: impl FnOnce(&Window, &Target) -> Result<Operation>,
    ) -> Result<Operation> {
        let started = self.at(rank, |window, rank| {
            let (count, datatype) = (length(count)? as i64, &*datatype.committed()?);
            action(window, &Target { rank, displacement, count, datatype })
        });
        Ok(started?.unwrap_or(Operation::DONE))
    }

    /// The origin does not count for `MPI_NO_OP`.
    fn accumulate(
        self,
        op: Op,
        origin: Items,
        before: Option<Span>,
        place: Place,
    ) -> Result<Operation> {
        let op = op.predefined().filter(|&op| op != Predefined::NoOp || before.is_some());
        let op =
            op.ok_or_else(|| Error::new(Class::Op, "the operation cannot be used in this call"))?;
        let (operand, datatype) = match op {
            Predefined::NoOp => (Span::EMPTY, None),
            _ => (origin.span()?, origin.datatype().committed().ok()),
        };
        self.access(place, |window, target| {
            window.accumulate(op, (&operand, datatype.as_deref()), before.as_ref(), target)
        })
    }

    /// The window, for a call with assertions. They only allow shortcuts, which are not taken.
    fn asserting(self, assertions: c_int) -> Result<Arc<WinObject>> {
        let window = self.get()?;
        ensure!(assertions & !ASSERTIONS == 0, Assert, "{assertions} is no set of assertions");
        Ok(window)
    }
}

/// Exports each access with and without a request.
macro_rules! accesses {
    ($(
        fn $plain:ident / $requested:ident
        ($($argument:ident: $type:ty $({$($shape:expr),+})?),* $(,)?) [$win:ident] $body:block
    )*) => {$(
        export! {
            fn $plain<Count>($($argument: $type $({$($shape),+})?,)* $win: Win) [$win] {
                $body.map(drop)
            }

            fn $requested<Count>(
                $($argument: $type $({$($shape),+})?,)* $win: Win, request: Out<Request>,
            ) [$win] {
                Request::start(request, $win.get()?.errors.clone(), || $body)
            }
        }
    )*};
}

accesses! {
    fn Put / Rput(
        origin: Source {origin_count, origin_type}, origin_count: Count, origin_type: Type,
        rank: c_int, disp: Aint, count: Count, datatype: Type,
    ) [win] {
        let bytes = origin.span()?;
        win.access((rank, disp, count.into(), datatype), |window, target| {
            window.put(&bytes, target)
        })
    }

    fn Get / Rget(
        origin: Address {origin_count, origin_type}, origin_count: Count, origin_type: Type,
        rank: c_int, disp: Aint, count: Count, datatype: Type,
    ) [win] {
        let into = origin.span()?;
        win.access((rank, disp, count.into(), datatype), |window, target| window.get(&into, target))
    }

    fn Accumulate / Raccumulate(
        origin: Source {origin_count, origin_type}, origin_count: Count, origin_type: Type,
        rank: c_int, disp: Aint, count: Count, datatype: Type, op: Op,
    ) [win] {
        let place = (rank, disp, count.into(), datatype);
        win.accumulate(op, origin, None, place)
    }

    fn Get_accumulate / Rget_accumulate(
        origin: Source {origin_count, origin_type}, origin_count: Count, origin_type: Type,
        result: Address {result_count, result_type}, result_count: Count, result_type: Type,
        rank: c_int, disp: Aint, count: Count, datatype: Type, op: Op,
    ) [win] {
        let (before, place) =
            (result.span()?, (rank, disp, count.into(), datatype));
        win.accumulate(op, origin, Some(before), place)
    }
}

export! {
    fn Fetch_and_op(
        origin: Source {1, datatype}, result: Address {1, datatype}, datatype: Type,
        rank: c_int, disp: Aint, op: Op, win: Win,
    ) [win] {
        let before = Some(result.span()?);
        win.accumulate(op, origin, before, (rank, disp, 1, datatype)).map(drop)
    }

    fn Compare_and_swap(
        origin: Source {1, datatype}, compare: Source {1, datatype}, result: Address {1, datatype},
        datatype: Type, rank: c_int, disp: Aint, win: Win,
    ) [win] {
        let [value, expected, before] =
            [origin, compare, result].map(Items::span);
        let swap = |window: &Window, target: &Target| {
            window.compare_and_swap(&value?, &expected?, &before?, target)
        };
        win.access((rank, disp, 1, datatype), swap).map(drop)
    }

    fn Win_create<Disp>(
        base: *mut u8, size: Aint, disp_unit: Disp, info: Info, comm: Comm, win: Out<Win>,
    ) [comm] {
        Win::create((size, disp_unit), (info, comm, FLAVOR_CREATE), win, |comm, len, unit| {
            ensure!(len == 0 || !base.is_null(), Base, "the base address is null");
            // SAFETY: the program lends this memory until it frees the window.
            Window::create(comm, unsafe { Span::block(base, len) }, unit)
        }).map(drop)
    }

    fn Win_allocate<Disp>(
        size: Aint, disp_unit: Disp, info: Info, comm: Comm, baseptr: Out<Opaque>, win: Out<Win>,
    ) [comm] {
        baseptr.check()?;
        baseptr.set(Win::create(
            (size, disp_unit),
            (info, comm, FLAVOR_ALLOCATE),
            win,
            Window::allocate,
        )?)
    }

    fn Win_allocate_shared<Disp>(
        size: Aint, disp_unit: Disp, info: Info, comm: Comm, baseptr: Out<Opaque>, win: Out<Win>,
    ) [comm] {
        baseptr.check()?;
        baseptr.set(Win::create(
            (size, disp_unit),
            (info, comm, FLAVOR_SHARED),
            win,
            Window::allocate_shared,
        )?)
    }

    fn Win_shared_query<Disp>(
        win: Win, rank: c_int, size: Out<Aint>, disp_unit: Out<Disp>, baseptr: Out<Opaque>,
    ) [win] {
        let window = &win.get()?.core;
        let first_with_memory = || (0..window.comm().size()).find(|&rank| window.part(rank).1 > 0);
        let rank = win.at(rank, |_, rank| Ok(rank))?.or_else(first_with_memory).unwrap_or(0);
        let (start, len, unit) = window.part(rank);
        baseptr.set(start.map_or(0, <*mut u8>::expose_provenance))?;
        size.fit(start.map_or(0, |_| len)).and(disp_unit.fit(unit))
    }

    fn Win_free(win: Out<Win>) [win.get().unwrap_or(Win::NULL)] {
        let (handle, window) = (win.get()?.0, win.get()?.get()?);
        window.core.fence(true)?;
        window.attributes.clear(handle)?;
        WINDOWS.remove(handle)?;
        win.set(Win::NULL)
    }

    fn Win_fence(assertions: c_int, win: Win) [win] {
        win.asserting(assertions)?.core.fence(assertions & NOSUCCEED != 0)
    }

    fn Win_post(group: Group, assertions: c_int, win: Win) [win] {
        win.asserting(assertions)?.core.post(&group.get()?)
    }

    fn Win_start(group: Group, assertions: c_int, win: Win) [win] {
        win.asserting(assertions)?.core.start(&group.get()?)
    }

    fn Win_complete(win: Win) [win] { win.get()?.core.complete() }

    fn Win_wait(win: Win) [win] {
        let window = &win.get()?.core;
        process()?
            .wait_for(|| Some(window.try_end_exposure()).filter(|ended| *ended != Ok(false)))
            .map(drop)
    }

    fn Win_test(win: Win, flag: Out<c_int>) [win] {
        flag.check()?;
        process()?.poll();
        flag.set(win.get()?.core.try_end_exposure()?.into())
    }

    fn Win_lock(lock_type: c_int, rank: c_int, assertions: c_int, win: Win) [win] {
        win.asserting(assertions)?;
        ensure!(
            matches!(lock_type, LOCK_EXCLUSIVE | LOCK_SHARED),
            LockType,
            "{lock_type} is no lock type"
        );
        let lock = if lock_type == LOCK_SHARED { Lock::Shared } else { Lock::Exclusive };
        win.at(rank, |window, rank| window.lock(rank, lock)).map(drop)
    }

    fn Win_unlock(rank: c_int, win: Win) [win] { win.at(rank, Window::unlock).map(drop) }
    fn Win_lock_all(assertions: c_int, win: Win) [win] {
        win.asserting(assertions)?.core.lock_all()
    }
    fn Win_unlock_all(win: Win) [win] { win.get()?.core.unlock_all() }

    fn Win_flush(rank: c_int, win: Win) [win] {
        win.at(rank, |window, rank| window.flush(Some(rank), false)).map(drop)
    }

    fn Win_flush_local(rank: c_int, win: Win) [win] {
        win.at(rank, |window, rank| window.flush(Some(rank), true)).map(drop)
    }

    fn Win_flush_all(win: Win) [win] { win.get()?.core.flush(None, false) }
    fn Win_flush_local_all(win: Win) [win] { win.get()?.core.flush(None, true) }
    fn Win_sync(win: Win) [win] { win.get().map(|window| window.core.sync()) }

    fn Win_get_group(win: Win, group: Out<Group>) [win] {
        Group::give(win.get()?.core.comm().group().clone(), group)
    }

    fn Win_set_info(win: Win, info: Info) [win] { win.get().and(info.check()) }
    fn Win_get_info(win: Win, info_used: Out<Info>) [win] {
        win.get().and_then(|_| Info::empty(info_used))
    }

    fn Win_call_errhandler(win: Win, errorcode: c_int) [win] {
        win.get().map(|window| window.errors.report(errorcode, errorcode)).map(drop)
    }
}
