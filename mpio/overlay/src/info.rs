//! Hints to and from the host's info objects.

use std::ffi::{CStr, CString, c_int};

use mpio_base::Result;
use mpio_engine::hints::Hints;
use mpio_host::{
    abi::Handle,
    mpi::{mpi, result},
};
use parking_lot::Mutex;

pub fn hints(info: Handle) -> Result<Hints> {
    /// HDF5 passes the same dozens of hints with each view, so the last text is parsed only once.
    static LATEST: Mutex<Option<(Vec<u8>, Hints)>> = Mutex::new(None);
    if info == mpi().abi.info_null {
        return Ok(Hints::default());
    }
    let text = text(info)?;
    let mut latest = LATEST.lock();
    latest.take_if(|(known, _)| *known != text);
    let (_, hints) = latest.get_or_insert_with(|| {
        let mut words = text.split(|byte| *byte == 0).map(String::from_utf8_lossy);
        let hints = Hints::from_pairs(std::iter::from_fn(|| words.next().zip(words.next())));
        (text, hints)
    });
    Ok(hints.clone())
}

/// Each key and then its value, each with its terminator.
fn text(info: Handle) -> Result<Vec<u8>> {
    let (mut key, mut value) = ([0; 512], vec![0; mpi().abi.max_info_value + 1]);
    let (mut text, room) = (Vec::with_capacity(value.len()), value.len() as c_int - 1);
    for index in 0..result(|count| mpi().info_count(info, count))? {
        mpi().info_key(info, index, &mut key)?;
        // SAFETY: the host terminates both, and the value has room for that beyond its length.
        unsafe {
            mpi().info_get(info, key.as_ptr(), room, value.as_mut_ptr(), &mut 0)?;
            for word in [key.as_ptr(), value.as_ptr()] {
                text.extend_from_slice(CStr::from_ptr(word.cast()).to_bytes_with_nul());
            }
        }
    }
    Ok(text)
}

/// Leaves out a pair that the host has no room for.
pub fn create(pairs: Vec<(&str, String)>) -> Result<Handle> {
    let (info, abi) = (result(|info| mpi().info_create(info))?, &mpi().abi);
    for (key, value) in pairs {
        let fits = key.len() < abi.max_info_key && (1..abi.max_info_value).contains(&value.len());
        if let (true, Ok(key), Ok(value)) = (fits, CString::new(key), CString::new(value)) {
            // SAFETY: both are terminated.
            unsafe { mpi().info_set(info, key.as_ptr(), value.as_ptr())? };
        }
    }
    Ok(info)
}
