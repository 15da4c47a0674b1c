//! Modulefiles, in the Tcl that both Lmod and Environment Modules read.

use std::{os::unix::ffi::OsStrExt, path::Path};

use anyhow::Result;
use mpio_tools::bundle::{OVERLAY, can_preload, replace_file};

use crate::compile::escaped;

const COMMANDS: &str = "module-whatis {MPI-IO library: the commands mpio and mpio-bench}
prepend-path PATH $prefix/bin
prepend-path MANPATH $prefix/share/man
";

/// Writes the modules `mpio` and `mpio-preload`.
pub fn install(prefix: &Path) -> Result<()> {
    let write = |name: &str, rest: &str| {
        let path = format!("share/modulefiles/{name}/{}", env!("CARGO_PKG_VERSION"));
        let word = escaped(prefix.as_os_str().as_bytes(), b" \t\x0b\x0c\"\\$;[]{}");
        let text =
            [b"#%Module\nset prefix ", &word[..], b"\n", COMMANDS.as_bytes(), rest.as_bytes()];
        replace_file(&prefix.join(path), &text.concat(), 0o644)
    };
    write("mpio", "")?;
    if !can_preload(prefix) {
        eprintln!(
            "mpio: warning: there is no module mpio-preload, because LD_PRELOAD cannot name a \
             path with a blank or `$`"
        );
        return Ok(());
    }
    write(
        "mpio-preload",
        &format!(
            "module-whatis {{Gives every MPI program mpio's I/O, unless MPIO_DISABLE=1 is set}}
append-path LD_PRELOAD $prefix/{OVERLAY}
# AddressSanitizer would refuse to start behind a preloaded library.
prepend-path ASAN_OPTIONS verify_asan_link_order=0
"
        ),
    )
}
