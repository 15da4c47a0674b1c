//! The functions that MPICH's library exports beyond the standard: its `MPIX_` extensions, and
//! those that its own bindings and tools use. All resolve, so a library that names one loads.

use std::ffi::c_int;

use mpio_file_abi::{Out, Raise, export};

use crate::{
    errhandler::NoObject,
    unsupported::{Announced, refuse},
};

// Programs ask these in order to choose a path, so they get an answer.
export! {
    prefix "MPIX_";
    fn Query_cuda_support() -> c_int { 0 }
    fn Query_hip_support() -> c_int { 0 }
    fn Query_ze_support() -> c_int { 0 }
    fn GPU_query_support(_kind: c_int, is_supported: Out<c_int>) [NoObject] { is_supported.set(0) }
}

fn call(name: &'static str) -> c_int {
    refuse().map_or_else(|error| Announced(NoObject).raise(name, error), |()| 0)
}

/// Exports each name with each of the prefixes, as a function that ignores its arguments.
macro_rules! refused {
    ($($prefixes:tt: $($name:ident)*;)*) => { $($(refused!(@each $prefixes $name);)*)* };
    (@each [$($prefix:literal)*] $name:ident) => {$(
        const _: () = {
            #[unsafe(export_name = concat!($prefix, stringify!($name)))]
            extern "C" fn stub() -> c_int {
                call(concat!($prefix, stringify!($name)))
            }
        };
    )*};
}

// The Fortran library's build script reads the first group.
refused! {
    ["MPIX_" "PMPIX_"]:
        Allreduce_enqueue Allreduce_enqueue_c Async_get_state Async_spawn Async_start Comm_agree
        Comm_create_errhandler_x Comm_failure_ack Comm_failure_get_acked Comm_get_failed
        Comm_get_stream Comm_revoke Comm_shrink Comm_test_threadcomm Delete_error_class
        Delete_error_code Delete_error_string File_create_errhandler_x Grequest_class_allocate
        Grequest_class_create Grequest_start Info_set_hex Irecv_enqueue Irecv_enqueue_c
        Isend_enqueue Isend_enqueue_c Op_create_x Recv_enqueue Recv_enqueue_c Request_is_complete
        Send_enqueue Send_enqueue_c Session_create_errhandler_x Start_progress_thread
        Stop_progress_thread Stream_comm_create Stream_comm_create_multiplex Stream_create
        Stream_free Stream_irecv Stream_irecv_c Stream_isend Stream_isend_c Stream_progress
        Stream_recv Stream_recv_c Stream_send Stream_send_c Threadcomm_finish Threadcomm_free
        Threadcomm_init Threadcomm_start Type_iov Type_iov_len Wait_enqueue Waitall_enqueue
        Win_create_errhandler_x;
    ["MPII_"]:
        Comm_get_attr Comm_set_attr Errhandler_set_cxx Grequest_set_lang_f77 Keyval_set_proxy
        Op_set_cxx Type_get_attr Type_set_attr Win_get_attr Win_set_attr;
    ["MPIR_"]:
        Err_create_code Err_return_comm Err_return_comm_create_from_group Err_return_group
        Err_return_session Err_return_session_init Err_return_win;
    ["QMPI_"]:
        Get_calling_address Get_function Get_tool_storage Register_function Register_tool_name
        Register_tool_storage;
}

/// Exports the strings that `mpichversion` prints about a build of MPICH. Here they are empty.
macro_rules! versions {
    ($($name:ident)*) => {$(
        const _: () = {
            #[unsafe(export_name = concat!("MPII_Version_", stringify!($name)))]
            static EMPTY: u8 = 0;
        };
    )*};
}

versions!(ABI CC CXX F77 FC configure custom date device string);
