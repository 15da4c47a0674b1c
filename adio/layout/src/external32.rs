//! The external32 representation of each primitive: big-endian, unpadded, of fixed size.

use crate::{Error, Family, Primitive, Result, kernel};

/// Converts packed values from memory to external32.
pub(crate) fn encode(primitive: Primitive, native: &[u8], external: &mut [u8]) -> Result<()> {
    match primitive {
        Primitive::Long => {
            narrow(primitive, native, external, i64::from_ne_bytes, i32::to_be_bytes)
        }
        Primitive::UnsignedLong => {
            narrow(primitive, native, external, u64::from_ne_bytes, u32::to_be_bytes)
        }
        Primitive::Wchar => {
            narrow(primitive, native, external, u32::from_ne_bytes, u16::to_be_bytes)
        }
        _ if is_x87(primitive) => {
            map(native, external, |bytes| Ok(from_x87(u128::from_le_bytes(bytes)).to_be_bytes()))
        }
        _ => {
            kernel::swap(primitive.width(), native, external);
            Ok(())
        }
    }
}

/// Converts packed values from external32 to memory.
pub(crate) fn decode(primitive: Primitive, external: &[u8], native: &mut [u8]) -> Result<()> {
    match primitive {
        Primitive::Long => {
            map(external, native, |bytes| Ok(i64::from(i32::from_be_bytes(bytes)).to_ne_bytes()))
        }
        Primitive::UnsignedLong => {
            map(external, native, |bytes| Ok(u64::from(u32::from_be_bytes(bytes)).to_ne_bytes()))
        }
        Primitive::Wchar => {
            map(external, native, |bytes| Ok(u32::from(u16::from_be_bytes(bytes)).to_ne_bytes()))
        }
        _ if is_x87(primitive) => {
            map(external, native, |bytes| Ok(to_x87(u128::from_be_bytes(bytes))?.to_le_bytes()))
        }
        _ if primitive.family() == Family::Bool => {
            let width = primitive.width() as usize;
            let lowest = if cfg!(target_endian = "little") { 0 } else { width - 1 };
            native.fill(0);
            for (from, to) in external.chunks_exact(width).zip(native.chunks_exact_mut(width)) {
                to[lowest] = from.iter().any(|&byte| byte != 0).into();
            }
            Ok(())
        }
        _ => {
            kernel::swap(primitive.width(), external, native);
            Ok(())
        }
    }
}

fn map<const FROM: usize, const TO: usize>(
    from: &[u8],
    to: &mut [u8],
    convert: impl Fn([u8; FROM]) -> Result<[u8; TO]>,
) -> Result<()> {
    for (from, to) in from.as_chunks().0.iter().zip(to.as_chunks_mut().0) {
        *to = convert(*from)?;
    }
    Ok(())
}

fn narrow<
    Wide: Copy + std::fmt::Display,
    Narrow: TryFrom<Wide>,
    const FROM: usize,
    const TO: usize,
>(
    primitive: Primitive,
    native: &[u8],
    external: &mut [u8],
    read: impl Fn([u8; FROM]) -> Wide,
    write: impl Fn(Narrow) -> [u8; TO],
) -> Result<()> {
    map(native, external, |bytes| {
        let (value, name) = (read(bytes), primitive.name());
        let too_wide = |_| {
            Error::Conversion(format!(
                "the {name} {value} does not fit the {TO} bytes of external32"
            ))
        };
        Narrow::try_from(value).map(&write).map_err(too_wide)
    })
}

/// On other 64-bit Linux machines `long double` is binary128 already.
fn is_x87(primitive: Primitive) -> bool {
    cfg!(target_arch = "x86_64") && primitive.is_long_double()
}

// Both formats have a sign and the same 15-bit exponent. The x87 significand has an explicit
// integer bit and 63 bits of fraction, and binary128 has 112 bits of fraction.
const INTEGER_BIT: u128 = 1 << 63;
const EXPONENT: u128 = 0x7fff;
const EXTRA_BITS: u32 = 112 - 63;

fn from_x87(bits: u128) -> u128 {
    let mut head = bits >> 64 & 0xffff;
    if head & EXPONENT == 0 && bits & INTEGER_BIT != 0 {
        // A pseudo-denormal has the value that it would have with the smallest normal exponent.
        head += 1;
    }
    head << 112 | (bits & (INTEGER_BIT - 1)) << EXTRA_BITS
}

/// Rounds to the nearest value, and to the even one in a tie.
fn to_x87(bits: u128) -> Result<u128> {
    let (sign, magnitude) = (bits >> 127, bits & u128::MAX >> 1);
    let kept = magnitude >> EXTRA_BITS;
    let rounded = if magnitude > EXPONENT << 112 {
        // Not a number; it must not lose its whole fraction and become infinite.
        kept | u128::from(kept & (INTEGER_BIT - 1) == 0) << 62
    } else {
        (magnitude + (1 << (EXTRA_BITS - 1)) - 1 + (kept & 1)) >> EXTRA_BITS
    };
    let exponent = rounded >> 63;
    if exponent == EXPONENT && kept >> 63 != EXPONENT {
        return Err(Error::Conversion("a value in external32 is too large for long double".into()));
    }
    let integer = if exponent == 0 { 0 } else { INTEGER_BIT };
    Ok(sign << 79 | exponent << 64 | integer | rounded & (INTEGER_BIT - 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_double_converts_both_ways_at_the_edges() {
        for (x87, quad) in [
            (0, 0),
            (0x3fff_8000_0000_0000_0000, 0x3fff << 112),
            (0xc000_a000_0000_0000_0000, 0xc000_4000 << 96),
            (1, 1 << 49),
            (0x7fff_8000_0000_0000_0000, 0x7fff << 112),
            (0x7fff_c000_0000_0000_0000, 0x7fff_8000 << 96),
        ] {
            assert_eq!(from_x87(x87 | 0xdead << 80), quad, "padding is not part of the value");
            assert_eq!(to_x87(quad), Ok(x87));
        }
    }

    #[test]
    fn binary128_rounds_to_nearest_even() {
        let (one, half) = (0x3fff << 112, 1 << 48);
        assert_eq!(to_x87(one | half), Ok(0x3fff_8000_0000_0000_0000));
        assert_eq!(to_x87(one | half | 1), Ok(0x3fff_8000_0000_0000_0001));
        assert_eq!(to_x87(one | (3 * half)), Ok(0x3fff_8000_0000_0000_0002));
        assert_eq!(to_x87((0x4000 << 112) - 1), Ok(0x4000_8000_0000_0000_0000));
        assert_eq!(to_x87(0x7fff << 112 | 1), Ok(0x7fff_c000_0000_0000_0000));
        assert!(to_x87((0x7fff << 112) - 1).is_err());
    }

    #[test]
    fn a_long_that_does_not_fit_is_an_error() {
        let mut external = [0; 4];
        encode(Primitive::Long, &(-2i64).to_ne_bytes(), &mut external).unwrap();
        assert_eq!(external, [255, 255, 255, 254]);
        let error =
            encode(Primitive::Long, &(1i64 << 31).to_ne_bytes(), &mut external).unwrap_err();
        assert_eq!(
            error.to_string(),
            "the MPI_LONG 2147483648 does not fit the 4 bytes of external32"
        );
    }
}
