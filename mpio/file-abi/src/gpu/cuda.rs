//! NVIDIA's driver interface. Unlike the runtime, it answers without starting the GPU.

use std::{
    ffi::{c_int, c_void},
    ptr,
};

use mpio_base::loader::Scope;
use mpio_engine::{DEVICE_CHUNK, DeviceMemory, Rows};
use parking_lot::Mutex;

use super::lane::{Lane, Library, Memory};

/// `CU_POINTER_ATTRIBUTE_` + `CONTEXT`, `MEMORY_TYPE`, `DEVICE_ORDINAL` and `BUFFER_ID`.
const ATTRIBUTES: [c_int; 4] = [1, 2, 9, 7];
/// `CU_STREAM_NON_BLOCKING`.
const NON_BLOCKING: u32 = 1;
/// `CU_MEMORYTYPE_` + `DEVICE` and `UNIFIED`.
const DEVICE: c_int = 2;
const UNIFIED: c_int = 4;

/// The source or the destination in a `CUDA_MEMCPY2D`.
#[derive(Default)]
#[repr(C)]
struct Side {
    x_and_y: [usize; 2],
    memory_type: c_int,
    host: usize,
    device: usize,
    array: usize,
    pitch: usize,
}

#[repr(C)]
struct Copy2d {
    from: Side,
    to: Side,
    width: usize,
    height: usize,
}

/// Ordinary memory leaves it at zeros.
#[derive(Default)]
struct Allocation {
    context: usize,
    memory_type: c_int,
    device: c_int,
    number: u64,
}

pub(super) struct Cuda {
    attributes: unsafe extern "C" fn(u32, &[c_int; 4], &[*mut c_void; 4], usize) -> c_int,
    copy: unsafe extern "C" fn(*mut u8, *const u8, usize, usize) -> c_int,
    copy_2d: unsafe extern "C" fn(&Copy2d, usize) -> c_int,
    new_stream: extern "C" fn(&mut usize, u32) -> c_int,
    synchronize: extern "C" fn(usize) -> c_int,
    allocate_pinned: extern "C" fn(&mut usize, usize, u32) -> c_int,
    current_context: extern "C" fn(&mut usize) -> c_int,
    set_context: extern "C" fn(usize) -> c_int,
    primary_context: extern "C" fn(&mut usize, c_int) -> c_int,
    idle: Mutex<Vec<Lane>>,
}

impl Cuda {
    pub fn in_scope(scope: Scope) -> Option<Self> {
        // SAFETY: the fields have the signatures that `cuda.h` declares.
        unsafe {
            Some(Self {
                attributes: scope.function("cuPointerGetAttributes")?,
                copy: scope.function("cuMemcpyAsync")?,
                copy_2d: scope.function("cuMemcpy2DAsync_v2")?,
                new_stream: scope.function("cuStreamCreate")?,
                synchronize: scope.function("cuStreamSynchronize")?,
                allocate_pinned: scope.function("cuMemHostAlloc")?,
                current_context: scope.function("cuCtxGetCurrent")?,
                set_context: scope.function("cuCtxSetCurrent")?,
                primary_context: scope.function("cuDevicePrimaryCtxRetain")?,
                idle: Mutex::default(),
            })
        }
    }

    fn look_up(&self, address: usize) -> Allocation {
        let mut found = Allocation::default();
        let answers = [
            ptr::from_mut(&mut found.context).cast(),
            ptr::from_mut(&mut found.memory_type).cast(),
            ptr::from_mut(&mut found.device).cast(),
            ptr::from_mut(&mut found.number).cast(),
        ];
        // SAFETY: each attribute has the type of its variable.
        unsafe { (self.attributes)(ATTRIBUTES.len() as u32, &ATTRIBUTES, &answers, address) };
        found
    }

    pub fn holding(&'static self, address: usize) -> Option<Box<dyn DeviceMemory>> {
        let Allocation { mut context, memory_type, device, .. } = self.look_up(address);
        // Memory from a pool belongs to no context, but to a device.
        if (memory_type, context) == (DEVICE, 0) {
            (self.primary_context)(&mut context, device);
        }
        (memory_type == DEVICE).then(|| Memory::boxed(self, context))
    }
}

impl Library for Cuda {
    const NAME: &str = "CUDA";

    fn idle(&self) -> &Mutex<Vec<Lane>> {
        &self.idle
    }

    fn at<T>(&self, context: usize, work: impl FnOnce() -> T) -> T {
        let mut before = 0;
        (self.current_context)(&mut before);
        (self.set_context)(context);
        let output = work();
        (self.set_context)(before);
        output
    }

    fn open(&self, lane: &mut Lane) -> c_int {
        match (self.new_stream)(&mut lane.stream, NON_BLOCKING) {
            0 => (self.allocate_pinned)(&mut lane.staging, DEVICE_CHUNK, 0),
            code => code,
        }
    }

    fn number_of(&self, pinned: usize) -> Option<u64> {
        Some(self.look_up(pinned)).filter(|it| it.memory_type != 0).map(|it| it.number)
    }

    unsafe fn start(&self, rows: Rows, stream: usize) -> c_int {
        let side = |device, pitch| Side { memory_type: UNIFIED, device, pitch, ..Side::default() };
        let from = side(rows.from.expose_provenance(), rows.from_stride);
        let to = side(rows.to.expose_provenance(), rows.to_stride);
        // SAFETY: as the caller promises.
        unsafe {
            match rows.count {
                1 => (self.copy)(rows.to, rows.from, rows.len, stream),
                height => (self.copy_2d)(&Copy2d { from, to, width: rows.len, height }, stream),
            }
        }
    }

    fn finish(&self, stream: usize) -> c_int {
        (self.synchronize)(stream)
    }
}
