//! Puts a profiler that the program is linked to in front of the overlay.
//!
//! A preloaded library comes before all linked ones, so the overlay's file routines would hide such
//! a profiler's. Calling those from here would not help: Darshan finds the real routine with
//! `dlsym(RTLD_NEXT)`, which searches only behind Darshan and so finds the host's. The order cannot
//! be changed in a running process. Hence, before `main`, the process starts itself again with the
//! profiler preloaded too.

use std::{
    env,
    ffi::{CString, OsStr, OsString},
    fs, io,
    os::unix::{ffi::OsStrExt, process::CommandExt},
    path::Path,
    process::Command,
};

use mpio_base::{
    loader::{self, Scope},
    stderr,
};
use mpio_host::{environment, library::MARK};

const PRELOAD: &str = "LD_PRELOAD";
/// Carries the first value of `LD_PRELOAD` across the restart. The program's children get that
/// one, since a profiler may not load in a process without MPI.
const FIRST_PRELOAD: &str = "MPIO_FIRST_PRELOAD";

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = on_load;

extern "C" fn on_load() {
    let host = Scope::NEXT.find(MARK).and_then(loader::library_of);
    let Some(host) = host.filter(|_| !environment::is_disabled()) else { return };
    let (current, first) = (env::var_os(PRELOAD).unwrap_or_default(), env::var_os(FIRST_PRELOAD));
    let profilers = hidden_profilers(&host);
    if let Some(list) = with_profilers(&current, &profilers) {
        let error = restart(&list, first.as_ref().unwrap_or(&current));
        stderr::warn(format_args!(
            "{:?} will not see the file routines unless it comes first in {PRELOAD}: {error}",
            profilers[0]
        ));
    }
    if let Some(first) = first {
        // SAFETY: the program has not begun, so no thread of it reads the environment.
        unsafe {
            env::remove_var(FIRST_PRELOAD);
            if first.is_empty() { env::remove_var(PRELOAD) } else { env::set_var(PRELOAD, first) }
        }
    }
}

/// The libraries between the overlay and the host that wrap a file routine, in their order.
fn hidden_profilers(host: &CString) -> Vec<CString> {
    let forms =
        ["", "_at", "_all", "_at_all", "_shared", "_ordered", "_all_begin", "_at_all_begin"];
    let accesses =
        ["read", "write", "iread", "iwrite"].map(|verb| forms.map(|it| [verb, it].concat()));
    let others = ["open", "close", "delete", "set_view", "set_size", "set_info", "sync", "seek"];
    let routines = accesses.iter().flatten().map(String::as_str).chain(others);
    let names = routines.flat_map(|it| [format!("MPI_File_{it}"), format!("PMPI_File_{it}")]);
    let wrappers: Vec<_> =
        names.filter_map(|it| loader::library_of(Scope::NEXT.find(&it)?)).collect();
    // A host may keep its file routines in a library of their own, which then comes after it.
    let before_host = loader::libraries().into_iter().take_while(|library| library != host);
    before_host
        .filter(|library| wrappers.contains(library) && !is_overlay(library.as_bytes()))
        .collect()
}

pub fn is_overlay(path: &[u8]) -> bool {
    file_name(path).starts_with(b"libmpio_overlay")
}

fn file_name(path: &[u8]) -> &[u8] {
    Path::new(OsStr::from_bytes(path)).file_name().unwrap_or_default().as_bytes()
}

/// A value for `LD_PRELOAD` that has the profilers before the overlay, unless this one has.
fn with_profilers(current: &OsStr, profilers: &[CString]) -> Option<OsString> {
    let is_separator = |byte: &u8| b" :".contains(byte);
    let mut list: Vec<_> =
        current.as_bytes().split(is_separator).filter(|it| !it.is_empty()).collect();
    let place = list.iter().position(|entry| is_overlay(entry)).unwrap_or(list.len());
    // The variable cannot hold every path, but the loader finds a bare name as it did before.
    let entries = profilers.iter().map(|path| path.as_bytes());
    let entries = entries.map(|it| if it.iter().any(is_separator) { file_name(it) } else { it });
    let missing: Vec<_> = entries.filter(|entry| !list[..place].contains(entry)).collect();
    (!missing.is_empty()).then(|| {
        list.splice(place..place, missing);
        OsStr::from_bytes(&list.join(&b':')).into()
    })
}

/// Returns only if it fails. The kernel's view of the command also covers a script's interpreter.
fn restart(preload: &OsStr, first: &OsStr) -> io::Error {
    if preload.to_string_lossy().contains("/vgpreload_") {
        return io::Error::other("Valgrind would not follow a restart of the program");
    }
    let command = env::current_exe().and_then(|program| {
        let line = fs::read("/proc/self/cmdline")?;
        let mut words = line
            .strip_suffix(&[0])
            .unwrap_or(&line)
            .split(|&byte| byte == 0)
            .map(OsStr::from_bytes);
        let mut command = Command::new(program);
        command.arg0(words.next().unwrap_or_default()).args(words);
        Ok(command)
    });
    command.map_or_else(
        |error| error,
        |mut it| it.env(PRELOAD, preload).env(FIRST_PRELOAD, first).exec(),
    )
}
