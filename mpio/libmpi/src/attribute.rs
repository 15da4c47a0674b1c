//! The names and attributes of communicators, datatypes and windows.

use std::{
    ffi::{c_char, c_int},
    sync::Arc,
};

use mpio_base::{Class, Result, ensure};
use mpio_file_abi::{Out, Table, Text, export};
use parking_lot::Mutex;

use crate::{
    errhandler::{Anywhere, Kind},
    error::check_callback,
    handle::{Comm, Type, Win, prefix},
};

const KEYVAL_INVALID: c_int = 0x2400_0000;
const MAX_OBJECT_NAME: usize = 128;

/// A `void *` that is only stored and passed back.
pub type Opaque = usize;
type CopyFunction =
    Option<unsafe extern "C" fn(c_int, c_int, Opaque, Opaque, *mut Opaque, *mut c_int) -> c_int>;
type DeleteFunction = Option<unsafe extern "C" fn(c_int, c_int, Opaque, Opaque) -> c_int>;

static KEYS: Table<Arc<Key>> = Table::new(prefix(KEYVAL_INVALID), Class::Keyval, "attribute key");

struct Key {
    kind: Kind,
    copy: CopyFunction,
    delete: DeleteFunction,
    state: Opaque,
}

#[derive(Clone)]
struct Attribute {
    keyval: c_int,
    key: Arc<Key>,
    value: Opaque,
}

/// What a program attaches to an object. No lock is held while one of its functions runs.
pub struct Labels {
    kind: Kind,
    name: Mutex<Vec<u8>>,
    attributes: Mutex<Vec<Attribute>>,
}

impl Labels {
    pub fn new(kind: Kind, name: &str) -> Self {
        Self { kind, name: Mutex::new(name.into()), attributes: Mutex::default() }
    }

    fn find(&self, keyval: c_int) -> Option<Attribute> {
        self.attributes.lock().iter().find(|attribute| attribute.keyval == keyval).cloned()
    }

    /// A key that was freed lives on in the attributes that have it.
    fn key(&self, keyval: c_int) -> Result<Arc<Key>> {
        self.find(keyval).map_or_else(|| key_for(self.kind, keyval), |attribute| Ok(attribute.key))
    }

    fn set(&self, object: c_int, keyval: c_int, value: Opaque) -> Result<()> {
        let key = self.key(keyval)?;
        self.delete(object, keyval)?;
        self.attributes.lock().push(Attribute { keyval, key, value });
        Ok(())
    }

    fn get(
        &self,
        keyval: c_int,
        predefined: Option<Opaque>,
        value: Out<Opaque>,
        flag: Out<c_int>,
    ) -> Result<()> {
        if predefined.is_none() {
            self.key(keyval)?;
        }
        let found = predefined.or(self.find(keyval).map(|attribute| attribute.value));
        flag.set(found.is_some().into())?;
        found.map_or(Ok(()), |found| value.set(found))
    }

    fn delete(&self, object: c_int, keyval: c_int) -> Result<()> {
        let Some(Attribute { key, value, .. }) = self.find(keyval) else { return Ok(()) };
        if let Some(delete) = key.delete {
            // SAFETY: the program registered it for these arguments.
            check_callback("delete", unsafe { delete(object, keyval, value, key.state) })?;
        }
        self.attributes.lock().retain(|attribute| attribute.keyval != keyval);
        Ok(())
    }

    /// Deletes the attributes, the newest first.
    pub fn clear(&self, object: c_int) -> Result<()> {
        let newest = || self.attributes.lock().last().map(|attribute| attribute.keyval);
        std::iter::from_fn(newest).try_for_each(|keyval| self.delete(object, keyval))
    }

    /// Gives a duplicate the attributes that their keys want copied.
    pub fn copy_to(&self, object: c_int, duplicate: &Self) -> Result<()> {
        let attributes = self.attributes.lock().clone();
        for Attribute { keyval, key, value: old } in attributes {
            let Some(copy) = key.copy else { continue };
            let (mut value, mut keep) = (0, 0);
            // SAFETY: the program registered it for these arguments.
            check_callback("copy", unsafe {
                copy(object, keyval, key.state, old, &mut value, &mut keep)
            })?;
            if keep != 0 {
                duplicate.attributes.lock().push(Attribute { keyval, key, value });
            }
        }
        Ok(())
    }

    fn set_name(&self, name: Text) -> Result<()> {
        *self.name.lock() = name.bytes()?.trim_ascii_end().into();
        Ok(())
    }
}

fn key_for(kind: Kind, keyval: c_int) -> Result<Arc<Key>> {
    let key = KEYS.get(keyval)?;
    ensure!(key.kind == kind, Keyval, "the attribute key was made for another kind of object");
    Ok(key)
}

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
    new.set(old).and(keep.set(1)).map_or(crate::error::class_number(Class::Arg), |()| 0)
}

macro_rules! attribute_calls {
    ($($type:ident $create:ident $free:ident $set:ident $get:ident $delete:ident,)*) => {$(export! {
        fn $create(
            copy: CopyFunction, delete: DeleteFunction, keyval: Out<c_int>, state: Opaque,
        ) [Anywhere] {
            keyval.check()?;
            keyval.set(KEYS.insert(Arc::new(Key { kind: Kind::$type, copy, delete, state }))?)
        }

        fn $free(keyval: Out<c_int>) [Anywhere] {
            key_for(Kind::$type, keyval.get()?)?;
            KEYS.remove(keyval.get()?)?;
            keyval.set(KEYVAL_INVALID)
        }

        fn $set(object: $type, keyval: c_int, value: Opaque) [object] {
            object.get()?.labels.set(object.0, keyval, value)
        }

        fn $get(object: $type, keyval: c_int, value: Out<Opaque>, flag: Out<c_int>) [object] {
            let object = object.get()?;
            object.labels.get(keyval, object.predefined_attribute(keyval), value, flag)
        }

        fn $delete(object: $type, keyval: c_int) [object] {
            let labels = &object.get()?.labels;
            labels.key(keyval)?;
            labels.delete(object.0, keyval)
        }
    })*};
}

attribute_calls! {
    Comm Comm_create_keyval Comm_free_keyval Comm_set_attr Comm_get_attr Comm_delete_attr,
    Comm Keyval_create Keyval_free Attr_put Attr_get Attr_delete,
    Type Type_create_keyval Type_free_keyval Type_set_attr Type_get_attr Type_delete_attr,
    Win Win_create_keyval Win_free_keyval Win_set_attr Win_get_attr Win_delete_attr,
}

macro_rules! name_calls {
    ($($type:ident $null:literal $set:ident $get:ident,)*) => {$(export! {
        fn $set(object: $type, name: Text) [object] { object.get()?.labels.set_name(name) }

        fn $get(object: $type, name: Out<c_char>, resultlen: Out<c_int>) [object] {
            let text = match object {
                $type::NULL => $null.into(),
                _ => object.get()?.labels.name.lock().clone(),
            };
            resultlen.fit(name.set_text(text, MAX_OBJECT_NAME)?)
        }
    })*};
}

name_calls! {
    Comm "MPI_COMM_NULL" Comm_set_name Comm_get_name,
    Type "MPI_DATATYPE_NULL" Type_set_name Type_get_name,
    Win "MPI_WIN_NULL" Win_set_name Win_get_name,
}
