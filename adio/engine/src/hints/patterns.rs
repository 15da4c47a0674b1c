//! Hints for files by name, as Cray's `MPICH_MPIIO_HINTS` gives them:
//! `pattern:key=value:key=value,pattern:key=value`.

use std::ffi::{CString, OsStr};
use std::os::unix::ffi::OsStrExt;

use super::{Hints, Ignored, excerpt};

impl Hints {
    /// The hints of the first pattern that matches one of a file's names. A value that holds `:` or `,` stands
    /// between two `#`.
    pub fn from_patterns(text: &str, names: &[&OsStr]) -> Self {
        let mut hints = Self::default();
        for entry in split_outside_quotes(text.trim_start_matches('\u{feff}'), ',') {
            let parts: Vec<&str> = split_outside_quotes(entry, ':').collect();
            // A pattern may hold a driver's prefix, and so a colon.
            let first_pair = parts.iter().skip(1).position(|part| part.contains('='));
            let Some(first_pair) = first_pair.map(|index| index + 1) else {
                let reason = format!(
                    "{:?} in MPICH_MPIIO_HINTS: expected pattern:key=value",
                    excerpt(entry)
                );
                hints.ignore(Ignored::Malformed(reason));
                continue;
            };
            if names.iter().any(|name| matches(parts[..first_pair].join(":").trim(), name)) {
                let pairs = parts[first_pair..].iter().map(|pair| pair.replace('#', ""));
                pairs.for_each(|pair| hints.offer_pair(&pair));
                break;
            }
        }
        hints
    }
}

/// Leaves out blank parts.
fn split_outside_quotes(text: &str, separator: char) -> impl Iterator<Item = &str> {
    // A `#` in a pattern is not after a `=`, and quotes nothing.
    let (mut is_quoted, mut previous) = (false, ' ');
    let parts = text.split(move |character| {
        is_quoted ^= character == '#' && (is_quoted || previous == '=');
        previous = character;
        character == separator && !is_quoted
    });
    parts.filter(|part| !part.trim().is_empty())
}

/// As in the shell, except that `*` matches a `/` too.
fn matches(pattern: &str, name: &OsStr) -> bool {
    let (Ok(pattern), Ok(name)) = (CString::new(pattern), CString::new(name.as_bytes())) else {
        return false;
    };
    // SAFETY: both are terminated.
    unsafe { libc::fnmatch(pattern.as_ptr(), name.as_ptr(), 0) == 0 }
}
