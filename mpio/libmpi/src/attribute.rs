//! The names and attributes of communicators, datatypes and windows.

use std::{ffi::c_int, sync::Arc};

use mpio_base::{Class, Result, ensure};
use mpio_file_abi::{Out, Table, Text};
use parking_lot::Mutex;

use crate::{constants::Opaque, errhandler::Kind, error::check_callback, handle::prefix};

pub const KEYVAL_INVALID: c_int = 0x2400_0000;

pub type CopyFunction =
    Option<unsafe extern "C" fn(c_int, c_int, Opaque, Opaque, *mut Opaque, *mut c_int) -> c_int>;
pub type DeleteFunction = Option<unsafe extern "C" fn(c_int, c_int, Opaque, Opaque) -> c_int>;

static KEYS: Table<Arc<Key>> = Table::new(prefix(KEYVAL_INVALID), Class::Keyval, "attribute key");

pub struct Key {
    pub kind: Kind,
    pub copy: CopyFunction,
    pub delete: DeleteFunction,
    pub state: Opaque,
}

impl Key {
    pub fn create(self) -> Result<c_int> {
        KEYS.insert(Arc::new(self))
    }

    pub fn free(kind: Kind, keyval: c_int) -> Result<()> {
        key_for(kind, keyval).and_then(|_| KEYS.remove(keyval)).map(drop)
    }
}

#[derive(Clone)]
struct Attribute {
    keyval: c_int,
    key: Arc<Key>,
    value: Opaque,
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

    pub fn set(&self, object: c_int, keyval: c_int, value: Opaque) -> Result<()> {
        let key = self.key(keyval)?;
        self.delete(object, keyval)?;
        self.values.lock().push(Attribute { keyval, key, value });
        Ok(())
    }

    pub fn get(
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

    pub fn delete(&self, object: c_int, keyval: c_int) -> Result<()> {
        let Some(Attribute { key, value, .. }) = self.find(keyval) else { return Ok(()) };
        if let Some(delete) = key.delete {
            // SAFETY: the program registered it for these arguments.
            check_callback("delete", unsafe { delete(object, keyval, value, key.state) })?;
        }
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
            let Some(copy) = key.copy else { continue };
            let (mut value, mut keep) = (0, 0);
            // SAFETY: the program registered it for these arguments.
            check_callback("copy", unsafe {
                copy(object, keyval, key.state, old, &mut value, &mut keep)
            })?;
            if keep != 0 {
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
