//! The data representations that a program registers, and the calls to its functions.

use std::{
    ffi::{c_int, c_void},
    ops::Range,
    sync::Arc,
};

use mpio_base::{Class, Error, Result, ensure};
use mpio_engine::{Converter, Datarep, Direction};
use mpio_layout::{Datatype, Primitive};

use super::access::Address;
use crate::{Host, Text};

/// `MPI_MAX_DATAREP_STRING`, which counts the terminator.
pub const MAX_NAME: usize = 128;

/// `MPI_Datarep_conversion_function`; `None` is `MPI_CONVERSION_FN_NULL`.
pub type Conversion<Handle, Count> =
    Option<unsafe extern "C" fn(Address, Handle, Count, *mut c_void, i64, Address) -> c_int>;

/// `MPI_Datarep_extent_function`.
pub type Extent<Handle> = Option<unsafe extern "C" fn(Handle, *mut isize, Address) -> c_int>;

/// A conversion function with its state, whatever the width of its count.
type Convert<Handle> = dyn Fn(Address, Handle, Range<u64>, &mut [u8]) -> Result<()> + Send + Sync;

pub(super) struct Registration<H: Host> {
    pub datarep: Datarep,
    read: Option<Arc<Convert<H::Handle>>>,
    write: Option<Arc<Convert<H::Handle>>>,
}

pub fn register<H: Host, Count: TryFrom<u64> + 'static>(
    name: Text,
    [read, write]: [Conversion<H::Handle, Count>; 2],
    extent: Extent<H::Handle>,
    state: Address,
) -> Result<()> {
    let (key, name) = (name.bytes()?, name.string()?.into_owned());
    ensure!(
        (1..MAX_NAME).contains(&key.len()),
        Arg,
        "the name of a data representation has from 1 to {} bytes",
        MAX_NAME - 1
    );
    let extent = extent.ok_or_else(|| Error::new(Class::Arg, "the extent function is null"))?;
    let size_of = Arc::new(move |primitive: Primitive| {
        let (handle, mut size) = (H::new_datatype(&primitive.into())?, 0);
        // SAFETY: the program registered this function with this state.
        succeeded("extent", unsafe { extent(handle, &mut size, state) })?;
        ensure!(size >= 0, Conversion, "the extent function gave {size}");
        Ok(size as u64)
    });

    let mut datareps = H::files().datareps.lock();
    let is_new = Datarep::predefined(&name).is_none() && !datareps.contains_key(key);
    ensure!(is_new, DupDatarep, "the data representation {name:?} exists already");
    let registration = Registration {
        datarep: Datarep::Registered { name, size_of },
        read: bind::<H, Count>(read, state),
        write: bind::<H, Count>(write, state),
    };
    datareps.insert(key.into(), Arc::new(registration));
    Ok(())
}

fn bind<H: Host, Count: TryFrom<u64> + 'static>(
    function: Conversion<H::Handle, Count>,
    state: Address,
) -> Option<Arc<Convert<H::Handle>>> {
    let function = function?;
    Some(Arc::new(move |user, datatype, elements: Range<u64>, file: &mut [u8]| {
        let too_many = |_| Error::new(Class::ValueTooLarge, "too many items for one conversion");
        let count = Count::try_from(elements.end - elements.start).map_err(too_many)?;
        let (file, position) = (file.as_mut_ptr().cast(), elements.start as i64);
        // SAFETY: the program registered this function with this state, the buffer and the
        // datatype are those of its access, and `file` holds `count` items of its sizes.
        succeeded("conversion", unsafe { function(user, datatype, count, file, position, state) })
    }))
}

fn succeeded(function: &str, code: c_int) -> Result<()> {
    ensure!(code == 0, Conversion, "the {function} function returned {code}");
    Ok(())
}

/// A representation by its name, and its registration unless it is predefined.
pub(super) fn find<H: Host>(name: Text) -> Result<(Datarep, Option<Arc<Registration<H>>>)> {
    if let Some(registration) = H::files().datareps.lock().get(name.bytes()?) {
        return Ok((registration.datarep.clone(), Some(Arc::clone(registration))));
    }
    // ROMIO also takes the predefined names in capitals, and programs rely on that.
    let name = name.string()?;
    let unknown = || {
        let message = format!("no data representation is called \"{name:.MAX_NAME$}\"");
        Error::new(Class::UnsupportedDatarep, message)
    };
    Ok((Datarep::predefined(&name.to_ascii_lowercase()).ok_or_else(unknown)?, None))
}

/// A conversion function, bound to one access.
struct Binding<H: Host> {
    convert: Arc<Convert<H::Handle>>,
    user: Address,
    datatype: H::Handle,
    is_copy: bool,
}

impl<H: Host> Registration<H> {
    /// An access that `outlives` its call gives its datatype, for the program may free the handle.
    pub fn converter(
        &self,
        direction: Direction,
        user: Address,
        handle: H::Handle,
        outlives: Option<&Datatype>,
    ) -> Result<Option<Box<dyn Converter>>> {
        let function = if direction == Direction::Read { &self.read } else { &self.write };
        let Some(convert) = function.clone() else {
            return Ok(None);
        };
        let datatype = outlives.map_or(Ok(handle), H::new_datatype)?;
        Ok(Some(Box::new(Binding::<H> { convert, user, datatype, is_copy: outlives.is_some() })))
    }
}

impl<H: Host> Converter for Binding<H> {
    fn convert(&mut self, elements: Range<u64>, file: &mut [u8]) -> Result<()> {
        (self.convert)(self.user, self.datatype, elements, file)
    }
}

impl<H: Host> Drop for Binding<H> {
    fn drop(&mut self) {
        if self.is_copy {
            H::free_datatype(self.datatype);
        }
    }
}
