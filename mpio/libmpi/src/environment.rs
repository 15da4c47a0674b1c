//! Starting and completion MPI, and what it says about itself and the machine.

use std::{
    collections::BTreeSet,
    ffi::{c_char, c_int, c_void},
    sync::atomic::Ordering,
    thread,
};

use mpio_base::{Result, ensure};
use mpio_file_abi::{Out, export};
use parking_lot::Mutex;
use rustix::time::{ClockId, Timespec, clock_getres, clock_gettime};

use crate::{
    comm,
    constants::{Aint, THREAD_MULTIPLE},
    errhandler::NoObject,
    file,
    handle::{Comm, Info},
    process::{FINALIZED, STARTED, Started, abort, is_finalized, process, started},
};

const THREAD_SINGLE: c_int = 0;
const MAX_PROCESSOR_NAME: usize = 128;
const MAX_LIBRARY_VERSION_STRING: usize = 8192;

/// What `MPI_Alloc_mem` has given out.
static ALLOCATIONS: Mutex<BTreeSet<usize>> = Mutex::new(BTreeSet::new());

unsafe extern "C" {
    static stdout: *mut libc::FILE;
}

fn init(level: c_int) -> Result<()> {
    ensure!(STARTED.get().is_none(), Other, "MPI can be initialized only once");
    ensure!((THREAD_SINGLE..=THREAD_MULTIPLE).contains(&level), Arg, "{level} is no thread level");
    let process = mpio_core::init()?;
    if level < THREAD_MULTIPLE {
        process.promise_one_caller();
    }
    if mpio_core::launch::is_launched() {
        // The launcher's pipe would hold lines back, and lose them if the rank is killed.
        // SAFETY: the C library's own stream, and no buffer.
        unsafe { libc::setvbuf(stdout, std::ptr::null_mut(), libc::_IOLBF, 0) };
    }
    comm::start(process);
    STARTED.get_or_init(|| Started { process, level, main_thread: thread::current().id() });
    Ok(())
}

fn allocate(size: Aint) -> Result<*mut c_void> {
    ensure!(size >= 0, Size, "the size is negative ({size})");
    // Whole pages suit direct I/O.
    let alignment = if size >= 4096 { 4096 } else { 64 };
    let mut memory = std::ptr::null_mut();
    // SAFETY: it writes one pointer.
    let failure = unsafe { libc::posix_memalign(&raw mut memory, alignment, size.max(1) as usize) };
    ensure!(failure == 0, NoMem, "no memory for {size} bytes");
    ALLOCATIONS.lock().insert(memory.addr());
    Ok(memory)
}

fn seconds(time: Timespec) -> f64 {
    time.tv_sec as f64 + time.tv_nsec as f64 * 1e-9
}

export! {
    fn Init(_argc: *mut c_int, _argv: *mut *mut *mut c_char) [NoObject] { init(THREAD_SINGLE) }

    fn Init_thread(
        _argc: *mut c_int, _argv: *mut *mut *mut c_char, required: c_int, provided: Out<c_int>,
    ) [NoObject] {
        provided.set(required)?;
        init(required)
    }

    fn Finalize() [NoObject] {
        let process = process()?;
        // Libraries close their files from attributes, so MPI must still work.
        let deleted = comm::delete_predefined_attributes();
        let completed = file::finalize();
        let met = process.finalize();
        FINALIZED.store(true, Ordering::SeqCst);
        deleted.and(completed).and(met)
    }

    fn Abort(_comm: Comm, errorcode: c_int) [NoObject] {
        abort(errorcode, &format!("MPI_Abort was called with code {errorcode}"))
    }

    fn Initialized(flag: Out<c_int>) [NoObject] { flag.set(STARTED.get().is_some().into()) }
    fn Finalized(flag: Out<c_int>) [NoObject] { flag.set(is_finalized().into()) }
    fn Query_thread(provided: Out<c_int>) [NoObject] { provided.set(started()?.level) }

    fn Is_thread_main(flag: Out<c_int>) [NoObject] {
        flag.set((started()?.main_thread == thread::current().id()).into())
    }

    fn Get_version(version: Out<c_int>, subversion: Out<c_int>) [NoObject] {
        version.set(4).and(subversion.set(1))
    }

    fn Get_library_version(
        version: Out<c_char> [MAX_LIBRARY_VERSION_STRING], resultlen: Out<c_int>,
    ) [NoObject] {
        resultlen.fit(version.set_text(format!("mpio {}", mpio_version::VERSION))?)
    }

    fn Get_processor_name(
        name: Out<c_char> [MAX_PROCESSOR_NAME], resultlen: Out<c_int>,
    ) [NoObject] {
        resultlen.fit(name.set_text(process()?.host())?)
    }

    fn Wtime() -> f64 { seconds(clock_gettime(ClockId::Monotonic)) }
    fn Wtick() -> f64 { seconds(clock_getres(ClockId::Monotonic)) }
    fn Pcontrol(_level: c_int) -> c_int { 0 }

    fn Alloc_mem(size: Aint, info: Info, baseptr: Out<*mut c_void>) [NoObject] {
        info.check().and(baseptr.check())?;
        baseptr.set(allocate(size)?)
    }

    fn Free_mem(base: *mut c_void) [NoObject] {
        let known = ALLOCATIONS.lock().remove(&base.addr()) || base.is_null();
        ensure!(known, Base, "the memory is not from MPI_Alloc_mem, or is already freed");
        // SAFETY: it is null or from `posix_memalign`, and is freed only this once.
        unsafe { libc::free(base) };
        Ok(())
    }

    fn Get_address(location: *const c_void, address: Out<Aint>) [NoObject] {
        address.set(location.expose_provenance() as Aint)
    }

    fn Address(location: *mut c_void, address: Out<Aint>) [NoObject] {
        address.set(location.expose_provenance() as Aint)
    }

    fn Aint_add(base: Aint, disp: Aint) -> Aint { base.wrapping_add(disp) }
    fn Aint_diff(addr1: Aint, addr2: Aint) -> Aint { addr1.wrapping_sub(addr2) }
}
