//! AMD's HIP runtime. A question to HIP would start it, and may clear the program's pending error.
//! So pointers are looked up in the HSA runtime beneath it, which does neither.

use std::ffi::c_int;

use mpio_base::loader::Scope;
use mpio_engine::{DEVICE_CHUNK, DeviceMemory, Rows};
use parking_lot::Mutex;

use super::lane::{Lane, Library, Memory};

/// `hipMemcpyDefault`, which takes the direction from the addresses.
const ANY_DIRECTION: c_int = 4;
/// `hipStreamNonBlocking`.
const NON_BLOCKING: u32 = 1;
/// `HSA_EXT_POINTER_TYPE_` + `UNKNOWN` and `LOCKED`, which is ordinary memory that is pinned.
const UNKNOWN: c_int = 0;
const LOCKED: c_int = 2;
/// `HSA_AGENT_INFO_DEVICE`, and its answer `HSA_DEVICE_TYPE_CPU`.
const AGENT_KIND: c_int = 17;
const CPU: c_int = 0;

/// The start of an `hsa_amd_pointer_info_t`.
#[derive(Default)]
#[repr(C)]
struct PointerInfo {
    size: u32,
    kind: c_int,
    starts: [usize; 2],
    len: u64,
    user_data: usize,
    owner: u64,
}

type Copy2d =
    unsafe extern "C" fn(*mut u8, usize, *const u8, usize, usize, usize, c_int, usize) -> c_int;

pub(super) struct Hip {
    pointer_info: extern "C" fn(usize, &mut PointerInfo, usize, usize, usize) -> c_int,
    agent_info: extern "C" fn(u64, c_int, &mut c_int) -> c_int,
    /// Older runtimes know memory from `hipMemMap` only here.
    retain_mapped: Option<(extern "C" fn(&mut u64, usize) -> c_int, extern "C" fn(u64) -> c_int)>,
    copy: unsafe extern "C" fn(*mut u8, *const u8, usize, c_int, usize) -> c_int,
    copy_2d: Copy2d,
    new_stream: extern "C" fn(&mut usize, u32) -> c_int,
    synchronize: extern "C" fn(usize) -> c_int,
    allocate_pinned: extern "C" fn(&mut usize, usize, u32) -> c_int,
    current_device: extern "C" fn(&mut c_int) -> c_int,
    set_device: extern "C" fn(c_int) -> c_int,
    take_error: extern "C" fn() -> c_int,
    idle: Mutex<Vec<Lane>>,
}

impl Hip {
    pub fn in_scope(scope: Scope) -> Option<Self> {
        // SAFETY: these are the signatures of `hsa.h`, `hsa_ext_amd.h` and `hip_runtime_api.h`.
        unsafe {
            Some(Self {
                pointer_info: scope.function("hsa_amd_pointer_info")?,
                agent_info: scope.function("hsa_agent_get_info")?,
                retain_mapped: (scope.function("hsa_amd_vmem_retain_alloc_handle"))
                    .zip(scope.function("hsa_amd_vmem_handle_release")),
                copy: scope.function("hipMemcpyAsync")?,
                copy_2d: scope.function("hipMemcpy2DAsync")?,
                new_stream: scope.function("hipStreamCreateWithFlags")?,
                synchronize: scope.function("hipStreamSynchronize")?,
                allocate_pinned: scope.function("hipHostMalloc")?,
                current_device: scope.function("hipGetDevice")?,
                set_device: scope.function("hipSetDevice")?,
                take_error: scope.function("hipGetLastError")?,
                idle: Mutex::default(),
            })
        }
    }

    /// `None` until the program has started the runtime.
    fn look_up(&self, address: usize) -> Option<PointerInfo> {
        let mut info = PointerInfo { size: size_of::<PointerInfo>() as u32, ..Default::default() };
        ((self.pointer_info)(address, &mut info, 0, 0, 0) == 0).then_some(info)
    }

    pub fn holding(&'static self, address: usize) -> Option<Box<dyn DeviceMemory>> {
        let (info, mut kind, mut handle) = (self.look_up(address)?, CPU, 0);
        let is_on_device = match (info.kind, self.retain_mapped) {
            (UNKNOWN, Some((retain, release))) => {
                retain(&mut handle, address) == 0 && release(handle) == 0
            }
            (UNKNOWN | LOCKED, _) => false,
            // Memory whose owner is not known goes through HIP, which can copy any.
            _ => (self.agent_info)(info.owner, AGENT_KIND, &mut kind) != 0 || kind != CPU,
        };
        is_on_device.then(|| Memory::boxed(self, self.device()))
    }

    fn device(&self) -> usize {
        let mut device = 0;
        self.checked((self.current_device)(&mut device));
        device as usize
    }

    /// HIP remembers a failure, which the program would take for one of its own.
    fn checked(&self, code: c_int) -> c_int {
        if code != 0 {
            (self.take_error)();
        }
        code
    }
}

impl Library for Hip {
    const NAME: &str = "HIP";

    fn idle(&self) -> &Mutex<Vec<Lane>> {
        &self.idle
    }

    fn at<T>(&self, device: usize, work: impl FnOnce() -> T) -> T {
        let before = self.device();
        self.checked((self.set_device)(device as c_int));
        let output = work();
        self.checked((self.set_device)(before as c_int));
        output
    }

    fn open(&self, lane: &mut Lane) -> c_int {
        self.checked(match (self.new_stream)(&mut lane.stream, NON_BLOCKING) {
            0 => (self.allocate_pinned)(&mut lane.staging, DEVICE_CHUNK, 0),
            code => code,
        })
    }

    /// HSA numbers no allocation, so its size and the owner's record of it stand in.
    fn number_of(&self, pinned: usize) -> Option<u64> {
        let info =
            self.look_up(pinned).filter(|it| it.kind != UNKNOWN && it.starts.contains(&pinned))?;
        Some(info.len ^ info.user_data as u64)
    }

    unsafe fn start(&self, rows: Rows, stream: usize) -> c_int {
        let Rows { to, to_stride, from, from_stride, len, count } = rows;
        // SAFETY: as the caller promises.
        self.checked(unsafe {
            match count {
                1 => (self.copy)(to, from, len, ANY_DIRECTION, stream),
                _ => (self.copy_2d)(
                    to,
                    to_stride,
                    from,
                    from_stride,
                    len,
                    count,
                    ANY_DIRECTION,
                    stream,
                ),
            }
        })
    }

    fn finish(&self, stream: usize) -> c_int {
        self.checked((self.synchronize)(stream))
    }
}
