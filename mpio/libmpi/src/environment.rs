//! Starting and ending MPI, and what it says about itself and the machine.

use std::{
    collections::BTreeSet,
    ffi::{c_char, c_int, c_void},
    io::Write,
    sync::{
        OnceLock,
        atomic::{AtomicBool, Ordering},
    },
    thread::{self, ThreadId},
};

use mpio_base::{Class, Error, Result, ensure};
use mpio_core::Process;
use mpio_file_abi::{Out, export};
use parking_lot::Mutex;
use rustix::time::{ClockId, Timespec, clock_getres, clock_gettime};

use crate::{
    buffer::{Address, Source},
    comm,
    constants::Aint,
    errhandler::Anywhere,
    handle::{Comm, Info},
};

const THREAD_SINGLE: c_int = 0;
const THREAD_MULTIPLE: c_int = 3;
const MAX_PROCESSOR_NAME: usize = 128;
const MAX_LIBRARY_VERSION_STRING: usize = 8192;

struct Started {
    process: &'static Process,
    level: c_int,
    main_thread: ThreadId,
}

static STARTED: OnceLock<Started> = OnceLock::new();
static FINALIZED: AtomicBool = AtomicBool::new(false);
/// What `MPI_Alloc_mem` has given out.
static ALLOCATIONS: Mutex<BTreeSet<usize>> = Mutex::new(BTreeSet::new());

unsafe extern "C" {
    static stdout: *mut libc::FILE;
}

pub fn is_finalized() -> bool {
    FINALIZED.load(Ordering::SeqCst)
}

#[inline]
fn started() -> Result<&'static Started> {
    ensure!(!FINALIZED.load(Ordering::Relaxed), Other, "MPI is already finalized");
    STARTED.get().ok_or_else(|| Error::new(Class::Other, "MPI_Init has not been called"))
}

/// The process, between `MPI_Init` and `MPI_Finalize`.
#[inline]
pub fn process() -> Result<&'static Process> {
    Ok(started()?.process)
}

pub fn abort(code: c_int, cause: &str) -> ! {
    match mpio_core::process() {
        Some(process) => process.abort(code, cause),
        None => {
            // It has nowhere else to go.
            let _ = std::io::stderr().write_all(format!("mpio: {cause}\n").as_bytes());
            std::process::exit(code)
        }
    }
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
    fn Init(_argc: *mut c_int, _argv: *mut *mut *mut c_char) [Anywhere] { init(THREAD_SINGLE) }

    fn Init_thread(
        _argc: *mut c_int, _argv: *mut *mut *mut c_char, required: c_int, provided: Out<c_int>,
    ) [Anywhere] {
        provided.set(required)?;
        init(required)
    }

    fn Finalize() [Anywhere] {
        let process = process()?;
        // Libraries close their files from attributes, so MPI must still work.
        let deleted = comm::delete_predefined_attributes();
        let met = process.finalize();
        FINALIZED.store(true, Ordering::SeqCst);
        deleted.and(met)
    }

    fn Abort(_comm: Comm, errorcode: c_int) [Anywhere] {
        abort(errorcode, &format!("MPI_Abort was called with code {errorcode}"))
    }

    fn Initialized(flag: Out<c_int>) [Anywhere] { flag.set(STARTED.get().is_some().into()) }
    fn Finalized(flag: Out<c_int>) [Anywhere] { flag.set(is_finalized().into()) }
    fn Query_thread(provided: Out<c_int>) [Anywhere] { provided.set(started()?.level) }

    fn Is_thread_main(flag: Out<c_int>) [Anywhere] {
        flag.set((started()?.main_thread == thread::current().id()).into())
    }

    fn Get_version(version: Out<c_int>, subversion: Out<c_int>) [Anywhere] {
        version.set(4).and(subversion.set(1))
    }

    fn Get_library_version(version: Out<c_char>, resultlen: Out<c_int>) [Anywhere] {
        let text = concat!("mpio ", env!("CARGO_PKG_VERSION"));
        resultlen.fit(version.set_text(text, MAX_LIBRARY_VERSION_STRING)?)
    }

    fn Get_processor_name(name: Out<c_char>, resultlen: Out<c_int>) [Anywhere] {
        resultlen.fit(name.set_text(process()?.host(), MAX_PROCESSOR_NAME)?)
    }

    fn Wtime() -> f64 { seconds(clock_gettime(ClockId::Monotonic)) }
    fn Wtick() -> f64 { seconds(clock_getres(ClockId::Monotonic)) }
    fn Pcontrol(_level: c_int) -> c_int { 0 }

    fn Alloc_mem(size: Aint, info: Info, baseptr: Out<Address>) [Anywhere] {
        info.check().and(baseptr.check())?;
        baseptr.set(Address(allocate(size)?.cast()))
    }

    fn Free_mem(base: Address) [Anywhere] {
        let known = ALLOCATIONS.lock().remove(&base.0.addr()) || base.0.is_null();
        ensure!(known, Base, "the memory is not from MPI_Alloc_mem, or is already freed");
        // SAFETY: it is null or from `posix_memalign`, and is freed only this once.
        unsafe { libc::free(base.0.cast()) };
        Ok(())
    }

    fn Get_address(location: Source, address: Out<Aint>) [Anywhere] {
        address.set(location.0.expose_provenance() as Aint)
    }

    fn Address(location: Address, address: Out<Aint>) [Anywhere] {
        address.set(location.0.expose_provenance() as Aint)
    }

    fn Aint_add(base: Aint, disp: Aint) -> Aint { base.wrapping_add(disp) }
    fn Aint_diff(addr1: Aint, addr2: Aint) -> Aint { addr1.wrapping_sub(addr2) }
}
