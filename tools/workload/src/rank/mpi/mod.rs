//! Safe calls of the loaded MPI: its world of ranks, and files.

use std::{
    ffi::{CStr, CString, c_int},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    process, ptr, thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use mpio_record::{Direction, Rights};

use super::abi::{self, Constants, Functions, Handle};
use crate::{
    hints::Settings,
    library::Library,
    pattern::{Calls, Selection, WORD},
};

/// Room for the longest text that any MPI returns.
const TEXT: usize = 8192;
/// Open MPI ends a job that sets a key of this length, and so has no such hint.
const OPEN_MPI_MAX_INFO_KEY: usize = 36;
/// Room for any MPI's status.
type Status = [Handle; 8];

const MODE_CREATE: c_int = 1;
const MODE_RDONLY: c_int = 2;
const MODE_WRONLY: c_int = 4;
const MODE_RDWR: c_int = 8;

/// Calls a function, and turns its error code into a message.
macro_rules! call {
    ($mpi:expr, $name:ident($($argument:expr),*)) => {{
        // SAFETY: every call in this module passes handles that are live, and pointers to as
        // much as the standard lets the function read or write.
        let code = unsafe { ($mpi.functions.$name)($($argument),*) };
        $mpi.check(code).context(stringify!($name))
    }};
}

// It uses the macro above.
mod replayed;

pub use replayed::{Function, Pending, ViewTypes};

/// A communicator.
#[derive(Clone, Copy)]
pub struct Group(Handle);

pub struct Mpi {
    functions: Functions,
    constants: Constants,
    pub release: String,
    pub rank: usize,
    pub size: usize,
}

fn text(bytes: &[u8]) -> String {
    CStr::from_bytes_until_nul(bytes).unwrap_or_default().to_string_lossy().into()
}

impl Mpi {
    /// Joins the job that this process is a rank of.
    pub fn init(prefixes: &[PathBuf]) -> Result<Self> {
        let library = mpio_host::load::any_mpi(prefixes)?;
        let (functions, constants) = (Functions::find()?, Constants::of(&library)?);
        let mpi = Self { functions, constants, release: library.release(), rank: 0, size: 0 };
        let (mut rank, mut size) = (0, 0);
        call!(mpi, MPI_Init(ptr::null_mut(), ptr::null_mut()))?;
        call!(mpi, MPI_Comm_rank(mpi.constants.world, &mut rank))?;
        call!(mpi, MPI_Comm_size(mpi.constants.world, &mut size))?;
        Ok(Self { rank: rank as usize, size: size as usize, ..mpi })
    }

    pub fn finalize(&self) -> Result<()> {
        call!(self, MPI_Finalize())
    }

    pub fn abort(&self) -> ! {
        let _ = call!(self, MPI_Abort(self.constants.world, 1));
        process::exit(1)
    }

    fn check(&self, code: c_int) -> Result<()> {
        if code == 0 {
            return Ok(());
        }
        let mut message = [0; TEXT];
        // SAFETY: the buffer is longer than `MPI_MAX_ERROR_STRING`.
        unsafe { (self.functions.MPI_Error_string)(code, message.as_mut_ptr(), &mut 0) };
        bail!("{}", text(&message))
    }

    /// A handle that the library has stored, as it must be passed back.
    fn received(&self, handle: Handle) -> Handle {
        if self.constants.is_open_mpi { handle } else { handle as c_int as Handle }
    }

    /// The library that this rank's file calls should reach.
    pub fn library(&self) -> Library {
        match self.constants.is_open_mpi {
            _ if mpio_core::launch::is_launched() || abi::has_overlay() => Library::Mpio,
            true => Library::Ompio,
            false => Library::Romio,
        }
    }

    pub fn barrier(&self) -> Result<()> {
        call!(self, MPI_Barrier(self.constants.world))
    }

    pub fn world(&self) -> Group {
        Group(self.constants.world)
    }

    pub fn alone(&self) -> Group {
        Group(self.constants.alone)
    }

    fn reduce(&self, group: Group, value: u64, operation: Handle) -> Result<u64> {
        let (uint64, mut result) = (self.constants.uint64, 0);
        call!(self, MPI_Allreduce(&value, &mut result, 1, uint64, operation, group.0))?;
        Ok(result)
    }

    pub fn max(&self, value: u64) -> Result<u64> {
        self.max_in(self.world(), value)
    }

    pub fn sum(&self, value: u64) -> Result<u64> {
        self.reduce(self.world(), value, self.constants.sum)
    }

    /// Returns rank 0's bytes on every rank.
    pub fn broadcast(&self, mut bytes: Vec<u8>) -> Result<Vec<u8>> {
        let len = self.max(if self.rank == 0 { bytes.len() as u64 } else { 0 })?;
        bytes.resize(len as usize, 0);
        // A vector without an allocation has the address 1, which is Open MPI's `MPI_IN_PLACE`.
        bytes.reserve(1);
        let (Constants { byte, world, .. }, count) = (&self.constants, len.try_into()?);
        call!(self, MPI_Bcast(bytes.as_mut_ptr(), count, *byte, 0, *world))?;
        Ok(bytes)
    }

    /// A datatype that is not committed yet.
    pub fn datatype(&self, selection: &Selection) -> Result<Datatype<'_>> {
        let (double, mut handle, mut first) = (self.constants.double, 0, 0);
        let (int, bytes) = (|n: u64| c_int::try_from(n), |words: u64| (words * WORD) as isize);
        let ints = |axes: [u64; 3]| axes.into_iter().map(int).collect::<Result<Vec<_>, _>>();
        match *selection {
            Selection::Strided { start, count, block, stride } => {
                let (count, block, stride) = (int(count)?, int(block)?, bytes(stride));
                first = start;
                call!(self, MPI_Type_create_hvector(count, block, stride, double, &mut handle))?;
            }
            Selection::Subarray { whole, part, start } => {
                let axes = [ints(whole)?, ints(part)?, ints(start)?];
                let [whole, part, start] = axes.each_ref().map(|axes| axes.as_ptr());
                let order = self.constants.order_c;
                call!(
                    self,
                    MPI_Type_create_subarray(3, whole, part, start, order, double, &mut handle)
                )?;
            }
            Selection::Listed(ref runs) => {
                let lengths = runs.iter().map(|run| int(run.end - run.start));
                let lengths = lengths.collect::<Result<Vec<_>, _>>()?;
                let starts: Vec<_> = runs.iter().map(|run| bytes(run.start)).collect();
                let (count, lengths, starts) =
                    (int(runs.len() as u64)?, lengths.as_ptr(), starts.as_ptr());
                call!(self, MPI_Type_create_hindexed(count, lengths, starts, double, &mut handle))?;
            }
        }
        Ok(Datatype { mpi: self, handle: self.received(handle), first, extent: selection.extent() })
    }

    pub fn info(&self, hints: &Settings) -> Result<Info<'_>> {
        let mut handle = 0;
        call!(self, MPI_Info_create(&mut handle))?;
        let info = Info { mpi: self, handle: self.received(handle) };
        let fits = |name: &str| !self.constants.is_open_mpi || name.len() < OPEN_MPI_MAX_INFO_KEY;
        for (name, value) in hints.iter().filter(|(name, _)| fits(name)) {
            let (name, value) = (CString::new(&**name)?, CString::new(&**value)?);
            call!(self, MPI_Info_set(info.handle, name.as_ptr(), value.as_ptr()))?;
        }
        Ok(info)
    }

    /// A file for writing is created.
    pub fn open(&self, group: Group, path: &Path, rights: Rights, info: &Info) -> Result<File<'_>> {
        let mode = match rights {
            Rights::ReadOnly => MODE_RDONLY,
            Rights::WriteOnly => MODE_CREATE | MODE_WRONLY,
            Rights::ReadWrite => MODE_CREATE | MODE_RDWR,
        };
        let (name, mut handle) = (CString::new(path.as_os_str().as_bytes())?, 0);
        call!(self, MPI_File_open(group.0, name.as_ptr(), mode, info.handle, &mut handle))?;
        Ok(File { mpi: self, handle })
    }
}

pub struct Datatype<'a> {
    mpi: &'a Mpi,
    handle: Handle,
    /// The word of the selection at which the type starts.
    first: u64,
    /// The selection ends before this word.
    extent: u64,
}

impl Datatype<'_> {
    pub fn commit(&mut self) -> Result<()> {
        call!(self.mpi, MPI_Type_commit(&mut self.handle))
    }
}

impl Drop for Datatype<'_> {
    fn drop(&mut self) {
        let _ = call!(self.mpi, MPI_Type_free(&mut self.handle));
    }
}

pub struct Info<'a> {
    mpi: &'a Mpi,
    handle: Handle,
}

impl Drop for Info<'_> {
    fn drop(&mut self) {
        let _ = call!(self.mpi, MPI_Info_free(&mut self.handle));
    }
}

/// Dropping a file leaves it open, since closing is collective and an error may not be.
pub struct File<'a> {
    mpi: &'a Mpi,
    handle: Handle,
}

impl File<'_> {
    /// Views the selected doubles, or all.
    pub fn set_view(&self, selected: Option<&Datatype>, datarep: &CStr, info: &Info) -> Result<()> {
        let (double, datarep) = (self.mpi.constants.double, datarep.as_ptr());
        let (first, filetype) = selected.map_or((0, double), |it| (it.first, it.handle));
        let start = (first * WORD) as i64;
        call!(
            self.mpi,
            MPI_File_set_view(self.handle, start, double, filetype, datarep, info.handle)
        )
    }

    /// The hints in effect.
    pub fn hints(&self) -> Result<Settings> {
        let (mpi, mut handle, mut count) = (self.mpi, 0, 0);
        call!(mpi, MPI_File_get_info(self.handle, &mut handle))?;
        let info = Info { mpi, handle: mpi.received(handle) };
        call!(mpi, MPI_Info_get_nkeys(info.handle, &mut count))?;
        let (mut name, mut value) = ([0; TEXT], [0; TEXT]);
        let pairs = (0..count).map(|index| {
            call!(mpi, MPI_Info_get_nthkey(info.handle, index, name.as_mut_ptr()))?;
            call!(mpi, MPI_Info_get(info.handle, name.as_ptr(), 1024, value.as_mut_ptr(), &mut 0))?;
            Ok((text(&name), text(&value)))
        });
        pairs.collect()
    }

    /// Moves the selected words of the memory, or all, in one call. Returns the time that was
    /// spent away from the library.
    pub fn transfer(
        &self,
        (direction, calls): (Direction, Calls),
        memory: &mut [f64],
        selected: Option<&Datatype>,
    ) -> Result<Duration> {
        let (mpi, all) = (self.mpi, &self.mpi.functions);
        let [read, write] = match calls {
            Calls::Collective => [all.MPI_File_read_all, all.MPI_File_write_all],
            Calls::Independent => [all.MPI_File_read, all.MPI_File_write],
            Calls::Shared => [all.MPI_File_read_shared, all.MPI_File_write_shared],
            Calls::Ordered => [all.MPI_File_read_ordered, all.MPI_File_write_ordered],
            Calls::Background(_) => [all.MPI_File_iread_all, all.MPI_File_iwrite_all],
        };
        let function = if direction == Direction::Write { write } else { read };
        ensure!(selected.is_none_or(|it| it.extent <= memory.len() as u64), "too little memory");
        let (count, datatype) = match selected {
            Some(selected) => (1, selected.handle),
            None => (memory.len().try_into()?, mpi.constants.double),
        };
        let mut outcome = Status::default();
        // SAFETY: the selection lies within the memory, which stays borrowed until the wait below.
        let code = unsafe {
            function(self.handle, memory.as_mut_ptr(), count, datatype, outcome.as_mut_ptr())
        };
        mpi.check(code)?;
        let Calls::Background(away) = calls else {
            return Ok(Duration::ZERO);
        };
        let (left, mut status) = (Instant::now(), Status::default());
        thread::sleep(away);
        let away = left.elapsed();
        call!(mpi, MPI_Wait(outcome.as_mut_ptr(), status.as_mut_ptr()))?;
        Ok(away)
    }

    pub fn sync(&self) -> Result<()> {
        call!(self.mpi, MPI_File_sync(self.handle))
    }

    pub fn close(mut self) -> Result<()> {
        call!(self.mpi, MPI_File_close(&mut self.handle))
    }
}
