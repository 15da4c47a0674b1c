//! The file routines of MPI: each decodes its arguments, calls the engine and encodes the result.

pub mod access;
pub mod control;
pub mod datarep;
pub mod handler;
mod hosted;
pub mod open;
mod symbols;

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::c_int,
    sync::{Arc, atomic::AtomicBool},
};

use mpio_base::{Class, Error, Result, stderr};
use mpio_engine::{File, Operation};
use parking_lot::Mutex;

use crate::{Host, Table};

/// An `MPI_File`. C takes it for a pointer, but it holds a handle of a [`Table`], so that no value
/// can do harm.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct FileHandle(pub usize);

impl FileHandle {
    pub fn to_integer<H: Host>(self) -> c_int {
        if self.is_null::<H>() { H::constants().file_null_index } else { self.index() }
    }

    pub fn from_integer<H: Host>(index: c_int) -> Self {
        let constants = H::constants();
        if index == constants.file_null_index { constants.file_null } else { Self(index as usize) }
    }

    fn is_null<H: Host>(self) -> bool {
        self == H::constants().file_null
    }

    fn index(self) -> i32 {
        self.0.try_into().unwrap_or(-1)
    }

    #[inline]
    fn entry<H: Host>(self) -> Result<Arc<Entry<H>>> {
        H::files().open.get(self.index()).map_err(|_| self.invalid::<H>())
    }

    /// The same for a call whose failure is printed, as that of a call on an open file would be.
    #[inline]
    fn entry_or_warn<H: Host>(self) -> Result<Arc<Entry<H>>> {
        self.entry()
            .inspect_err(|error| warn_once(("a read, write or seek has failed", false), error))
    }

    #[cold]
    fn invalid<H: Host>(self) -> Error {
        let message = match self.is_null::<H>() {
            true => "the file is MPI_FILE_NULL".into(),
            false => format!("the file {:#x} is closed or was never open", self.0),
        };
        Error::new(Class::File, message)
    }
}

/// All that the file routines keep for one process.
pub struct Files<H: Host> {
    open: Table<Arc<Entry<H>>>,
    hosted: Table<Arc<hosted::Hosted<H>>>,
    /// That of `MPI_FILE_NULL`.
    default_handler: Mutex<Option<H::Handler>>,
    datareps: Mutex<BTreeMap<Vec<u8>, Arc<datarep::Registration<H>>>>,
}

impl<H: Host> Files<H> {
    #[allow(clippy::new_without_default, reason = "it is only ever a static")]
    pub const fn new() -> Self {
        Self {
            open: Table::new(0x5000_0000, Class::File, "file"),
            hosted: Table::new(0x5400_0000, Class::File, "file"),
            default_handler: Mutex::new(None),
            datareps: Mutex::new(BTreeMap::new()),
        }
    }

    pub fn forget_default_handler(&self) {
        self.default_handler.lock().take();
    }
}

struct Entry<H: Host> {
    file: File,
    group: H::Group,
    /// If it is valid as text.
    name: Option<String>,
    amode: c_int,
    rank: usize,
    handler: Mutex<Option<H::Handler>>,
    /// The representation of the view, if it is a user's.
    datarep: Mutex<Option<Arc<datarep::Registration<H>>>>,
    /// Spares most accesses the lock of `datarep`.
    has_datarep: AtomicBool,
    split: Mutex<Option<access::Split>>,
    /// The etype and the filetype of the view.
    view_types: Mutex<[Option<Holder<H>>; 2]>,
}

/// What [`Host::hold_datatype`] has made.
struct Holder<H: Host>(H::Handle);

impl<H: Host> Drop for Holder<H> {
    fn drop(&mut self) {
        H::free_datatype(self.0);
    }
}

impl<H: Host> Entry<H> {
    /// Many programs ignore the codes of file calls, so the first failure of each kind of call is
    /// printed. That of a collective call is the same on all ranks, and only rank 0 prints it.
    #[inline]
    fn warner(&self, call: &'static str, is_collective: bool) -> impl Fn(&Error) + Copy + use<H> {
        let is_silent = is_collective && self.rank > 0;
        move |error| {
            if !is_silent {
                warn_once((call, is_collective), error);
            }
        }
    }

    /// Makes a collective call. A rank with bad arguments takes part too, so that all return.
    fn collectively<A>(
        &self,
        arguments: Result<A>,
        call: impl FnOnce(&File, A) -> Operation<()>,
    ) -> Result<()> {
        match arguments {
            Ok(arguments) => call(&self.file, arguments).wait(),
            Err(error) => self.file.refuse(error).wait(),
        }
    }
}

#[cold]
fn warn_once(kind: (&'static str, bool), error: &Error) {
    static WARNED: Mutex<BTreeSet<(&str, bool)>> = Mutex::new(BTreeSet::new());
    if WARNED.lock().insert(kind) {
        stderr::warn(format_args!("{}: {error}", kind.0));
    }
}
