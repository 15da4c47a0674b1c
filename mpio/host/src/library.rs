//! Finds the host MPI among the libraries of the process.
//!
//! The overlay names no MPI symbol at link time, so it loads into any process.

use std::ffi::c_int;

pub use mpio_base::loader::Symbol;
use mpio_base::loader::{self, Scope};

/// A function that every MPI has, and that profilers leave to it.
pub const MARK: &str = "PMPI_Comm_rank";

/// The shared object that defines MPI.
pub struct Library {
    scope: Scope,
    pub path: String,
}

impl Library {
    /// Python loads MPI outside the global scope, so each object is asked in turn.
    pub fn find() -> Option<Self> {
        let anywhere =
            || loader::libraries().iter().find_map(|it| Scope::of_library(it)?.find(MARK));
        let path = loader::library_of(Scope::GLOBAL.find(MARK).or_else(anywhere)?)?;
        Some(Self { scope: Scope::of_library(&path)?, path: path.to_string_lossy().into() })
    }

    /// What `MPI_Get_library_version` says, or nothing.
    pub fn version(&self) -> String {
        type GetVersion = extern "C" fn(&mut [u8; 8192], &mut c_int) -> c_int;
        let mut version = [0; _];
        // SAFETY: the standard allows it at any time, and no interface needs more room.
        if let Some(get) = unsafe { self.scope.function::<GetVersion>("PMPI_Get_library_version") }
        {
            get(&mut version, &mut 0);
        }
        String::from_utf8_lossy(&version).trim_end_matches('\0').into()
    }

    /// The name and the number from that, such as `MPICH 5.0.0`.
    pub fn release(&self) -> String {
        let version = self.version();
        let words = version.split(['\n', ',']).next().unwrap_or_default().split_whitespace();
        Vec::from_iter(words.filter(|word| *word != "Version:")).join(" ")
    }

    /// Whether it is mpio's standalone library, which cannot be a host.
    pub fn is_mpio(&self) -> bool {
        self.version().starts_with("mpio")
    }

    /// The host's own definition, never the overlay's.
    pub fn function(&self, name: &str) -> Option<Symbol> {
        self.scope.find(name)
    }

    /// An executable has its own copy of each variable that it names, and that one counts.
    pub fn variable(&self, name: &str) -> Option<Symbol> {
        Scope::GLOBAL.find(name).or_else(|| self.function(name))
    }

    /// A profiler's definition, which the overlay's would hide.
    pub fn wrapper(&self, name: &str) -> Option<Symbol> {
        Scope::NEXT.find(name).filter(|&next| Some(next) != self.function(name))
    }
}
