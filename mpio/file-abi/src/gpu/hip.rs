//! AMD's HIP runtime.

use std::ffi::c_int;

use mpio_base::{Result, ensure, loader::Scope};
use mpio_engine::{DeviceMemory, Rows};

/// `hipMemcpyDefault`, which takes the direction from the addresses.
const ANY_DIRECTION: c_int = 4;
/// From this version on, `hipMemoryTypeDevice` is 2 instead of 1.
const HIP_6: c_int = 60_000_000;

/// Room for a `hipPointerAttribute_t`, which starts with the type of the memory.
#[repr(C, align(8))]
struct Attributes([c_int; 16]);

type Copy2d = unsafe extern "C" fn(*mut u8, usize, *const u8, usize, usize, usize, c_int) -> c_int;

pub(super) struct Hip {
    attributes: extern "C" fn(&mut Attributes, usize) -> c_int,
    copy: unsafe extern "C" fn(*mut u8, *const u8, usize, c_int) -> c_int,
    copy_2d: Option<Copy2d>,
    take_error: Option<extern "C" fn() -> c_int>,
    device_type: c_int,
}

impl Hip {
    pub fn in_scope(scope: Scope) -> Option<Self> {
        // SAFETY: these are the signatures that `hip_runtime_api.h` declares.
        unsafe {
            let (attributes, mut version) = (scope.function("hipPointerGetAttributes")?, HIP_6);
            let get_version = scope.function("hipRuntimeGetVersion");
            get_version.map(|get: extern "C" fn(&mut c_int) -> c_int| get(&mut version));
            Some(Self {
                attributes,
                copy: scope.function("hipMemcpy")?,
                copy_2d: scope.function("hipMemcpy2D"),
                take_error: scope.function("hipGetLastError"),
                device_type: if version < HIP_6 { 1 } else { 2 },
            })
        }
    }

    pub fn holding(&'static self, address: usize) -> Option<Box<dyn DeviceMemory>> {
        let mut attributes = Attributes([0; _]);
        let is_known = self.succeeded((self.attributes)(&mut attributes, address));
        (is_known && attributes.0[0] == self.device_type).then(|| Box::new(self) as _)
    }

    /// HIP remembers a failure, which the program would take for one of its own.
    fn succeeded(&self, code: c_int) -> bool {
        if let (true, Some(take)) = (code != 0, self.take_error) {
            take();
        }
        code == 0
    }
}

impl DeviceMemory for &'static Hip {
    unsafe fn copy(&self, rows: Rows) -> Result<()> {
        let Rows { to, to_stride, from, from_stride, len, count } = rows;
        // SAFETY: as the caller promises.
        let all = |copy: Copy2d| unsafe {
            copy(to, to_stride, from, from_stride, len, count, ANY_DIRECTION)
        };
        if count > 1 && self.copy_2d.is_some_and(|copy| self.succeeded(all(copy))) {
            return Ok(());
        }
        for (to, from) in rows.each() {
            // SAFETY: as above.
            let code = unsafe { (self.copy)(to, from, len, ANY_DIRECTION) };
            ensure!(self.succeeded(code), Buffer, "HIP cannot copy the buffer (error {code})");
        }
        Ok(())
    }
}
