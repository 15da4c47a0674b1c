//! C's `long double` on x86-64, which Rust has no type for.

use std::{
    arch::asm,
    cmp::Ordering,
    ops::{Add, Mul, Sub},
};

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct LongDouble([u8; 16]);

/// Runs x87 instructions with `$a` on top of the stack and `$b` beneath. They must pop both.
macro_rules! x87 {
    ($a:expr, $b:expr, $($rest:tt)+) => {
        // SAFETY: it touches only the operands and the x87 stack, which it leaves empty.
        unsafe {
            asm!(
                "fld tbyte ptr [{b}]", "fld tbyte ptr [{a}]", $($rest)+,
                a = in(reg) $a.0.as_ptr(), b = in(reg) $b.0.as_ptr(),
                out("st(0)") _, out("st(1)") _, out("st(2)") _, out("st(3)") _,
                out("st(4)") _, out("st(5)") _, out("st(6)") _, out("st(7)") _,
                options(nostack),
            )
        }
    };
}

macro_rules! arithmetic {
    ($($trait:ident $method:ident $instruction:literal,)*) => {$(
        impl $trait for LongDouble {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                let mut result = [0u8; 16];
                x87!(self, other, $instruction, "fstp tbyte ptr [{to}]", "fstp st(0)",
                    to = in(reg) result.as_mut_ptr());
                Self(result)
            }
        }
    )*};
}

arithmetic! {
    Add add "fadd st, st(1)",
    Sub sub "fsub st, st(1)",
    Mul mul "fmul st, st(1)",
}

impl LongDouble {
    /// Whether it is greater, and whether it is greater or equal. Neither holds for a NaN.
    fn compare(&self, other: &Self) -> (bool, bool) {
        let (above, at_least): (u8, u8);
        x87!(self, other, "fucomip st, st(1)", "fstp st(0)", "seta {above}", "setae {at_least}",
            above = out(reg_byte) above, at_least = out(reg_byte) at_least);
        (above != 0, at_least != 0)
    }
}

impl PartialEq for LongDouble {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for LongDouble {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match self.compare(other) {
            (true, _) => Some(Ordering::Greater),
            (_, true) => Some(Ordering::Equal),
            _ => other.compare(self).0.then_some(Ordering::Less),
        }
    }
}
