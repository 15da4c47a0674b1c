//! The standard interface of MPI 5.

use std::ffi::c_int;

use super::{Abi, Family, Handle, Numbering, StatusLayout};
use crate::library::Library;

const CLASSES: Numbering = Numbering(
    "BUFFER=1 COUNT TYPE TAG COMM RANK REQUEST ROOT GROUP OP TOPOLOGY DIMS ARG UNKNOWN TRUNCATE OTHER
     INTERN PENDING IN_STATUS ACCESS AMODE ASSERT BAD_FILE BASE CONVERSION DISP DUP_DATAREP
     FILE_EXISTS FILE_IN_USE FILE INFO_KEY INFO_NOKEY INFO_VALUE INFO IO KEYVAL LOCKTYPE NAME NO_MEM
     NOT_SAME NO_SPACE NO_SUCH_FILE PORT QUOTA READ_ONLY UNSUPPORTED_DATAREP=36
     UNSUPPORTED_OPERATION VALUE_TOO_LARGE=3b ERRHANDLER=3d",
);

const COMBINERS: Numbering = Numbering(
    "NAMED=65 DUP CONTIGUOUS VECTOR HVECTOR INDEXED HINDEXED INDEXED_BLOCK HINDEXED_BLOCK STRUCT
     SUBARRAY DARRAY F90_REAL F90_COMPLEX F90_INTEGER RESIZED",
);

const DATATYPES: Numbering = Numbering(
    "AINT=201 COUNT OFFSET PACKED=207 SHORT INT LONG LONG_LONG_INT UNSIGNED_SHORT UNSIGNED
     UNSIGNED_LONG UNSIGNED_LONG_LONG FLOAT C_FLOAT_COMPLEX=212 CXX_FLOAT_COMPLEX DOUBLE
     C_DOUBLE_COMPLEX=216 CXX_DOUBLE_COMPLEX LOGICAL INTEGER REAL COMPLEX DOUBLE_PRECISION
     DOUBLE_COMPLEX CHARACTER LONG_DOUBLE=220 C_LONG_DOUBLE_COMPLEX=224 CXX_LONG_DOUBLE_COMPLEX
     FLOAT_INT=228 DOUBLE_INT LONG_INT 2INT SHORT_INT LONG_DOUBLE_INT 2REAL=230 2DOUBLE_PRECISION
     2INTEGER C_BOOL=238 CXX_BOOL WCHAR=23c INT8_T=240 UINT8_T CHAR=243 SIGNED_CHAR UNSIGNED_CHAR
     BYTE=247 INT16_T UINT16_T INT32_T=250 UINT32_T INT64_T=258 UINT64_T LOGICAL1=2c0 INTEGER1
     LOGICAL2=2c8 INTEGER2 REAL2 LOGICAL4=2d0 INTEGER4 REAL4 COMPLEX4 LOGICAL8=2d8 INTEGER8 REAL8
     COMPLEX8 LOGICAL16=2e0 INTEGER16 REAL16 COMPLEX16 COMPLEX32=2eb",
);

/// A library of MPI 5 with another interface reports the version -1.
pub fn adapt(library: &Library) -> Option<Abi> {
    type GetVersion = unsafe extern "C" fn(&mut c_int, &mut c_int) -> c_int;
    let (symbol, mut major) = (library.function("PMPI_Abi_get_version")?, 0);
    // SAFETY: the standard gives it this signature, and allows it at any time.
    unsafe {
        std::mem::transmute::<crate::library::Symbol, GetVersion>(symbol)(&mut major, &mut 0)
    };
    (major == 1).then(|| Abi {
        is_narrow: false,
        family: Family::Standard,
        status: StatusLayout { source: 0, len: 8, ignore: 0 },
        comm_null: Handle(0x100),
        comm_world: Handle(0x101),
        comm_self: Handle(0x102),
        info_null: Handle(0x130),
        datatype_null: Handle(0x200),
        errors_return: Handle(0x143),
        errors_fatal: [Handle(0x141), Handle(0x142)],
        errhandler_to_integer: Some("PMPI_Errhandler_toint"),
        any_source: -1,
        any_tag: -2,
        comm_type_shared: 221,
        thread_multiple: 4096,
        orders: [12, 15],
        distributions: [16, 17, 18],
        default_argument: 19,
        max_info_key: 255,
        max_info_value: 1024,
        max_error_string: 512,
        combiners: COMBINERS,
        classes: CLASSES,
        datatypes: DATATYPES.datatypes(),
    })
}
