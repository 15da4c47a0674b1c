//! Compiles the Fortran modules `mpi` and `mpi_f08`, once for each version of gfortran.
//!
//! Only the compiler that wrote a module file can be sure to read it, so mpio carries their source.

use std::{
    ffi::OsStr,
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use mpio_tools::bundle::{Bundle, replace_file};

const SOURCE: &str = "mpio_modules.f90";

/// A compiler that has turned out to be gfortran.
pub struct Gfortran<'a> {
    command: &'a OsStr,
    version: Vec<u8>,
}

impl<'a> Gfortran<'a> {
    /// `None` for another compiler, and for one that does not run.
    pub fn detect(command: &'a OsStr) -> Option<Self> {
        let version =
            Command::new(command).arg("--version").env("LC_ALL", "C").output().ok()?.stdout;
        version.starts_with(b"GNU Fortran").then_some(Self { command, version })
    }

    /// The folder of this compiler's modules. It is in the cache if the prefix cannot be written.
    pub fn modules(&self, bundle: &Bundle) -> Result<PathBuf> {
        let find = |bundle: &Bundle| self.modules_in(&bundle.include_dir(), &bundle.lib_dir());
        find(bundle).or_else(|_| find(&Bundle::cached()?))
    }

    /// Also puts the modules beside `mpif.h`, where a build that uses no wrapper looks for them.
    pub fn install_modules(&self, prefix: &Path) -> Result<()> {
        let include = prefix.join("include");
        for module in fs::read_dir(self.modules_in(&include, &prefix.join("lib"))?)? {
            let module = module?;
            replace_file(&include.join(module.file_name()), &fs::read(module.path())?, 0o644)?;
        }
        Ok(())
    }

    fn modules_in(&self, include: &Path, lib: &Path) -> Result<PathBuf> {
        let (source, mut hasher) = (include.join(SOURCE), DefaultHasher::new());
        (&self.version, fs::read(&source)?).hash(&mut hasher);
        let folder = lib.join(format!("mpio-fortran-{:016x}", hasher.finish()));
        if folder.join("mpi_f08.mod").exists() {
            return Ok(folder);
        }
        // gfortran reads modules from its working folder and from that of the source before it
        // reads its own output, so it gets a folder with nothing else in it.
        let work = tempfile::tempdir_in(lib).with_context(|| format!("write in {lib:?}"))?;
        fs::copy(&source, work.path().join(SOURCE))?;
        let is_path = self.command.as_encoded_bytes().contains(&b'/');
        let command =
            if is_path { std::path::absolute(self.command)? } else { self.command.into() };
        let done =
            Command::new(command).args(["-fsyntax-only", SOURCE]).current_dir(&work).output()?;
        let said = String::from_utf8_lossy(&done.stderr);
        ensure!(done.status.success(), "{:?} cannot compile {source:?}:\n{said}", self.command);
        fs::remove_file(work.path().join(SOURCE))?;

        // Each file appears whole, and the one that is looked for appears last. So the jobs of a
        // parallel build can all be here at once.
        let mut modules = fs::read_dir(&work)?.collect::<Result<Vec<_>, _>>()?;
        modules.sort_by_key(|module| module.file_name() == "mpi_f08.mod");
        for module in modules {
            replace_file(&folder.join(module.file_name()), &fs::read(module.path())?, 0o644)?;
        }
        Ok(folder)
    }
}
