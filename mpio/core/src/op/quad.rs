//! IEEE binary128, which is Fortran's `REAL(16)` and, on Arm, C's `long double`.
//!
//! Stable Rust has no such type, but the compiler's runtime library has its arithmetic. Those
//! functions take and return their values in vector registers, so they are called from assembly.

#[cfg(target_arch = "aarch64")]
use std::arch::aarch64::uint8x16_t as Register;
#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::__m128i as Register;
use std::{
    arch::asm,
    cmp::Ordering,
    mem::transmute,
    ops::{Add, Mul, Sub},
};

const SIGN: u128 = 1 << 127;
const INFINITY: u128 = 0x7fff << 112;

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Quad(u128);

macro_rules! arithmetic {
    ($($trait:ident $method:ident $function:ident,)*) => {$(
        impl $trait for Quad {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                unsafe extern "C" {
                    fn $function();
                }
                // SAFETY: any 16 bytes are a value of both types, and the function is called as
                // the platform's C convention calls one with two such numbers.
                unsafe {
                    let [mut a, b] = transmute::<[Self; 2], [Register; 2]>([self, other]);
                    #[cfg(target_arch = "x86_64")]
                    asm!("call {}", in(reg) $function, inout("xmm0") a, in("xmm1") b,
                        clobber_abi("C"));
                    #[cfg(target_arch = "aarch64")]
                    asm!("blr {}", in(reg) $function, inout("v0") a, in("v1") b, clobber_abi("C"));
                    transmute::<Register, Self>(a)
                }
            }
        }
    )*};
}

arithmetic! {
    Add add __addtf3,
    Sub sub __subtf3,
    Mul mul __multf3,
}

impl Quad {
    /// An integer that is ordered as the numbers are. `None` for a NaN.
    fn key(self) -> Option<i128> {
        let magnitude = self.0 & !SIGN;
        let sign = if self.0 & SIGN == 0 { 1 } else { -1 };
        (magnitude <= INFINITY).then_some(sign * magnitude as i128)
    }
}

impl PartialEq for Quad {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for Quad {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.key()?.cmp(&other.key()?))
    }
}
