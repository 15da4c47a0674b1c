//! The predefined operations on packed values.

use std::ops::{Add, Mul, Sub};

use half::{bf16, f16};
use mpio_layout::{Family, Pair, Primitive};

use super::Op;
#[cfg(target_arch = "x86_64")]
use super::long_double::LongDouble;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
use super::quad::Quad;

/// Sets each value in a number of bytes at the second address to the one at the first, combined
/// with it. They need no alignment.
pub type Kernel = unsafe fn(*const u8, *mut u8, usize);

/// Makes a kernel, with a loop of its own that the compiler can vectorise.
macro_rules! kernel {
    ($type:ty, $combine:expr) => {{
        let kernel: Kernel = |lower, upper, len| {
            let combine: fn($type, $type) -> $type = $combine;
            let (lower, upper) = (lower.cast::<$type>(), upper.cast::<$type>());
            for index in 0..len / size_of::<$type>() {
                // SAFETY: a kernel's caller passes `len` bytes at each address.
                unsafe {
                    let (a, b) = (lower.add(index), upper.add(index));
                    b.write_unaligned(combine(a.read_unaligned(), b.read_unaligned()));
                }
            }
        };
        Some(kernel)
    }};
}

macro_rules! integer {
    ($op:expr, $type:ty) => {
        match $op {
            Op::Max => kernel!($type, |a, b| a.max(b)),
            Op::Min => kernel!($type, |a, b| a.min(b)),
            Op::Sum => kernel!($type, |a, b| a.wrapping_add(b)),
            Op::Prod => kernel!($type, |a, b| a.wrapping_mul(b)),
            Op::Land => kernel!($type, |a, b| (a != 0 && b != 0).into()),
            Op::Lor => kernel!($type, |a, b| (a != 0 || b != 0).into()),
            Op::Lxor => kernel!($type, |a, b| ((a != 0) != (b != 0)).into()),
            Op::Band => kernel!($type, |a, b| a & b),
            Op::Bor => kernel!($type, |a, b| a | b),
            Op::Bxor => kernel!($type, |a, b| a ^ b),
            _ => None,
        }
    };
}

trait Number: Copy + PartialOrd + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> {}
impl<T: Copy + PartialOrd + Add<Output = T> + Sub<Output = T> + Mul<Output = T>> Number for T {}

pub fn for_primitive(op: Op, primitive: Primitive) -> Option<Kernel> {
    let is_logical = matches!(op, Op::Land | Op::Lor | Op::Lxor);
    let is_bitwise = matches!(op, Op::Band | Op::Bor | Op::Bxor);
    let is_complex = primitive.family() == Family::Complex;
    match (primitive.family(), primitive.width()) {
        (Family::Signed, width) => signed(op, width),
        (Family::Unsigned, width) => unsigned(op, width),
        (Family::Bool, width) if is_logical => signed(op, width),
        // The standard leaves `MPI_CHAR` out, but MPICH takes it and programs rely on that.
        (Family::Raw, _) if primitive == Primitive::Char => integer!(op, std::ffi::c_char),
        (Family::Raw, _) if primitive == Primitive::Byte && is_bitwise => unsigned(op, 1),
        _ if primitive == Primitive::BFloat16 => floating::<bf16>(op, false),
        (Family::Real | Family::Complex, 2) => floating::<f16>(op, is_complex),
        (Family::Real | Family::Complex, 4) => floating::<f32>(op, is_complex),
        (Family::Real | Family::Complex, 8) => floating::<f64>(op, is_complex),
        #[cfg(target_arch = "x86_64")]
        _ if primitive.is_long_double() => floating::<LongDouble>(op, is_complex),
        #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
        (Family::Real | Family::Complex, 16) => floating::<Quad>(op, is_complex),
        _ => None,
    }
}

fn signed(op: Op, width: u64) -> Option<Kernel> {
    match width {
        1 => integer!(op, i8),
        2 => integer!(op, i16),
        4 => integer!(op, i32),
        8 => integer!(op, i64),
        _ => integer!(op, i128),
    }
}

fn unsigned(op: Op, width: u64) -> Option<Kernel> {
    match width {
        1 => integer!(op, u8),
        2 => integer!(op, u16),
        4 => integer!(op, u32),
        _ => integer!(op, u64),
    }
}

fn floating<T: Number>(op: Op, is_complex: bool) -> Option<Kernel> {
    match (op, is_complex) {
        (Op::Max, false) => kernel!(T, |a, b| if a > b { a } else { b }),
        (Op::Min, false) => kernel!(T, |a, b| if a < b { a } else { b }),
        (Op::Sum, _) => kernel!(T, |a, b| a + b),
        (Op::Prod, false) => kernel!(T, |a, b| a * b),
        (Op::Prod, true) => kernel!([T; 2], |[a, b], [c, d]| [a * c - b * d, a * d + b * c]),
        _ => None,
    }
}

pub fn for_pair(op: Op, Pair { value, index, .. }: Pair) -> Option<Kernel> {
    use Primitive::*;
    match (value, index) {
        (Short, _) => located::<i16, i32>(op),
        (Int | Integer, _) => located::<i32, i32>(op),
        (Long, _) => located::<i64, i32>(op),
        (Float, _) => located::<f32, i32>(op),
        (Double, _) => located::<f64, i32>(op),
        (Real, _) => located::<f32, f32>(op),
        (DoublePrecision, _) => located::<f64, f64>(op),
        #[cfg(target_arch = "x86_64")]
        (LongDouble, _) => located::<self::LongDouble, i32>(op),
        #[cfg(target_arch = "aarch64")]
        (LongDouble, _) => located::<Quad, i32>(op),
        _ => None,
    }
}

#[derive(Clone, Copy)]
#[repr(C, packed)]
struct Located<V, I>(V, I);

fn located<V: Number, I: Number>(op: Op) -> Option<Kernel> {
    match op {
        Op::MinLoc => kernel!(Located<V, I>, |a, b| if (a.0, a.1) < (b.0, b.1) { a } else { b }),
        Op::MaxLoc => kernel!(Located<V, I>, |a, b| if (b.0, a.1) < (a.0, b.1) { a } else { b }),
        _ => None,
    }
}
