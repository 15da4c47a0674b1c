//! The calls that attach attributes, names and error handlers to objects.

use std::ffi::{c_char, c_int};

use mpio_base::{Class, Result};
use mpio_file_abi::{Out, Text, export};

use crate::{
    attribute::{
        Callbacks, CopyFunction, DeleteFunction, FortranCopy, FortranDelete, KEYVAL_INVALID, Key,
        Value,
    },
    constants::{Aint, Opaque},
    errhandler::{HandlerFunction, Kind, NoObject},
    error::class_number,
    handle::{Comm, Errhandler, Type, Win},
};

const MAX_OBJECT_NAME: usize = 128;
const WIN_BASE: c_int = 0x6600_0001;
const WIN_SIZE: c_int = 0x6600_0003;

/// What `MPI_COMM_DUP_FN` and its like stand for in MPICH's interface.
#[unsafe(export_name = "MPIR_Dup_fn")]
extern "C" fn copy_as_is(
    _: c_int,
    _: c_int,
    _: Opaque,
    old: Opaque,
    new: Out<Opaque>,
    keep: Out<c_int>,
) -> c_int {
    new.set(old).and(keep.set(1)).map_or(class_number(Class::Arg), |()| 0)
}

/// The value of a predefined attribute. Fortran's number for its key is one more than C's.
///
/// # Safety
/// `find` gives the predefined attributes of a live object.
unsafe fn fortran_value(keyval: c_int, find: impl Fn(c_int) -> Option<Opaque>) -> Option<Aint> {
    let keyval = keyval.wrapping_sub(1) | 1;
    let address = find(keyval)?;
    let pointer = std::ptr::with_exposed_provenance::<c_int>(address);
    // SAFETY: these attributes are the addresses of an `MPI_Aint` or an `int` in a live object.
    Some(unsafe {
        match keyval {
            WIN_BASE => address as Aint,
            WIN_SIZE => pointer.cast::<Aint>().read(),
            _ => pointer.read().into(),
        }
    })
}

fn answer<T: Copy>(found: Option<T>, value: Out<T>, flag: Out<c_int>) -> Result<()> {
    flag.set(found.is_some().into())?;
    found.map_or(Ok(()), |found| value.set(found))
}

/// The forms with the prefix `MPIO_` are for the Fortran library.
macro_rules! attribute_calls {
    ($($type:ident $create:ident $free:ident $set:ident $get:ident $delete:ident,)*) => {$(
        export! {
            fn $create(
                copy: CopyFunction, delete: DeleteFunction, keyval: Out<c_int>, state: Opaque,
            ) [NoObject] {
                Key { kind: Kind::$type, callbacks: Callbacks::C(copy, delete, state) }.give(keyval)
            }

            fn $free(keyval: Out<c_int>) [NoObject] {
                Key::free(Kind::$type, keyval.get()?)?;
                keyval.set(KEYVAL_INVALID)
            }

            fn $set(object: $type, keyval: c_int, value: Opaque) [object] {
                object.get()?.attributes.set(object.0, keyval, Value::Address(value))
            }

            fn $get(object: $type, keyval: c_int, value: Out<Opaque>, flag: Out<c_int>) [object] {
                let object = object.get()?;
                let found = match object.predefined_attribute(keyval) {
                    None => object.attributes.get(keyval)?.map(|found| found.for_c()),
                    predefined => predefined,
                };
                answer(found, value, flag)
            }

            fn $delete(object: $type, keyval: c_int) [object] {
                let attributes = &object.get()?.attributes;
                attributes.key(keyval)?;
                attributes.delete(object.0, keyval)
            }
        }

        export! {
            prefix "MPIO_";
            fn $create(
                copy: FortranCopy, delete: FortranDelete, keyval: Out<c_int>, state: Aint,
            ) [NoObject] {
                let callbacks = Callbacks::Fortran(copy, delete, state);
                Key { kind: Kind::$type, callbacks }.give(keyval)
            }

            fn $set(object: $type, keyval: c_int, value: Aint) [object] {
                object.get()?.attributes.set(object.0, keyval, Value::Integer(value.into()))
            }

            fn $get(object: $type, keyval: c_int, value: Out<Aint>, flag: Out<c_int>) [object] {
                let object = object.get()?;
                let find = |keyval| object.predefined_attribute(keyval);
                // SAFETY: `object` lives until the end of this call.
                let found = match unsafe { fortran_value(keyval, find) } {
                    None => object.attributes.get(keyval)?.map(|found| found.for_fortran()),
                    predefined => predefined,
                };
                answer(found, value, flag)
            }
        }
    )*};
}

attribute_calls! {
    Comm Comm_create_keyval Comm_free_keyval Comm_set_attr Comm_get_attr Comm_delete_attr,
    Comm Keyval_create Keyval_free Attr_put Attr_get Attr_delete,
    Type Type_create_keyval Type_free_keyval Type_set_attr Type_get_attr Type_delete_attr,
    Win Win_create_keyval Win_free_keyval Win_set_attr Win_get_attr Win_delete_attr,
}

macro_rules! name_calls {
    ($($type:ident $null:literal $set:ident $get:ident,)*) => {$(export! {
        fn $set(object: $type, name: Text) [object] { object.get()?.attributes.set_name(name) }

        fn $get(
            object: $type, name: Out<c_char> [MAX_OBJECT_NAME], resultlen: Out<c_int>,
        ) [object] {
            let text = match object {
                $type::NULL => $null.into(),
                _ => object.get()?.attributes.name.lock().clone(),
            };
            resultlen.fit(name.set_text(text)?)
        }
    })*};
}

name_calls! {
    Comm "MPI_COMM_NULL" Comm_set_name Comm_get_name,
    Type "MPI_DATATYPE_NULL" Type_set_name Type_get_name,
    Win "MPI_WIN_NULL" Win_set_name Win_get_name,
}

macro_rules! errhandler_calls {
    ($($type:ident $create:ident $set:ident $get:ident,)*) => {$(export! {
        fn $create(function: HandlerFunction, errhandler: Out<Errhandler>) [NoObject] {
            errhandler.check()?;
            errhandler.set(Errhandler::new(Kind::$type, function)?)
        }

        fn $set(object: $type, errhandler: Errhandler) [object] {
            object.get()?.errors.set(Kind::$type, errhandler)
        }

        fn $get(object: $type, errhandler: Out<Errhandler>) [object] {
            object.get()?.errors.get(errhandler)
        }
    })*};
}

errhandler_calls! {
    Comm Comm_create_errhandler Comm_set_errhandler Comm_get_errhandler,
    Comm Errhandler_create Errhandler_set Errhandler_get,
    Win Win_create_errhandler Win_set_errhandler Win_get_errhandler,
}
