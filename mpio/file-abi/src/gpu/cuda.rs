//! NVIDIA's driver interface. Unlike the runtime, it answers without starting the GPU.

use std::{
    ffi::{c_int, c_void},
    ptr,
};

use mpio_base::{Result, ensure, loader::Scope};
use mpio_engine::{DeviceMemory, Rows};

/// `CU_POINTER_ATTRIBUTE_` + `CONTEXT` and `MEMORY_TYPE`.
const CONTEXT: c_int = 1;
const MEMORY_TYPE: c_int = 2;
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

pub(super) struct Cuda {
    attribute: unsafe extern "C" fn(*mut c_void, c_int, usize) -> c_int,
    copy: unsafe extern "C" fn(*mut u8, *const u8, usize) -> c_int,
    copy_2d: Option<unsafe extern "C" fn(&Copy2d) -> c_int>,
    synchronize: Option<extern "C" fn(usize) -> c_int>,
    current_context: Option<extern "C" fn(&mut usize) -> c_int>,
    set_context: Option<extern "C" fn(usize) -> c_int>,
}

/// Memory of one context, which the thread that copies may not have yet.
struct Memory {
    cuda: &'static Cuda,
    context: usize,
}

impl Cuda {
    pub fn in_scope(scope: Scope) -> Option<Self> {
        // SAFETY: the fields have the signatures that `cuda.h` declares.
        unsafe {
            Some(Self {
                attribute: scope.function("cuPointerGetAttribute")?,
                copy: scope.function("cuMemcpy")?,
                copy_2d: scope.function("cuMemcpy2DUnaligned_v2"),
                synchronize: scope.function("cuStreamSynchronize"),
                current_context: scope.function("cuCtxGetCurrent"),
                set_context: scope.function("cuCtxSetCurrent"),
            })
        }
    }

    pub fn holding(&'static self, address: usize) -> Option<Box<dyn DeviceMemory>> {
        let (mut memory_type, mut context): (c_int, usize) = (0, 0);
        // SAFETY: each attribute has the type of its variable. A failure leaves that at zero.
        unsafe {
            (self.attribute)(ptr::from_mut(&mut memory_type).cast(), MEMORY_TYPE, address);
            if memory_type != DEVICE {
                return None;
            }
            (self.attribute)(ptr::from_mut(&mut context).cast(), CONTEXT, address);
        }
        // Memory from a pool belongs to no context.
        let context = if context == 0 { self.context() } else { context };
        Some(Box::new(Memory { cuda: self, context }))
    }

    /// That of this thread, or zero.
    fn context(&self) -> usize {
        let mut context = 0;
        self.current_context.map(|get| get(&mut context));
        context
    }

    /// Gives the driver's code.
    ///
    /// # Safety
    /// As for [`DeviceMemory::copy`].
    unsafe fn copy_rows(&self, rows: Rows) -> c_int {
        let side = |device, pitch| Side { memory_type: UNIFIED, device, pitch, ..Side::default() };
        let from = side(rows.from.expose_provenance(), rows.from_stride);
        let to = side(rows.to.expose_provenance(), rows.to_stride);
        let all = Copy2d { from, to, width: rows.len, height: rows.count };
        // SAFETY: as the caller promises.
        unsafe {
            // The driver limits the strides that it takes.
            if rows.count > 1 && self.copy_2d.is_some_and(|copy| copy(&all) == 0) {
                return 0;
            }
            let mut codes = rows.each().map(|(to, from)| (self.copy)(to, from, rows.len));
            codes.find(|&code| code != 0).unwrap_or(0)
        }
    }
}

impl DeviceMemory for Memory {
    unsafe fn copy(&self, rows: Rows) -> Result<()> {
        let (cuda, before) = (self.cuda, self.cuda.context());
        let switch = cuda.set_context.filter(|_| before != self.context);
        switch.map(|set| set(self.context));
        // SAFETY: as the caller promises.
        let mut code = unsafe { cuda.copy_rows(rows) };
        if let (0, Some(synchronize)) = (code, cuda.synchronize) {
            // A copy from pageable memory may return before it has reached the GPU.
            code = synchronize(0);
        }
        switch.map(|set| set(before));
        ensure!(code == 0, Buffer, "CUDA cannot copy the buffer (error {code})");
        Ok(())
    }
}
