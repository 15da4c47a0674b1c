//! The names and attributes of communicators, datatypes and windows.

use std::{ffi::c_int, sync::Arc};

use mpio_base::{Class, Result, ensure};
use mpio_file_abi::{Out, Table, Text};
use parking_lot::Mutex;

use crate::{
    constants::{Aint, Opaque},
    errhandler::Kind,
    error::check_callback,
    handle::prefix,
};

pub const KEYVAL_INVALID: c_int = 0x2400_0000;

pub type CopyFunction =
    Option<unsafe extern "C" fn(c_int, c_int, Opaque, Opaque, *mut Opaque, *mut c_int) -> c_int>;
pub type DeleteFunction = Option<unsafe extern "C" fn(c_int, c_int, Opaque, Opaque) -> c_int>;
/// Fortran passes everything by reference, and the error code last.
pub type FortranCopy = Option<
    unsafe extern "C" fn(&c_int, &c_int, &mut Aint, &mut Aint, &mut Aint, &mut c_int, &mut c_int),
>;
pub type FortranDelete =
    Option<unsafe extern "C" fn(&c_int, &c_int, &mut Aint, &mut Aint, &mut c_int)>;

static KEYS: Table<Arc<Key>> = Table::new(prefix(KEYVAL_INVALID), Class::Keyval, "attribute key");

pub struct Key {
    pub kind: Kind,
    pub callbacks: Callbacks,
}

/// The copy and the delete function of a key, with their extra state.
#[derive(Clone, Copy)]
pub enum Callbacks {
    C(CopyFunction, DeleteFunction, Opaque),
    Fortran(FortranCopy, FortranDelete, Aint),
}

/// C stores an address, which Fortran reads as an integer. Fortran stores an integer, and C reads
/// the address of that.
#[derive(Clone)]
pub enum Value {
    Address(Opaque),
    Integer(Arc<Aint>),
}

impl Value {
    pub fn for_c(&self) -> Opaque {
        match self {
            Self::Address(address) => *address,
            Self::Integer(integer) => Arc::as_ptr(integer).expose_provenance(),
        }
    }

    pub fn for_fortran(&self) -> Aint {
        match self {
            Self::Address(address) => *address as Aint,
            Self::Integer(integer) => **integer,
        }
    }
}

impl Callbacks {
    /// The value for a duplicate of the object, if it is to have one.
    fn copy(self, object: c_int, keyval: c_int, old: &Value) -> Result<Option<Value>> {
        let (mut keep, mut code) = (0, 0);
        let new = match self {
            Self::C(Some(copy), _, state) => {
                let mut new = 0;
                // SAFETY: the program registered it for these arguments.
                code = unsafe { copy(object, keyval, state, old.for_c(), &mut new, &mut keep) };
                if new == old.for_c() { old.clone() } else { Value::Address(new) }
            }
            Self::Fortran(Some(copy), _, mut state) => {
                let (old, mut new) = (&mut old.for_fortran(), 0);
                // SAFETY: as above.
                unsafe { copy(&object, &keyval, &mut state, old, &mut new, &mut keep, &mut code) };
                Value::Integer(new.into())
            }
            _ => return Ok(None),
        };
        check_callback("copy", code).map(|()| (keep != 0).then_some(new))
    }

    fn delete(self, object: c_int, keyval: c_int, value: &Value) -> Result<()> {
        let mut code = 0;
        match self {
            Self::C(_, Some(delete), state) => {
                // SAFETY: the program registered it for these arguments.
                code = unsafe { delete(object, keyval, value.for_c(), state) };
            }
            // SAFETY: as above.
            Self::Fortran(_, Some(delete), mut state) => unsafe {
                delete(&object, &keyval, &mut value.for_fortran(), &mut state, &mut code);
            },
            _ => {}
        }
        check_callback("delete", code)
    }
}

impl Key {
    pub fn give(self, keyval: Out<c_int>) -> Result<()> {
        keyval.check()?;
        keyval.set(KEYS.insert(Arc::new(self))?)
    }

    pub fn free(kind: Kind, keyval: c_int) -> Result<()> {
        key_for(kind, keyval).and_then(|_| KEYS.remove(keyval)).map(drop)
    }
}

#[derive(Clone)]
struct Attribute {
    keyval: c_int,
    key: Arc<Key>,
    value: Value,
}

/// The name and the attributes of one object. No lock is held while a callback runs.
pub struct Attributes {
    kind: Kind,
    pub name: Mutex<Vec<u8>>,
    values: Mutex<Vec<Attribute>>,
}

impl Attributes {
    pub fn new(kind: Kind, name: &str) -> Self {
        Self { kind, name: Mutex::new(name.into()), values: Mutex::default() }
    }

    fn find(&self, keyval: c_int) -> Option<Attribute> {
        self.values.lock().iter().find(|attribute| attribute.keyval == keyval).cloned()
    }

    /// A freed key stays valid for the attributes that were set with it.
    pub fn key(&self, keyval: c_int) -> Result<Arc<Key>> {
        self.find(keyval).map_or_else(|| key_for(self.kind, keyval), |attribute| Ok(attribute.key))
    }

    pub fn set(&self, object: c_int, keyval: c_int, value: Value) -> Result<()> {
        let key = self.key(keyval)?;
        self.delete(object, keyval)?;
        self.values.lock().push(Attribute { keyval, key, value });
        Ok(())
    }

    pub fn get(&self, keyval: c_int) -> Result<Option<Value>> {
        self.key(keyval).map(|_| self.find(keyval).map(|attribute| attribute.value))
    }

    pub fn delete(&self, object: c_int, keyval: c_int) -> Result<()> {
        let Some(Attribute { key, value, .. }) = self.find(keyval) else { return Ok(()) };
        key.callbacks.delete(object, keyval, &value)?;
        self.values.lock().retain(|attribute| attribute.keyval != keyval);
        Ok(())
    }

    /// Deletes the attributes, the newest first.
    pub fn clear(&self, object: c_int) -> Result<()> {
        let newest = || self.values.lock().last().map(|attribute| attribute.keyval);
        std::iter::from_fn(newest).try_for_each(|keyval| self.delete(object, keyval))
    }

    /// Gives a duplicate the attributes that their keys want copied.
    pub fn copy_to(&self, object: c_int, duplicate: &Self) -> Result<()> {
        let attributes = self.values.lock().clone();
        for Attribute { keyval, key, value: old } in attributes {
            if let Some(value) = key.callbacks.copy(object, keyval, &old)? {
                duplicate.values.lock().push(Attribute { keyval, key, value });
            }
        }
        Ok(())
    }

    pub fn set_name(&self, name: Text) -> Result<()> {
        *self.name.lock() = name.bytes()?.trim_ascii_end().into();
        Ok(())
    }
}

fn key_for(kind: Kind, keyval: c_int) -> Result<Arc<Key>> {
    let key = KEYS.get(keyval)?;
    ensure!(key.kind == kind, Keyval, "the attribute key was made for another kind of object");
    Ok(key)
}
