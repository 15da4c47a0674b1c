//! Access modes, and what each allows.

use std::fmt;

use crate::Direction;
use mpio_base::{Result, ensure};

/// The `MPI_MODE_*` flags of an open, as the user combined them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mode {
    pub read_only: bool,
    pub write_only: bool,
    pub read_write: bool,
    pub create: bool,
    pub exclusive: bool,
    pub delete_on_close: bool,
    pub unique_open: bool,
    pub sequential: bool,
    pub append: bool,
    /// The bits that MPI does not define.
    pub unknown: u32,
}

impl Mode {
    pub(super) fn check(self) -> Result<()> {
        let kinds =
            [self.read_only, self.write_only, self.read_write].iter().filter(|&&kind| kind).count();
        ensure!(
            kinds == 1,
            Amode,
            "the access mode {self} needs exactly one of RDONLY, WRONLY and RDWR"
        );
        ensure!(
            !(self.read_only && (self.create || self.exclusive)),
            Amode,
            "RDONLY cannot go with CREATE or EXCL"
        );
        ensure!(!(self.read_write && self.sequential), Amode, "RDWR cannot go with SEQUENTIAL");
        Ok(())
    }

    #[inline]
    pub(super) fn allows(self, direction: Direction) -> Result<()> {
        ensure!(
            !(self.read_only && direction == Direction::Write),
            ReadOnly,
            "the file is open for reading only"
        );
        ensure!(
            !(self.write_only && direction == Direction::Read),
            Access,
            "the file is open for writing only"
        );
        Ok(())
    }

    #[inline]
    pub(super) fn allows_seeking(self) -> Result<()> {
        ensure!(
            !self.sequential,
            UnsupportedOperation,
            "the file is open for sequential access only"
        );
        Ok(())
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let flags = [
            (self.read_only, "RDONLY"),
            (self.write_only, "WRONLY"),
            (self.read_write, "RDWR"),
            (self.create, "CREATE"),
            (self.exclusive, "EXCL"),
            (self.delete_on_close, "DELETE_ON_CLOSE"),
            (self.unique_open, "UNIQUE_OPEN"),
            (self.sequential, "SEQUENTIAL"),
            (self.append, "APPEND"),
        ];
        let names: Vec<&str> =
            flags.iter().filter(|(is_set, _)| *is_set).map(|(_, name)| *name).collect();
        write!(out, "({})", names.join(" | "))
    }
}
