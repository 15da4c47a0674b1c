//! The predefined datatypes of MPI, as 64-bit Linux and gfortran lay them out.

/// What kind of value a primitive holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// Bytes and characters, which have no arithmetic.
    Raw,
    Signed,
    Unsigned,
    Bool,
    /// An IEEE number, or C's `long double`.
    Real,
    /// Two reals.
    Complex,
}

macro_rules! primitives {
    ($($variant:ident $name:literal $family:ident $size:literal $external:literal $($extension:literal)?,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Primitive {
            $($variant,)*
        }

        const TABLE: &[(&str, Family, u64, u64)] = &[
            $((concat!("MPI", $($extension,)? "_", $name), Family::$family, $size, $external),)*
        ];

        impl Primitive {
            pub const ALL: &[Primitive] = &[$(Primitive::$variant,)*];
        }
    };
}

// The name, the family, the size in memory and the size in external32. An "X" marks an
// extension, whose name starts with `MPIX_`.
primitives! {
    Byte "BYTE" Raw 1 1,
    Packed "PACKED" Raw 1 1,
    Char "CHAR" Raw 1 1,
    SignedChar "SIGNED_CHAR" Signed 1 1,
    UnsignedChar "UNSIGNED_CHAR" Unsigned 1 1,
    Wchar "WCHAR" Unsigned 4 2,
    Short "SHORT" Signed 2 2,
    UnsignedShort "UNSIGNED_SHORT" Unsigned 2 2,
    Int "INT" Signed 4 4,
    Unsigned "UNSIGNED" Unsigned 4 4,
    Long "LONG" Signed 8 4,
    UnsignedLong "UNSIGNED_LONG" Unsigned 8 4,
    LongLong "LONG_LONG_INT" Signed 8 8,
    UnsignedLongLong "UNSIGNED_LONG_LONG" Unsigned 8 8,
    Float "FLOAT" Real 4 4,
    Double "DOUBLE" Real 8 8,
    LongDouble "LONG_DOUBLE" Real 16 16,
    CBool "C_BOOL" Bool 1 1,
    Int8 "INT8_T" Signed 1 1,
    Int16 "INT16_T" Signed 2 2,
    Int32 "INT32_T" Signed 4 4,
    Int64 "INT64_T" Signed 8 8,
    Uint8 "UINT8_T" Unsigned 1 1,
    Uint16 "UINT16_T" Unsigned 2 2,
    Uint32 "UINT32_T" Unsigned 4 4,
    Uint64 "UINT64_T" Unsigned 8 8,
    Aint "AINT" Signed 8 8,
    Offset "OFFSET" Signed 8 8,
    Count "COUNT" Signed 8 8,
    CFloatComplex "C_FLOAT_COMPLEX" Complex 8 8,
    CDoubleComplex "C_DOUBLE_COMPLEX" Complex 16 16,
    CLongDoubleComplex "C_LONG_DOUBLE_COMPLEX" Complex 32 32,
    CxxBool "CXX_BOOL" Bool 1 1,
    CxxFloatComplex "CXX_FLOAT_COMPLEX" Complex 8 8,
    CxxDoubleComplex "CXX_DOUBLE_COMPLEX" Complex 16 16,
    CxxLongDoubleComplex "CXX_LONG_DOUBLE_COMPLEX" Complex 32 32,
    Character "CHARACTER" Raw 1 1,
    Logical "LOGICAL" Bool 4 4,
    Logical1 "LOGICAL1" Bool 1 1,
    Logical2 "LOGICAL2" Bool 2 2,
    Logical4 "LOGICAL4" Bool 4 4,
    Logical8 "LOGICAL8" Bool 8 8,
    Logical16 "LOGICAL16" Bool 16 16,
    Integer "INTEGER" Signed 4 4,
    Integer1 "INTEGER1" Signed 1 1,
    Integer2 "INTEGER2" Signed 2 2,
    Integer4 "INTEGER4" Signed 4 4,
    Integer8 "INTEGER8" Signed 8 8,
    Integer16 "INTEGER16" Signed 16 16,
    Real "REAL" Real 4 4,
    DoublePrecision "DOUBLE_PRECISION" Real 8 8,
    Real2 "REAL2" Real 2 2,
    Real4 "REAL4" Real 4 4,
    Real8 "REAL8" Real 8 8,
    Real16 "REAL16" Real 16 16,
    Complex "COMPLEX" Complex 8 8,
    DoubleComplex "DOUBLE_COMPLEX" Complex 16 16,
    Complex4 "COMPLEX4" Complex 4 4,
    Complex8 "COMPLEX8" Complex 8 8,
    Complex16 "COMPLEX16" Complex 16 16,
    Complex32 "COMPLEX32" Complex 32 32,
    Float16 "C_FLOAT16" Real 2 2 "X",
    BFloat16 "BFLOAT16" Real 2 2 "X",
}

impl Primitive {
    /// The name of the constant in C, such as `MPI_INT`.
    pub fn name(self) -> &'static str {
        TABLE[self as usize].0
    }

    pub fn family(self) -> Family {
        TABLE[self as usize].1
    }

    /// Bytes in memory.
    pub fn size(self) -> u64 {
        TABLE[self as usize].2
    }

    /// Bytes in external32.
    pub fn external_size(self) -> u64 {
        TABLE[self as usize].3
    }

    /// Bytes of one number in memory, which is also the alignment.
    pub fn width(self) -> u64 {
        if self.family() == Family::Complex { self.size() / 2 } else { self.size() }
    }

    /// Whether the numbers are C's `long double`.
    pub fn is_long_double(self) -> bool {
        matches!(self, Self::LongDouble | Self::CLongDoubleComplex | Self::CxxLongDoubleComplex)
    }
}

/// A predefined struct of a value and an index, as `MPI_MINLOC` takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pair {
    pub name: &'static str,
    pub value: Primitive,
    pub index: Primitive,
}

impl Pair {
    pub const ALL: &[Pair] = {
        use Primitive::*;
        const fn pair(name: &'static str, value: Primitive, index: Primitive) -> Pair {
            Pair { name, value, index }
        }
        &[
            pair("MPI_FLOAT_INT", Float, Int),
            pair("MPI_DOUBLE_INT", Double, Int),
            pair("MPI_LONG_INT", Long, Int),
            pair("MPI_SHORT_INT", Short, Int),
            pair("MPI_LONG_DOUBLE_INT", LongDouble, Int),
            pair("MPI_2INT", Int, Int),
            pair("MPI_2INTEGER", Integer, Integer),
            pair("MPI_2REAL", Real, Real),
            pair("MPI_2DOUBLE_PRECISION", DoublePrecision, DoublePrecision),
        ]
    };
}
