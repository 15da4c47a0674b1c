//! Error codes of the host that carry mpio's messages.

use std::{
    collections::{BTreeMap, VecDeque},
    ffi::{CString, c_int},
};

use mpio_base::{Error, Result};
use mpio_host::mpi::{mpi, result};
use parking_lot::Mutex;

use crate::state;

/// A host has few codes to add, so those of a class take turns. An old one keeps only its class.
const CODES_PER_CLASS: usize = 32;

/// By class, the oldest first, with their texts, which some hosts forget.
static CODES: Mutex<BTreeMap<c_int, VecDeque<(c_int, String)>>> = Mutex::new(BTreeMap::new());

/// Called as the host ends.
pub fn forget() {
    CODES.lock().clear();
}

pub fn code(call: &str, error: &Error) -> c_int {
    let class = mpi().abi.class_number(error.class);
    let text = format!("{call}: {error} ({})", error.class.name());
    state::check().and_then(|()| with_text(class, text)).unwrap_or(class)
}

fn with_text(class: c_int, text: String) -> Result<c_int> {
    let mut codes = CODES.lock();
    let codes = codes.entry(class).or_default();
    let oldest = (codes.len() == CODES_PER_CLASS).then(|| codes.pop_front()).flatten();
    let code = match oldest {
        Some((code, _)) => code,
        None => result(|code| mpi().add_error_code(class, code))?,
    };
    let short = CString::new(shorten(&text, mpi().abi.max_error_string - 1)).unwrap_or_default();
    codes.push_back((code, text));
    // SAFETY: the text is terminated.
    unsafe { mpi().add_error_string(code, short.as_ptr()) }.map(|()| code)
}

/// Cuts out the middle, since a message begins with the call and ends with the cause.
fn shorten(text: &str, most: usize) -> String {
    if text.len() <= most {
        return text.into();
    }
    let (head, tail) = (most / 4, most - most / 4 - "...".len());
    let head = (0..=head).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0);
    let tail = (text.len() - tail..).find(|&at| text.is_char_boundary(at)).unwrap_or(text.len());
    format!("{}...{}", &text[..head], &text[tail..])
}

pub fn text(code: c_int) -> String {
    if let Some((_, text)) = CODES.lock().values().flatten().find(|entry| entry.0 == code) {
        return text.clone();
    }
    let mut text = [0; 1024];
    match result(|len| mpi().error_string(code, &mut text, len)) {
        Ok(len @ 1..) => String::from_utf8_lossy(&text[..len as usize]).into(),
        _ => format!("error code {code}"),
    }
}

#[cfg(test)]
mod tests {
    use super::shorten;

    #[test]
    fn a_long_message_keeps_its_call_and_its_cause() {
        for most in 60..70 {
            let short = shorten(&format!("MPI_File_open: {}: disk full", "é".repeat(200)), most);
            assert!(short.len() <= most);
            assert!(
                short.starts_with("MPI_File_open") && short.ends_with("é: disk full"),
                "{short}"
            );
        }
    }
}
