//! Messages to the user.

use std::{fmt, io::Write};

/// Writes whole lines at once, so that those of different ranks do not mix.
pub fn print(lines: &str) {
    // If standard error fails, there is nowhere else to say so.
    let _ = std::io::stderr().write_all(lines.as_bytes());
}

pub fn warn(message: impl fmt::Display) {
    print(&format!("mpio: warning: {message}\n"));
}
