//! Modulefiles, in the Tcl that both Lmod and Environment Modules read.

use std::{os::unix::ffi::OsStrExt, path::Path};

use anyhow::Result;
use mpio_tools::bundle::{OVERLAY, can_preload, replace_file};

use crate::compile::escaped;

/// Without `MANPATH`, `man` finds the pages through `PATH`, and setting it would hide the system's.
const COMMANDS: &str = "module-whatis {MPI-IO library: the commands mpio and mpio-bench}
prepend-path PATH $prefix/bin
if {[info exists env(MANPATH)]} { prepend-path MANPATH $prefix/share/man }
";

/// Writes the modules `mpio` and `mpio-preload`.
pub fn install(prefix: &Path) -> Result<()> {
    let bytes = prefix.as_os_str().as_bytes();
    // Lmod pastes values into Lua and the shell without escaping these.
    if !can_preload(prefix) || bytes.iter().any(|it| b"\"\\`".contains(it) || it.is_ascii_control())
    {
        eprintln!(
            "mpio: warning: the prefix has no modulefiles, since its path has a blank or one of $\"\\`"
        );
        return Ok(());
    }
    let preloading = format!(
        "module-whatis {{Gives every MPI program mpio's I/O, unless MPIO_DISABLE=1 is set}}
append-path LD_PRELOAD $prefix/{OVERLAY}
# AddressSanitizer would refuse to start behind a preloaded library.
prepend-path ASAN_OPTIONS verify_asan_link_order=0
"
    );
    let head = [b"#%Module\nset prefix ", &escaped(bytes, b";[]{}")[..], b"\n"].concat();
    for (name, rest) in [("mpio", ""), ("mpio-preload", &preloading)] {
        let path = prefix.join(format!("share/modulefiles/{name}/{}", env!("CARGO_PKG_VERSION")));
        replace_file(&path, &[&head, COMMANDS.as_bytes(), rest.as_bytes()].concat(), 0o644)?;
    }
    Ok(())
}
