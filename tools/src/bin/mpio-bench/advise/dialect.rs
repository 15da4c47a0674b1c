//! What to do about each kind of finding, in the terms of the library that the program uses.

use mpio_engine::hints::Key;
use mpio_record::{Direction, Format, Library};

use super::symptom::Kind;
use crate::{hints, recording::summary::FileSummary, replay::Change, words::printable};

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Mpi,
    Hdf5,
    H5py,
    Netcdf,
    NetcdfPython,
    Pnetcdf,
}

impl Dialect {
    /// By the file's first bytes, or by its name if it was never closed, and by what was loaded.
    pub fn of(file: &FileSummary, loaded: &[Library]) -> Self {
        let ending = file.open.name.rsplit('.').next().unwrap_or_default().to_ascii_lowercase();
        let is_named_netcdf = ["nc", "nc4", "cdf"].contains(&&*ending);
        let has = |library| loaded.contains(&library);
        let netcdf = match (has(Library::NetcdfPython), has(Library::Netcdf)) {
            (true, _) => Some(Dialect::NetcdfPython),
            (_, true) => Some(Dialect::Netcdf),
            _ => None,
        };
        let format = file.format.unwrap_or(match &*ending {
            _ if is_named_netcdf => Format::ClassicNetcdf,
            "h5" | "hdf5" => Format::Hdf5,
            _ => Format::Other,
        });
        match format {
            Format::Other => Dialect::Mpi,
            Format::ClassicNetcdf => netcdf.unwrap_or(Dialect::Pnetcdf),
            Format::Hdf5 if has(Library::H5py) && !is_named_netcdf => Dialect::H5py,
            Format::Hdf5 if has(Library::H5py) => netcdf.unwrap_or(Dialect::H5py),
            Format::Hdf5 => netcdf.unwrap_or(Dialect::Hdf5),
        }
    }

    pub fn name(self) -> &'static str {
        ["MPI", "HDF5", "h5py", "netCDF", "netCDF4 for Python", "PnetCDF"][self as usize]
    }

    /// What becomes of independent accesses in this dialect's collective mode.
    pub fn collective(self, direction: Direction) -> Change {
        if self == Dialect::Mpi {
            Change::Collective(direction)
        } else {
            Change::CollectiveMode(direction)
        }
    }

    fn pick(self, texts: [&'static str; 6]) -> &'static str {
        texts[self as usize]
    }

    fn collective_mode(self, direction: Direction) -> &'static str {
        self.pick([
            "describe each rank's part with `MPI_File_set_view`, and move it in one \
             `MPI_File_write_all` or `MPI_File_read_all`",
            "pass `H5Dwrite` and `H5Dread` a transfer list with `H5Pset_dxpl_mpio(list, H5FD_MPIO_COLLECTIVE)`",
            [
                "call `dataset.read_direct(array, selection)` inside `with dataset.collective:`, \
                 on all ranks, since `dataset[...]` reads independently even there",
                "assign to the dataset inside `with dataset.collective:`, on all ranks",
            ][direction as usize],
            "call `nc_var_par_access(ncid, varid, NC_COLLECTIVE)`",
            "call `variable.set_collective(True)`",
            "leave independent data mode, and use `ncmpi_put_vara_all` or `ncmpi_get_vara_all`",
        ])
    }

    fn larger_calls(self) -> String {
        let how = self.pick([
            "gather the records in memory, or cover many with one view",
            "select more with each hyperslab, or use `H5Dwrite_multi` and `H5Dread_multi`",
            "move fewer and larger slices, and use larger chunks",
            "cover more records with each `nc_put_vara` or `nc_get_vara`",
            "move fewer and larger slices, such as many steps at once",
            "post them with `ncmpi_iput` or `ncmpi_iget`, then call `ncmpi_wait_all` once",
        ]);
        format!("Move more in each call: {how}.")
    }

    fn alignment(self, unit: u64) -> String {
        match self {
            Dialect::Hdf5 => format!("call `H5Pset_alignment(fapl, {}, {unit})`", unit / 2),
            Dialect::H5py => format!(
                "open the file with `alignment_threshold={}, alignment_interval={unit}`",
                unit / 2
            ),
            Dialect::Pnetcdf => format!("pass the hint `nc_var_align_size={unit}`"),
            Dialect::Netcdf | Dialect::NetcdfPython => "choose the chunk sizes to match".into(),
            Dialect::Mpi => "pad the header and the records".into(),
        }
    }

    /// How to make a change that a replay can try.
    pub fn cure(self, change: &Change, file: &FileSummary) -> String {
        match change {
            Change::Set(name, value) if is_set(file, name) => {
                format!("Change `{name}` to {value} where it is set, since the program's own hints come first.")
            }
            Change::Set(name, value) => {
                format!("Run with `MPIO_HINTS={name}={}`.", hints::shown(name, Some(value)).replace(' ', ""))
            }
            Change::Unset(name) => {
                format!("Remove `{}` from the program, `MPIO_HINTS` or `ROMIO_HINTS`.", printable(name))
            }
            Change::Collective(direction) | Change::CollectiveMode(direction) => {
                format!("Use collective I/O: {}.", self.collective_mode(*direction))
            }
            Change::Joined => self.larger_calls(),
            Change::NoFill => [self
                .pick([
                    "Write each byte once, and leave out any first pass that fills the file.",
                    "Turn fill values off with `H5Pset_fill_time(dcpl, H5D_FILL_TIME_NEVER)`.",
                    "Turn fill values off with `create_dataset(..., fill_time=\"never\")`.",
                    "Turn fill values off with `nc_set_fill(ncid, NC_NOFILL, &old)`.",
                    "Turn fill values off with `dataset.set_fill_off()`, before creating variables.",
                    "Turn fill values off with `ncmpi_set_fill(ncid, NC_NOFILL, &old)`.",
                ]), "What is never written then holds no fill value."].join(" "),
            Change::OpenOnce => self.one_open(),
            Change::SyncOnce => format!(
                "Call `{}` only where the data must survive a crash, such as after a checkpoint.",
                self.pick(["MPI_File_sync", "H5Fflush", "flush()", "nc_sync", "sync()", "ncmpi_sync"])
            ),
            Change::ResizeOnce => "Set the size once, since a write makes the file longer by itself.".into(),
        }
    }

    fn one_open(self) -> String {
        let call = self.pick([
            "MPI_File_open",
            "H5Fopen",
            "h5py.File",
            "nc_open_par",
            "Dataset",
            "ncmpi_open",
        ]);
        format!("Call `{call}` once, keep the file open, and put many steps or variables into it.")
    }

    /// What to do where no change promises a gain.
    pub fn advice(self, kind: Kind, unit: u64) -> String {
        match kind {
            Kind::Unaligned => {
                format!(
                    "Start each rank's block on a multiple of {unit} bytes: {}.",
                    self.alignment(unit)
                )
            }
            Kind::Imbalance => format!(
                "Let every rank move an equal share, instead of gathering the data on a few: {}.",
                self.collective_mode(Direction::Write)
            ),
            Kind::ManyRequests | Kind::ExcessBytes => {
                "Leave no holes: move all the fields or variables of a record in one call.".into()
            }
            Kind::LateRank => {
                "Even out the work between the file calls. The file system is not the cause.".into()
            }
            Kind::Overwritten => "Keep the values in memory until they are final.".into(),
            Kind::RepeatedReads => {
                "Read the bytes on one rank, and pass them on with `MPI_Bcast`.".into()
            }
            Kind::ManyOpens => self.one_open(),
            Kind::IgnoredHint => {
                "Correct or remove them; `mpio hints` lists what mpio takes.".into()
            }
            _ => self.larger_calls(),
        }
    }
}

/// HDF5 passes all hints in effect back with each view, so a default does not count.
fn is_set(file: &FileSummary, name: &str) -> bool {
    let default = Key::find(name).and_then(|key| key.hint().default);
    file.hints.iter().any(|(given, value)| given == name && default != Some(value))
}
