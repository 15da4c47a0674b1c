//! The host's datatypes as layouts.
//!
//! A derived datatype is decoded once, and keeps its layout as an attribute. The host deletes that
//! with the datatype, so a handle that it uses again starts afresh.

mod decode;
mod encode;

use std::{
    borrow::Cow,
    ptr,
    sync::{
        LazyLock,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

pub use encode::encode;
use mpio_base::{Result, ensure};
use mpio_host::{
    abi::Handle,
    environment::Keyval,
    mpi::{drop_box, mpi, no_copy, result},
};
use mpio_layout::{Datatype, MAX_DEPTH};
use parking_lot::Mutex;

use crate::state;

/// In the order of their handles.
static PREDEFINED: LazyLock<Vec<(Handle, Datatype)>> = LazyLock::new(|| {
    let define = |(name, handle): &(String, Handle)| Some((*handle, distinct(name)?));
    let mut all: Vec<_> = mpi().abi.datatypes.iter().filter_map(define).collect();
    all.sort_by_key(|entry| entry.0);
    all
});

/// The Fortran numbers by precision that have been met, which are predefined too.
static BY_PRECISION: Mutex<Vec<(Handle, Datatype)>> = Mutex::new(Vec::new());

static KEY: Keyval = Keyval::new(|key| mpi().type_keyval(no_copy, drop_box::<Datatype>, key, 0));

/// Called as the host ends.
pub fn forget() {
    KEY.forget();
    BY_PRECISION.lock().clear();
}

/// A predefined datatype that can be told from others of its name, since several handles share one.
fn distinct(name: &str) -> Option<Datatype> {
    Datatype::new(Datatype::predefined(name)?.constructor().clone()).ok()
}

/// The handle that a predefined datatype came from.
fn origin(datatype: &Datatype) -> Option<Handle> {
    let by_precision = BY_PRECISION.lock();
    PREDEFINED.iter().chain(&*by_precision).find(|entry| entry.1.is(datatype)).map(|entry| entry.0)
}

#[inline]
fn predefined(handle: Handle) -> Option<&'static Datatype> {
    /// The search costs a tenth of a small read, and a loop's calls mostly have one datatype.
    static LATEST: AtomicUsize = AtomicUsize::new(0);
    let (all, mut index) = (&*PREDEFINED, LATEST.load(Relaxed));
    if all[index].0 != handle {
        index = all.binary_search_by_key(&handle, |entry| entry.0).ok()?;
        LATEST.store(index, Relaxed);
    }
    Some(&all[index].1)
}

#[inline]
pub fn get(handle: Handle) -> Result<Cow<'static, Datatype>> {
    nested(handle, 0)
}

#[inline]
fn nested(handle: Handle, depth: u32) -> Result<Cow<'static, Datatype>> {
    predefined(handle)
        .map_or_else(|| derived(handle, depth).map(Cow::Owned), |it| Ok(Cow::Borrowed(it)))
}

fn derived(handle: Handle, depth: u32) -> Result<Datatype> {
    let is_null = [mpi().abi.datatype_null, Handle(0)].contains(&handle);
    ensure!(!is_null, Type, "the datatype is null");
    cached(handle)?.map_or_else(|| decode_and_keep(handle, depth), Ok)
}

fn cached(handle: Handle) -> Result<Option<Datatype>> {
    let mut value = ptr::null_mut();
    let is_set = result(|is_set| mpi().type_get_attr(handle, KEY.get()?, &mut value, is_set))?;
    // SAFETY: the attribute is a box that is never replaced, and lives as long as the datatype.
    Ok((is_set != 0).then(|| unsafe { &*value.cast::<Datatype>() }.clone()))
}

#[cold]
fn decode_and_keep(handle: Handle, depth: u32) -> Result<Datatype> {
    static SETTING: Mutex<()> = Mutex::new(());
    if depth > MAX_DEPTH {
        return Err(mpio_layout::Error::TooDeep.into());
    }
    let datatype = decode::decode(handle, &|child| nested(child, depth + 1).map(Cow::into_owned))?;
    let _setting = SETTING.lock();
    if cached(handle)?.is_none() {
        let value = Box::into_raw(Box::new(datatype.clone())).cast();
        // SAFETY: the key takes boxes of datatypes.
        unsafe { mpi().type_set_attr(handle, KEY.get()?, value)? };
    }
    Ok(datatype)
}

fn is_derived(handle: Handle) -> bool {
    predefined(handle).is_none() && BY_PRECISION.lock().iter().all(|entry| entry.0 != handle)
}

/// Gives back a handle that [`encode`] or [`hold`] returned.
pub fn free(mut handle: Handle) {
    if is_derived(handle) && state::check().is_ok() {
        // The host's error handler has heard of a failure, and nothing depends on it.
        let _ = mpi().type_free(&mut handle);
    }
}

/// Wraps a derived datatype in another, which keeps it alive when the program frees its handle.
/// Without one, the datatype can still be constructed again.
pub fn hold(handle: Handle) -> Option<Handle> {
    is_derived(handle).then(|| result(|holder| mpi().type_contiguous(1, handle, holder)).ok())?
}

/// A further handle of the datatype inside what [`hold`] made, for the program to free.
pub fn held(holder: Handle) -> Result<Handle> {
    let mut handle = decode::children(holder)?[0];
    // A host need not commit the datatypes that it returns as contents.
    mpi().type_commit(&mut handle).map(|()| handle)
}
