//! What to do about each kind of finding, in the terms of the library that the program uses.

use mpio_record::{Format, Library};

use super::symptom::Kind;
use crate::recording::summary::FileSummary;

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

    fn collective_mode(self) -> &'static str {
        match self {
            Dialect::Mpi => {
                "describe each rank's part with MPI_File_set_view, and move it in one \
                 MPI_File_write_all or MPI_File_read_all"
            }
            Dialect::Hdf5 => {
                "pass H5Dwrite and H5Dread a transfer list with \
                 H5Pset_dxpl_mpio(list, H5FD_MPIO_COLLECTIVE)"
            }
            Dialect::H5py => "access the dataset inside `with dataset.collective:`, on all ranks",
            Dialect::Netcdf => "call nc_var_par_access(ncid, varid, NC_COLLECTIVE)",
            Dialect::NetcdfPython => "call `variable.set_collective(True)`",
            Dialect::Pnetcdf => {
                "leave independent data mode, and use ncmpi_put_vara_all or ncmpi_get_vara_all"
            }
        }
    }

    fn larger_calls(self) -> &'static str {
        match self {
            Dialect::Mpi => "gather the records in memory, or cover many with one datatype",
            Dialect::Hdf5 => {
                "select more with each hyperslab, use larger chunks, and gather metadata with \
                 H5Pset_coll_metadata_write and H5Pset_all_coll_metadata_ops"
            }
            Dialect::H5py => {
                "move larger slices, along the last axis or inside `with dataset.collective:`, \
                 and use larger chunks"
            }
            Dialect::Netcdf => {
                "cover more with each nc_put_vara or nc_get_vara, in collective mode"
            }
            Dialect::NetcdfPython => "move larger slices, after `variable.set_collective(True)`",
            Dialect::Pnetcdf => "post them with ncmpi_iput or ncmpi_iget, then ncmpi_wait_all once",
        }
    }

    fn alignment(self, unit: u64) -> String {
        match self {
            Dialect::Hdf5 => format!("call H5Pset_alignment(fapl, {}, {unit})", unit / 2),
            Dialect::H5py => format!(
                "open the file with `alignment_threshold={}, alignment_interval={unit}`",
                unit / 2
            ),
            Dialect::Pnetcdf => format!("pass the hint nc_var_align_size={unit}"),
            Dialect::Netcdf | Dialect::NetcdfPython => "choose the chunk sizes to match".into(),
            Dialect::Mpi => "pad the header and the records".into(),
        }
    }

    pub fn advice(self, kind: Kind, unit: u64) -> String {
        let by_dialect = |texts: [&'static str; 6]| texts[self as usize];
        match kind {
            Kind::Interleaved => format!("Use collective I/O: {}.", self.collective_mode()),
            Kind::SmallCalls => format!("Move more in each call: {}.", self.larger_calls()),
            Kind::Unaligned => format!(
                "Start each rank's block on a multiple of {unit} bytes: {}. Or set \
                 romio_cb_write=enable and {}.",
                self.alignment(unit),
                self.collective_mode()
            ),
            Kind::Imbalance => format!(
                "Let every rank move an equal share, instead of gathering the data on a few: {}.",
                self.collective_mode()
            ),
            Kind::RepeatedReads => format!(
                "Read the bytes on one rank and pass them on with MPI_Bcast. Or {}.",
                self.collective_mode()
            ),
            Kind::ManyOpens => format!(
                "Call {} once, keep the file open, and put many steps or variables into it.",
                by_dialect([
                    "MPI_File_open",
                    "H5Fopen",
                    "h5py.File",
                    "nc_open_par",
                    "Dataset",
                    "ncmpi_open"
                ])
            ),
            Kind::ManyViews => by_dialect([
                "Set one view that covers all records or variables, and move through it by offset.",
                "HDF5 sets a view for each collective transfer. Select more in each, or use \
                 H5Dwrite_multi and H5Dread_multi.",
                "HDF5 sets a view for each collective slice. Move fewer and larger slices.",
                "Each collective call sets a view. Cover more records with each.",
                "Each collective slice sets a view. Move fewer and larger slices.",
                "Each call sets a view. Post them with ncmpi_iput or ncmpi_iget, then \
                 ncmpi_wait_all once.",
            ])
            .into(),
            Kind::ManySyncs => format!(
                "Call {} only where the data must survive a crash, such as after a checkpoint.",
                by_dialect([
                    "MPI_File_sync",
                    "H5Fflush",
                    "`flush()`",
                    "nc_sync",
                    "`sync()`",
                    "ncmpi_sync"
                ])
            ),
            Kind::HarmfulHint => {
                "Remove the hint from the program, MPIO_HINTS or ROMIO_HINTS.".into()
            }
            Kind::IgnoredHint => {
                "Correct or remove them; `mpio hints` lists what mpio takes.".into()
            }
        }
    }
}
