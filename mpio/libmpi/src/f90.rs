//! The datatypes of Fortran's `selected_real_kind` and `selected_int_kind`, with gfortran's kinds.

use std::ffi::c_int;

use mpio_base::{Class, Error, Result, ensure};
use mpio_file_abi::{Out, export};
use mpio_layout::Primitive::{self, *};

use crate::{constants::UNDEFINED, errhandler::NoObject, handle::Type};

const COMBINER_REAL: c_int = 15;
const COMBINER_COMPLEX: c_int = 16;
const COMBINER_INTEGER: c_int = 17;

/// The precision and the range of each real kind, with its real and its complex primitive.
const REALS: &[(c_int, c_int, [Primitive; 2])] = &[
    (6, 37, [Real4, Complex8]),
    (15, 307, [Real8, Complex16]),
    #[cfg(target_arch = "x86_64")]
    (18, 4931, [LongDouble, CLongDoubleComplex]),
    (33, 4931, [Real16, Complex32]),
];
const INTEGERS: [(c_int, Primitive); 5] =
    [(2, Integer1), (4, Integer2), (9, Integer4), (18, Integer8), (38, Integer16)];

/// `MPI_UNDEFINED` is negative, so it asks for nothing.
fn real(precision: c_int, range: c_int) -> Result<[Primitive; 2]> {
    ensure!([precision, range] != [UNDEFINED; 2], Arg, "neither a precision nor a range is given");
    let found = REALS.iter().find(|kind| precision <= kind.0 && range <= kind.1);
    let message = || format!("no real kind has a precision of {precision} and a range of {range}");
    found.map(|kind| kind.2).ok_or_else(|| Error::new(Class::Arg, message()))
}

export! {
    fn Type_create_f90_real(p: c_int, r: c_int, newtype: Out<Type>) [NoObject] {
        newtype.set(Type::of_kind((COMBINER_REAL, vec![p, r]), real(p, r)?[0])?)
    }

    fn Type_create_f90_complex(p: c_int, r: c_int, newtype: Out<Type>) [NoObject] {
        newtype.set(Type::of_kind((COMBINER_COMPLEX, vec![p, r]), real(p, r)?[1])?)
    }

    fn Type_create_f90_integer(r: c_int, newtype: Out<Type>) [NoObject] {
        let missing = || Error::new(Class::Arg, format!("no integer kind has a range of {r}"));
        let kind = INTEGERS.iter().find(|kind| r <= kind.0).ok_or_else(missing)?;
        newtype.set(Type::of_kind((COMBINER_INTEGER, vec![r]), kind.1)?)
    }
}
