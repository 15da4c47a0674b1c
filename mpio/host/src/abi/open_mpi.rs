//! Open MPI's interface, in which a predefined handle is the address of a variable.

use mpio_layout::{Pair, Primitive};

use super::{Abi, Family, Handle, Numbering, StatusLayout, classic_combiners};
use crate::library::Library;

const CLASSES: Numbering = Numbering(
    "BUFFER=1 COUNT TYPE TAG COMM RANK REQUEST ROOT GROUP OP TOPOLOGY DIMS ARG UNKNOWN TRUNCATE OTHER
     INTERN IN_STATUS PENDING ACCESS AMODE ASSERT BAD_FILE BASE CONVERSION DISP DUP_DATAREP
     FILE_EXISTS FILE_IN_USE FILE INFO_KEY INFO_NOKEY INFO_VALUE INFO IO KEYVAL LOCKTYPE NAME NO_MEM
     NOT_SAME NO_SPACE NO_SUCH_FILE PORT QUOTA READ_ONLY UNSUPPORTED_DATAREP=33
     UNSUPPORTED_OPERATION",
);

/// The variable of a datatype has the name of its constant in lower case, but for these.
const ABBREVIATED: [(&str, &str); 8] = [
    ("MPI_LONG_DOUBLE_INT", "mpi_longdbl_int"),
    ("MPI_DOUBLE_PRECISION", "mpi_dblprec"),
    ("MPI_2DOUBLE_PRECISION", "mpi_2dblprec"),
    ("MPI_COMPLEX", "mpi_cplex"),
    ("MPI_DOUBLE_COMPLEX", "mpi_dblcplex"),
    ("MPI_CXX_FLOAT_COMPLEX", "mpi_cxx_cplex"),
    ("MPI_CXX_DOUBLE_COMPLEX", "mpi_cxx_dblcplex"),
    ("MPI_CXX_LONG_DOUBLE_COMPLEX", "mpi_cxx_ldblcplex"),
];

/// The 2-byte floats of the extension `shortfloat`, under the standard's names for their sizes.
const SHORT_FLOATS: [(&str, &str); 3] = [
    ("MPI_REAL2", "mpi_short_float"),
    ("MPI_COMPLEX4", "mpi_c_short_float_complex"),
    ("MPI_COMPLEX4", "mpi_cxx_sfltcplex"),
];

pub fn adapt(library: &Library) -> Option<Abi> {
    let handle = |name: &str| Some(Handle(library.variable(&format!("ompi_{name}"))?.addr().get()));
    let datatype = |name: &str| {
        let short = ABBREVIATED.iter().find(|entry| entry.0 == name).map_or(name, |entry| entry.1);
        Some((name.into(), handle(&short.to_lowercase())?))
    };
    let primitives = Primitive::ALL.iter().map(|primitive| primitive.name());
    let fatal = handle("mpi_errors_are_fatal")?;
    Some(Abi {
        is_narrow: false,
        family: Family::OpenMpi { file_null: handle("mpi_file_null")? },
        status: StatusLayout { source: 0, len: 6, ignore: 0 },
        comm_null: handle("mpi_comm_null")?,
        comm_world: handle("mpi_comm_world")?,
        comm_self: handle("mpi_comm_self")?,
        info_null: handle("mpi_info_null")?,
        datatype_null: handle("mpi_datatype_null")?,
        errors_return: handle("mpi_errors_return")?,
        errors_fatal: [fatal, handle("mpi_errors_abort").unwrap_or(fatal)],
        errhandler_to_integer: Some("PMPI_Errhandler_c2f"),
        any_source: -1,
        any_tag: -1,
        comm_type_shared: 0,
        thread_multiple: 3,
        orders: [0, 1],
        distributions: [2, 0, 1],
        default_argument: -1,
        max_info_key: 36,
        max_info_value: 256,
        max_error_string: 256,
        combiners: classic_combiners!("NAMED=0"),
        classes: CLASSES,
        datatypes: primitives
            .chain(Pair::ALL.iter().map(|pair| pair.name))
            .filter_map(datatype)
            .chain(SHORT_FLOATS.iter().filter_map(|&(name, it)| Some((name.into(), handle(it)?))))
            .collect(),
    })
}
