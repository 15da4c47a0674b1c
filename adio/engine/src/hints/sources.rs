//! Where hints come from besides a call's info: MPI_T, `MPIO_HINTS` and the `ROMIO_HINTS` file.

use std::{
    env,
    fs::File,
    io::{self, Read},
    path::Path,
};

use parking_lot::Mutex;

use super::{Hints, Ignored, Key, Value, excerpt};

/// The longest hints file, in bytes.
pub const MAX_FILE_LEN: u64 = 1 << 20;

const SYSTEM_FILE: &str = "/etc/romio-hints";

static CONTROLS: Mutex<Option<Hints>> = Mutex::new(None);

/// Sets a hint for every later open in this process, as a control variable of MPI_T does.
/// Without a value, the hint returns to what the environment or its default says.
pub fn set_control(key: Key, text: Option<&str>) -> Result<(), Ignored> {
    let mut controls = CONTROLS.lock();
    let controls = controls.get_or_insert_default();
    match text {
        Some(text) => drop(controls.set(key.name(), text)?),
        None => controls.remove(key),
    }
    Ok(())
}

/// The value that the next open in this process takes unless its info says otherwise.
pub fn control(key: Key) -> Option<Value> {
    Hints::from_controls().over(Hints::from_environment()).get(key).cloned()
}

impl Hints {
    pub(crate) fn from_controls() -> Self {
        CONTROLS.lock().clone().unwrap_or_default()
    }

    /// `MPIO_HINTS`, and behind it the file that `ROMIO_HINTS` names or else the system's.
    pub fn from_environment() -> Self {
        let list = env::var_os("MPIO_HINTS").unwrap_or_default();
        let named = env::var_os("ROMIO_HINTS").filter(|path| !path.is_empty());
        let path = named.as_ref().map_or(Path::new(SYSTEM_FILE), Path::new);
        let file = match read_text(path) {
            Ok(text) => Self::from_file_text(&text),
            Err(error) if named.is_none() && error.kind() == io::ErrorKind::NotFound => {
                Self::default()
            }
            Err(error) => Self {
                ignored: vec![Ignored::Malformed(format!("hints file {path:?}: {error}"))],
                ..Self::default()
            },
        };
        Self::from_list(&list.to_string_lossy()).over(file)
    }

    /// Reads `key=value;key=value`. A later value replaces an earlier one.
    pub fn from_list(list: &str) -> Self {
        let mut hints = Self::default();
        let list = list.trim_start_matches('\u{feff}');
        for entry in list.split([';', '\n']).filter(|entry| !entry.trim().is_empty()) {
            match entry.split_once('=') {
                Some((name, text)) => hints.offer(name, text),
                None => {
                    let reason = format!("hint {:?}: expected key=value", excerpt(entry));
                    hints.ignored.push(Ignored::Malformed(reason));
                }
            }
        }
        hints
    }

    /// Reads lines of `key value`, where `#` starts a comment. As in ROMIO, a key's first line wins.
    pub fn from_file_text(text: &str) -> Self {
        let mut hints = Self::default();
        for line in text.rsplit(['\n', '\r']) {
            let line = line.trim_start_matches('\u{feff}');
            let line = line.split('#').next().unwrap_or_default().trim();
            if line.is_empty() {
                continue;
            }
            let is_gap = |c: char| c.is_whitespace() || c == '=';
            let (name, text) = line.split_once(is_gap).unwrap_or((line, ""));
            hints.offer(name, text.trim_start_matches(is_gap));
        }
        hints
    }
}

/// Reads a file of settings.
pub fn read_text(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    if File::open(path)?.take(MAX_FILE_LEN + 1).read_to_end(&mut bytes)? as u64 > MAX_FILE_LEN {
        return Err(io::Error::other(format!("longer than {MAX_FILE_LEN} bytes")));
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
