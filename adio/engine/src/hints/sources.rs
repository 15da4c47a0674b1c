//! Where hints come from besides a call's info: MPI_T, `MPIO_HINTS`, `MPICH_MPIIO_HINTS`, the
//! `ROMIO_HINTS` file and the site's file.

use std::{
    env,
    ffi::OsStr,
    fs::File,
    io::{self, Read, Write},
    path::Path,
    sync::LazyLock,
};

use mpio_base::loader::{self, Scope};
use parking_lot::Mutex;

use super::{Hints, Ignored, Key, Value, excerpt, site};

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

/// Whether a tool such as Darshan wraps both the file routines and the system calls beneath them.
/// It cannot count the bytes that pass through a mapping or an io_uring.
pub fn is_profiled() -> bool {
    static IS: LazyLock<bool> = LazyLock::new(|| {
        let owner = |name| loader::library_of(Scope::GLOBAL.find(name)?);
        let wrapper = owner("MPI_File_open");
        wrapper.is_some() && [owner("pwrite"), owner("pwrite64")].contains(&wrapper)
    });
    *IS
}

/// Where some hints were given, as messages say it, and those hints.
pub type Source = (String, Hints);

/// What the environment says of a file with this name and absolute path, the strongest source first.
/// Without a file, what it says of all files.
pub fn sources(file: Option<(&OsStr, &Path)>) -> Vec<Source> {
    let mut sources = vec![("MPIO_HINTS".into(), Hints::from_variable())];
    if let Some(((name, path), text)) = file.zip(env::var_os("MPICH_MPIIO_HINTS")) {
        let hints = Hints::from_patterns(&text.to_string_lossy(), &[name, path.as_os_str()]);
        sources.push(("MPICH_MPIIO_HINTS".into(), hints));
    }
    let named = env::var_os("ROMIO_HINTS").filter(|path| !path.is_empty());
    sources.extend(named.iter().filter_map(|path| romio_file(path.as_ref(), true)));
    sources.extend(site::sources(file.map(|(_, path)| path)));
    if named.is_none() {
        sources.extend(romio_file(SYSTEM_FILE.as_ref(), false));
    }
    if file.is_some() && is_profiled() {
        sources
            .push(("the profiler".into(), Hints::from_pairs([(Key::Mapping.name(), "disable")])));
    }
    sources
}

fn romio_file(path: &Path, must_exist: bool) -> Option<Source> {
    let hints = read_settings(path, must_exist)?.map(|text| Hints::from_file_text(&text));
    Some((format!("{path:?}"), hints.unwrap_or_else(Hints::only_ignored)))
}

/// The text of a file of hints, or why it is ignored.
pub(super) fn read_settings(path: &Path, must_exist: bool) -> Option<Result<String, String>> {
    match read_text(path) {
        Err(error) if !must_exist && error.kind() == io::ErrorKind::NotFound => None,
        text => Some(text.map_err(|error| format!("hints file {path:?}: {error}"))),
    }
}

impl Hints {
    pub(super) fn only_ignored(reason: String) -> Self {
        let mut hints = Self::default();
        hints.ignore(Ignored::Malformed(reason));
        hints
    }

    pub fn from_sources(sources: Vec<Source>) -> Self {
        sources.into_iter().fold(Self::default(), |stronger, (_, hints)| stronger.over(hints))
    }

    pub(crate) fn from_controls() -> Self {
        CONTROLS.lock().clone().unwrap_or_default()
    }

    /// Those that hold for all files.
    pub fn from_environment() -> Self {
        Self::from_sources(sources(None))
    }

    pub(crate) fn from_environment_for(name: &OsStr, absolute: &Path) -> Self {
        Self::from_sources(sources(Some((name, absolute))))
    }

    pub(crate) fn from_variable() -> Self {
        Self::from_list(&env::var_os("MPIO_HINTS").unwrap_or_default().to_string_lossy())
    }

    /// Reads `key=value;key=value`. A later value replaces an earlier one.
    pub fn from_list(list: &str) -> Self {
        let mut hints = Self::default();
        let list = list.trim_start_matches('\u{feff}');
        for entry in list.split([';', '\n']).filter(|entry| !entry.trim().is_empty()) {
            hints.offer_pair(entry);
        }
        hints
    }

    pub(super) fn offer_pair(&mut self, pair: &str) {
        match pair.split_once('=') {
            Some((name, text)) => self.offer(name, text),
            None => {
                let reason = format!("hint {:?}: expected key=value", excerpt(pair));
                self.ignore(Ignored::Malformed(reason));
            }
        }
    }

    /// Prints the hints of a file that has been opened, if `ROMIO_PRINT_HINTS` asks for that. The
    /// lines are ROMIO's, on standard output like its, since job scripts search for them.
    pub(crate) fn print_if_asked(of_file: impl FnOnce() -> Self) {
        if env::var_os("ROMIO_PRINT_HINTS").is_some() {
            let line = |(key, value): (Key, &Value)| {
                format!("key = {:<25} value = {:<10}\n", key.name(), value.to_string())
            };
            // The open does not depend on it.
            let _ =
                io::stdout().write_all(of_file().iter().map(line).collect::<String>().as_bytes());
        }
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
