//! MPI_T's events and their sources. There are none, so no name, index or handle is valid.

use std::ffi::c_int;

use mpio_file_abi::{Out, export};

use super::{Caller, Code, answer, state};

export! {
    fn T_event_get_num(count: Out<c_int>) [Caller] { answer(count, 0) }
    fn T_source_get_num(count: Out<c_int>) [Caller] { answer(count, 0) }
}

/// The functions need not declare arguments that they never read.
macro_rules! refuse {
    ($($code:ident: $($name:ident)*;)*) => {
        export! { $($(fn $name() [Caller] { state().and(Err(Code::$code)) })*)* }
    };
}

refuse! {
    InvalidName: T_event_get_index;
    InvalidIndex: T_event_get_info T_event_handle_alloc T_source_get_info T_source_get_timestamp;
    InvalidHandle: T_event_handle_free T_event_handle_get_info T_event_handle_set_info
        T_event_register_callback T_event_callback_get_info T_event_callback_set_info
        T_event_set_dropped_handler T_event_read T_event_copy T_event_get_source
        T_event_get_timestamp;
}
