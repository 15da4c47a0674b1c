//! MPICH's interface, which MVAPICH, Intel MPI and Cray MPICH share.

use super::{Abi, Family, Handle, Numbering, StatusLayout, classic_combiners};
use crate::library::Library;

const CLASSES: Numbering = Numbering(
    "BUFFER=1 COUNT TYPE TAG COMM RANK ROOT GROUP OP TOPOLOGY DIMS ARG UNKNOWN TRUNCATE OTHER INTERN
     IN_STATUS PENDING REQUEST ACCESS AMODE BAD_FILE CONVERSION DUP_DATAREP FILE_EXISTS FILE_IN_USE
     FILE INFO INFO_KEY INFO_VALUE INFO_NOKEY IO NAME NO_MEM NOT_SAME NO_SPACE NO_SUCH_FILE PORT
     QUOTA READ_ONLY SERVICE SPAWN UNSUPPORTED_DATAREP UNSUPPORTED_OPERATION",
);

/// The second byte of a handle is the size. The last three are 2-byte floats: `MPIX_C_FLOAT16`,
/// Intel's `MPIX_C_BF16` and MPICH's `MPIX_BFLOAT16`. In a file they differ only in name.
const DATATYPES: Numbering = Numbering(
    "CHAR=4c000101 UNSIGNED_CHAR SHORT=4c000203 UNSIGNED_SHORT INT=4c000405 UNSIGNED LONG=4c000807
     UNSIGNED_LONG LONG_LONG_INT FLOAT=4c00040a DOUBLE=4c00080b LONG_DOUBLE=4c00100c BYTE=4c00010d
     WCHAR=4c00040e PACKED=4c00010f 2INT=4c000816 SIGNED_CHAR=4c000118 UNSIGNED_LONG_LONG=4c000819
     CHARACTER=4c00011a INTEGER=4c00041b REAL LOGICAL COMPLEX=4c00081e DOUBLE_PRECISION 2INTEGER
     2REAL DOUBLE_COMPLEX=4c001022 2DOUBLE_PRECISION REAL2=4c000226 REAL4=4c000427
     COMPLEX8=4c000828 REAL8 COMPLEX16=4c00102a REAL16 COMPLEX32=4c00202c INTEGER1=4c00012d
     COMPLEX4=4c00042e INTEGER2=4c00022f INTEGER4=4c000430 INTEGER8=4c000831 INTEGER16=4c001032
     CXX_BOOL=4c000133 CXX_FLOAT_COMPLEX=4c000834 CXX_DOUBLE_COMPLEX=4c001035
     CXX_LONG_DOUBLE_COMPLEX=4c002036 INT8_T=4c000137 INT16_T=4c000238 INT32_T=4c000439
     INT64_T=4c00083a UINT8_T=4c00013b UINT16_T=4c00023c UINT32_T=4c00043d UINT64_T=4c00083e
     C_BOOL=4c00013f C_FLOAT_COMPLEX=4c000840 C_DOUBLE_COMPLEX=4c001041
     C_LONG_DOUBLE_COMPLEX=4c002042 AINT=4c000843 OFFSET COUNT LOGICAL1=4c000147 LOGICAL2=4c000248
     LOGICAL4=4c000449 LOGICAL8=4c00084a LOGICAL16=4c00104b
     FLOAT_INT=8c000000 DOUBLE_INT LONG_INT SHORT_INT LONG_DOUBLE_INT REAL2=4c000246 REAL2=4c000247
     REAL2=4c00024c",
);

/// The interface makes `MPI_DUP_FN` the symbol `MPIR_Dup_fn`, so all that have it export that.
pub fn adapt(library: &Library) -> Option<Abi> {
    library.function("MPIR_Dup_fn").map(|_| Abi {
        is_narrow: true,
        family: Family::Mpich,
        status: StatusLayout { source: 2, len: 5, ignore: 1 },
        comm_null: Handle(0x0400_0000),
        comm_world: Handle(0x4400_0000),
        comm_self: Handle(0x4400_0001),
        info_null: Handle(0x1c00_0000),
        datatype_null: Handle(0x0c00_0000),
        errors_return: Handle(0x5400_0001),
        errors_fatal: [Handle(0x5400_0000), Handle(0x5400_0003)],
        errhandler_to_integer: None,
        any_source: -2,
        any_tag: -1,
        comm_type_shared: 1,
        thread_multiple: 3,
        orders: [56, 57],
        distributions: [123, 121, 122],
        default_argument: -49767,
        max_info_key: 255,
        max_info_value: 1024,
        max_error_string: 512,
        combiners: classic_combiners!("NAMED=1"),
        classes: CLASSES,
        datatypes: DATATYPES.datatypes(),
    })
}
