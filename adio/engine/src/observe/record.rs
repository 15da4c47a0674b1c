//! This rank's file in the folder that `MPIO_RECORD` names.

use std::{
    env,
    fs::{self, File},
    io::{self, Read, Write},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    sync::Arc,
};

use mpio_base::Identity;
use mpio_record::{Format, Frame, Library, Process};

use super::{
    event::{self, Event, Kind},
    stream::{self, FULL, Sink, Stream},
};

const WHAT: &str = "recording";

/// Parts of the paths by which libraries show among a process's mappings.
const LIBRARIES: [(&str, Library); 5] = [
    ("/libhdf5", Library::Hdf5),
    ("/h5py/", Library::H5py),
    ("/libnetcdf", Library::Netcdf),
    ("/netCDF4/", Library::NetcdfPython),
    ("/libpnetcdf", Library::Pnetcdf),
];

/// How the names of programs start whose first file is a script.
const INTERPRETERS: [&[u8]; 4] = [b"python", b"pypy", b"julia", b"perl"];

struct Recording {
    file: File,
    len: u64,
    frame: Frame,
}

pub(super) fn stream(folder: &Path, identity: Identity) -> Option<Arc<Stream>> {
    Stream::to(WHAT, folder, || {
        fs::create_dir_all(folder)?;
        let process = this_process(identity);
        let header = mpio_record::header(&process);
        stream::check_size_limit(header.len() as u64)?;
        let mut file =
            File::create(folder.join(mpio_record::file_name(process.job, process.rank)))?;
        file.write_all(&header)?;
        Ok(Box::new(Recording { file, len: header.len() as u64, frame: Frame::default() }))
    })
}

/// The recording for a call that has no open file to say where it goes.
pub(super) fn current() -> Option<Arc<Stream>> {
    Stream::latest(WHAT)
}

impl Sink for Recording {
    fn add(&mut self, event: &Event) -> usize {
        if let Kind::Call(call) = event.kind {
            self.frame.push(call);
        }
        self.frame.len()
    }

    fn flush(&mut self) -> io::Result<()> {
        if !self.frame.is_empty() {
            self.len += self.frame.len() as u64;
            stream::check_size_limit(self.len)?;
            self.file.write_all(self.frame.sealed())?;
            self.frame.clear(2 * FULL);
        }
        Ok(())
    }
}

fn this_process(identity: Identity) -> Process {
    let mappings = fs::read("/proc/self/maps").unwrap_or_default();
    let mappings = String::from_utf8_lossy(&mappings);
    let loaded = LIBRARIES.iter().filter(|(part, _)| mappings.contains(part));
    let program = env::current_exe().unwrap_or_default();
    let is_named = |name| program.file_name().is_some_and(|it| it.as_bytes().starts_with(name));
    let script = env::args_os().skip(1).map(PathBuf::from).find(|it| it.is_file());
    let program =
        script.filter(|_| INTERPRETERS.into_iter().any(is_named)).unwrap_or(program.clone());
    Process {
        job: identity.job,
        rank: identity.rank as u32,
        host: rustix::system::uname().nodename().to_string_lossy().into(),
        program: program.file_name().unwrap_or_default().to_string_lossy().into(),
        start: event::now(),
        libraries: loaded.map(|&(_, library)| library).collect(),
    }
}

/// What the first bytes of a file show, if it is a plain one.
pub(super) fn format_of(path: &Path) -> Option<Format> {
    path.is_file().then_some(())?;
    let mut start = [0; 4];
    File::open(path).ok()?.read_exact(&mut start).ok()?;
    Some(match &start {
        b"\x89HDF" => Format::Hdf5,
        [b'C', b'D', b'F', 1 | 2 | 5] => Format::ClassicNetcdf,
        _ => Format::Other,
    })
}
