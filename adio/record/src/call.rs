//! What a recording says of a process and of each of its calls. None of it is the program's data.

use bincode::{Decode, Encode};

use crate::{Name, Routine, Shape, Since2, View, frame::Version};

#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub struct Process {
    /// The same in all processes of a job.
    pub job: u64,
    /// The rank in the whole job.
    pub rank: u32,
    pub host: String,
    /// The name of the executable, or of the script that it interprets.
    pub program: String,
    /// When it first opened a file, in nanoseconds since 1970.
    pub start: u64,
    /// The I/O libraries that it had loaded by then.
    pub libraries: Vec<Library>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub enum Library {
    Hdf5,
    H5py,
    Netcdf,
    NetcdfPython,
    Pnetcdf,
}

/// What the first bytes of a file show it to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub enum Format {
    Other,
    /// A netCDF-4 file is one too.
    Hdf5,
    ClassicNetcdf,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    /// Tells this process's opens apart. It is 0 for a call that has no open file.
    pub handle: u32,
    /// Nanoseconds since 1970, the one clock that nodes have in common.
    pub start: u64,
    /// Until the work was done, which for a nonblocking call is later than its return.
    pub nanoseconds: u64,
    pub has_failed: bool,
    pub action: Action,
    pub work: Work,
}

/// What the engine has done for a file since its last call ended. Version 1 has none of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Encode, Decode)]
pub struct Work {
    /// Reads, writes and mappings, and the bytes that they moved.
    pub requests: u64,
    pub bytes: u64,
    /// Nanoseconds of planning, copying and converting, and with some request in flight.
    pub exchange: u64,
    pub storage: u64,
}

impl Call {
    /// One that succeeds at once.
    pub fn new(handle: u32, start: u64, action: Action) -> Self {
        Self { handle, start, nanoseconds: 0, has_failed: false, action, work: Work::default() }
    }

    pub fn end(&self) -> u64 {
        self.start.saturating_add(self.nanoseconds)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
#[bincode(decode_context = "Version")]
pub enum Action {
    Open(Box<Open>),
    /// Only the first rank of the group looks at the format.
    Close(Option<Format>),
    Access(Access),
    SetView(Box<(View, Hints)>),
    SetInfo(Box<Hints>),
    /// Where the individual file pointer came to stand, in etypes.
    Seek(u64),
    SeekShared(i64, Whence),
    SetSize(u64),
    Preallocate(u64),
    SetAtomicity(bool),
    Sync,
    GetSize,
    Delete(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub enum Whence {
    Start,
    Current,
    End,
}

impl Action {
    pub fn name(&self) -> Name {
        Name::Other(match self {
            Action::Access(access) => return Name::Access(access.routine),
            Action::Open(_) => "open",
            Action::Close(_) => "close",
            Action::SetView(_) => "set_view",
            Action::SetInfo(_) => "set_info",
            Action::Seek(_) => "seek",
            Action::SeekShared(..) => "seek_shared",
            Action::SetSize(_) => "set_size",
            Action::Preallocate(_) => "preallocate",
            Action::SetAtomicity(_) => "set_atomicity",
            Action::Sync => "sync",
            Action::GetSize => "get_size",
            Action::Delete(_) => "delete",
        })
    }

    pub fn is_collective(&self) -> bool {
        match self {
            Action::Access(access) => access.routine.is_collective,
            Action::Seek(_) | Action::GetSize | Action::Delete(_) => false,
            _ => true,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
#[bincode(decode_context = "Version")]
pub struct Open {
    /// As the program gave it. Bytes that are not UTF-8 are replaced.
    pub name: String,
    /// The absolute name, which tells files of one name in different folders apart.
    pub path: String,
    pub rights: Rights,
    pub creates: bool,
    pub group: Group,
    /// Those of the call, of MPI_T and of the environment.
    pub hints: Hints,
    /// The bytes that the file held, if its storage said.
    pub size: Option<u64>,
    pub driver: String,
    pub nodes: u32,
    pub aggregators: u32,
    /// The stripe or block of the storage, which two writers should not share.
    pub unit: u64,
    pub storage: Since2<Storage>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Encode, Decode)]
pub struct Storage {
    /// How many targets the file is striped over, or 0.
    pub targets: u64,
    /// The bytes that the storage moves in the time that one more request takes.
    pub request_cost: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub enum Rights {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}

/// The ranks that have opened a file together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub struct Group {
    /// Names this open in the whole job: the job's rank of its first member, and that one's handle.
    pub open: (u32, u32),
    pub rank: u32,
    pub size: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Encode, Decode)]
pub struct Hints {
    /// Names and values.
    pub taken: Vec<(String, String)>,
    /// Why each of the others was not taken.
    pub ignored: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub struct Access {
    pub routine: Routine,
    /// Where it started, in etypes of the view. An ordered or a failed call may not know.
    pub offset: Option<u64>,
    /// The bytes of the file that it asked for.
    pub bytes: u64,
    /// How many of those lay beyond the end of the file.
    pub missing: u64,
    /// Where they lie in memory, unless that is one block.
    pub memory: Option<Box<Shape>>,
    /// The engine's last method, and its requests to the file system since the last access ended.
    pub method: Option<Method>,
    pub system_calls: u64,
    /// Why a collective call did or did not aggregate, if that differs from the time before.
    pub decision: Option<String>,
}

impl Access {
    /// One from contiguous memory, of which nothing more is known yet.
    pub fn new(routine: Routine, offset: Option<u64>, bytes: u64) -> Self {
        let (memory, method, decision) = (None, None, None);
        Self { routine, offset, bytes, missing: 0, memory, method, system_calls: 0, decision }
    }
}

/// How the engine moved the bytes of an access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Encode, Decode)]
pub enum Method {
    TwoPhase,
    Records,
    List,
    Sieve,
    Mapping,
    WriteBehind,
}

impl Method {
    pub const ALL: [Method; 6] = [
        Method::TwoPhase,
        Method::Records,
        Method::List,
        Method::Sieve,
        Method::Mapping,
        Method::WriteBehind,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Method::TwoPhase => "two-phase I/O",
            Method::Records => "combining records",
            Method::List => "a request for each block",
            Method::Sieve => "data sieving through a buffer",
            Method::Mapping => "data sieving through a mapping",
            Method::WriteBehind => "write-behind",
        }
    }
}
