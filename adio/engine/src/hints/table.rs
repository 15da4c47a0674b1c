//! The one table of hints. Parsing, `MPI_File_get_info`, MPI_T, `mpio hints` and the manual all
//! come from it.

use bincode::{Decode, Encode};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// `enable`, `disable` or `automatic`.
    Switch,
    /// `true` or `false`.
    Flag,
    /// A size such as `4194304`, `4m` or `4MiB`.
    Bytes {
        least: u64,
        most: u64,
    },
    Count {
        least: u64,
        most: u64,
    },
    /// Permission bits in octal.
    Permissions,
    Choice(&'static [&'static str]),
    /// `host:count` entries separated by commas; either part may be `*`.
    HostList,
    Text,
}

/// When a hint can be given, and whether ranks may differ in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Read at open only; the same on all ranks.
    Open,
    /// Read at open, set_view and set_info; the same on all ranks.
    File,
    /// Read at open, set_view and set_info; ranks may differ.
    Rank,
    /// Reported by get_info, never set.
    Report,
}

#[derive(Clone, Copy, Debug)]
pub struct Hint {
    pub name: &'static str,
    pub kind: Kind,
    /// `None` where the engine or the driver chooses for each file.
    pub default: Option<&'static str>,
    pub scope: Scope,
    pub help: &'static str,
}

const BUFFER: Kind = Kind::Bytes { least: 1, most: 1 << 30 };
const POSITIVE: Kind = Kind::Count { least: 1, most: i32::MAX as u64 };
const DRIVERS: &[&str] =
    &["automatic", "posix", "ufs", "nfs", "uring", "tokio-uring", "stripe", "lustre"];

macro_rules! hints {
    ($($key:ident $name:literal $scope:ident, $kind:expr, $default:expr, $help:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Encode, Decode)]
        pub enum Key {
            $(#[doc = $help] $key,)*
        }

        impl Key {
            pub const ALL: &[Key] = &[$(Key::$key,)*];
        }

        const TABLE: &[Hint] = &[
            $(Hint { name: $name, kind: $kind, default: $default, scope: Scope::$scope, help: $help },)*
        ];
    };
}

hints! {
    CbBufferSize "cb_buffer_size" File, BUFFER, Some("2097152"),
        "Size of one window of collective I/O: the most that an aggregator moves at a time. Across nodes the default is half as much, and on a shared file system at least its block size.";
    CbNodes "cb_nodes" Open, POSITIVE, None,
        "The most aggregators to use. By default, a few on each node.";
    CbConfigList "cb_config_list" Open, Kind::HostList, None,
        "The most aggregators on each host, as in `*:2` or `io1:4,*:0`.";
    CbRead "romio_cb_read" File, Kind::Switch, Some("automatic"),
        "Whether collective reads go through aggregators.";
    CbWrite "romio_cb_write" File, Kind::Switch, Some("automatic"),
        "Whether collective writes go through aggregators.";
    CollectiveBuffering "collective_buffering" File, Kind::Flag, Some("true"),
        "`false` turns aggregation off where the two hints above are automatic.";
    NoIndependent "romio_no_indep_rw" File, Kind::Flag, Some("false"),
        "`true` turns aggregation on where the two switches are automatic.";
    MinDomainSize "romio_min_fdomain_size" File, Kind::Bytes { least: 0, most: 1 << 62 }, Some("0"),
        "The smallest even or aligned file domain; small accesses then use fewer aggregators.";
    Domains "mpio_file_domains" File, Kind::Choice(&["automatic", "even", "aligned", "cyclic"]), Some("automatic"),
        "How aggregators divide the file: equal parts, parts that end on stripes, or stripes dealt in turn.";
    DsRead "romio_ds_read" Rank, Kind::Switch, Some("automatic"),
        "Whether reads with holes fetch the holes too, to make fewer calls.";
    DsWrite "romio_ds_write" File, Kind::Switch, Some("automatic"),
        "Whether writes with holes go through a mapping, or read, modify and write under a lock. `disable` at open rules out the latter for good.";
    Locks "mpio_locks" Open, Kind::Switch, Some("automatic"),
        "Whether byte-range locks hold between all clients of the file system. By default the mount's options say, or else the nodes try it.";
    ReadBufferSize "ind_rd_buffer_size" Rank, BUFFER, Some("262144"),
        "Size of the buffer for sieving and converting in independent reads; on a shared file system the default is 4 MiB. If given, it bounds mappings too.";
    WriteBufferSize "ind_wr_buffer_size" Rank, BUFFER, Some("1048576"),
        "Size of the buffer for sieving and converting in independent writes. If given, it bounds mappings too.";
    Mapping "mpio_mapping" Rank, Kind::Switch, Some("automatic"),
        "Whether sieving on a local file system may map the file. If not, reads use a buffer and writes go block by block.";
    Writeback "mpio_writeback" Rank, Kind::Switch, Some("automatic"),
        "Whether writes start on their way to the disk at once, which shortens a later sync. By default those of 64 MiB on one node do, and after a program's first sync those of 8 MiB.";
    RanksPerNode "mpio_ranks_per_node" Open, POSITIVE, None,
        "Treats each run of this many ranks on a machine as a separate node.";
    Driver "mpio_driver" Open, Kind::Choice(DRIVERS), Some("automatic"),
        "The driver, unless the file name has a prefix.";
    FilePerm "file_perm" Open, Kind::Permissions, Some("0666"),
        "Permissions of a new file, before the umask.";
    StripingUnit "striping_unit" Open, Kind::Bytes { least: 0, most: 1 << 32 }, None,
        "Stripe size of a new striped file. On any file, domains end on its multiples.";
    StripingFactor "striping_factor" Open, Kind::Count { least: 0, most: 2000 }, None,
        "Number of targets of a new striped file.";
    StartIodevice "start_iodevice" Open, Kind::Count { least: 0, most: 65534 }, None,
        "The target that holds the first stripe of a new file.";
    CoRatio "romio_lustre_co_ratio" Open, POSITIVE, Some("1"),
        "The most aggregators for each target of a striped file, unless `cb_nodes` is given.";
    StripeTargets "mpio_stripe_targets" Open, Kind::Text, None,
        "Folders for the objects of a new `stripe:` file, separated by commas. By default its own folder.";
    StripeBackend "mpio_stripe_backend" Open, Kind::Choice(&["automatic", "posix", "uring"]), Some("automatic"),
        "The driver for the objects of a `stripe:` file.";
    UringDepth "mpio_uring_depth" Open, Kind::Count { least: 1, most: 4096 }, Some("32"),
        "The most requests that a rank keeps in flight through io_uring.";
    DirectRead "direct_read" Open, Kind::Flag, Some("false"),
        "Reads bypass the page cache.";
    DirectWrite "direct_write" Open, Kind::Flag, Some("false"),
        "Writes bypass the page cache.";
    VisibilityImmediate "romio_visibility_immediate" Report, Kind::Flag, Some("true"),
        "Whether other ranks see a write as soon as it returns.";
    MemoryKinds "mpi_memory_alloc_kinds" Report, Kind::Text, Some("mpi,system"),
        "The kinds of memory that a buffer may be in; a GPU's is not among them.";
}

impl Key {
    pub fn hint(self) -> &'static Hint {
        &TABLE[self as usize]
    }

    pub fn name(self) -> &'static str {
        self.hint().name
    }

    /// Finds a hint by name, ignoring letter case and blanks around it.
    pub fn find(name: &str) -> Option<Key> {
        let name = name.trim();
        Key::ALL.iter().copied().find(|key| key.name().eq_ignore_ascii_case(name))
    }
}
