//! The one table of hints. Parsing, `MPI_File_get_info`, MPI_T, `mpio hints` and the manual all
//! come from it. The engine's rows are here, and drivers add theirs with [`driver_hints!`].

use std::{fmt, ptr, sync::LazyLock};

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
    /// A number from 0, or -1 for all or any.
    CountOrAll {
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

/// A hint's row in the table.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Encode, Decode)]
pub struct Key(u8);

/// The linker gathers the rows of all drivers here, so they are known before any file is opened.
#[doc(hidden)]
#[linkme::distributed_slice]
pub static DRIVER_HINTS: [Hint];

/// Declares a static [`Hint`] for each hint that a driver reads at open, and adds it to the table.
/// The crate that does so needs `linkme`.
#[macro_export]
macro_rules! driver_hints {
    ($($item:ident $name:literal $kind:expr, $default:expr, $help:literal;)*) => {$(
        #[doc = $help]
        #[linkme::distributed_slice($crate::hints::DRIVER_HINTS)]
        pub static $item: $crate::hints::Hint = $crate::hints::Hint {
            name: $name,
            kind: $kind,
            default: $default,
            scope: $crate::hints::Scope::Open,
            help: $help,
        };
    )*};
}

macro_rules! hints {
    ($($key:ident $name:literal $scope:ident, $kind:expr, $default:expr, $help:literal;)*) => {
        enum Row {
            $($key,)*
        }

        #[allow(non_upper_case_globals)]
        impl Key {
            $(#[doc = $help] pub const $key: Key = Key(Row::$key as u8);)*
        }

        static ENGINE_HINTS: &[Hint] = &[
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
        "`true` turns aggregation on where the two switches are automatic. At open, it also lets ranks that do not aggregate put off opening the file.";
    MinDomainSize "romio_min_fdomain_size" File, Kind::Bytes { least: 0, most: 1 << 62 }, Some("0"),
        "The smallest even or aligned file domain; small accesses then use fewer aggregators.";
    Domains "mpio_file_domains" File, Kind::Choice(&["automatic", "even", "aligned", "cyclic"]), Some("automatic"),
        "How aggregators divide the file: equal parts, parts that end on stripes, or stripes dealt in turn.";
    DsRead "romio_ds_read" Rank, Kind::Switch, Some("automatic"),
        "Whether reads with holes fetch the holes too, to make fewer calls.";
    DsWrite "romio_ds_write" File, Kind::Switch, Some("automatic"),
        "Whether writes with holes go through a mapping, or read, modify and write under a lock. `disable` at open rules out the latter for good.";
    Locks "mpio_locks" Open, Kind::Switch, Some("automatic"),
        "Whether byte-range locks hold between all clients of the file system; `enable` also says that all nodes have the same one. By default the mount's options say, or else the nodes try it.";
    ReadBufferSize "ind_rd_buffer_size" Rank, BUFFER, Some("262144"),
        "Size of the buffer for sieving and converting in independent reads; on a shared file system the default is 4 MiB. If given, it bounds mappings too.";
    WriteBufferSize "ind_wr_buffer_size" Rank, BUFFER, Some("1048576"),
        "Size of the buffer for sieving and converting in independent writes. If given, it bounds mappings too.";
    Mapping "mpio_mapping" Rank, Kind::Switch, Some("automatic"),
        "Whether sieving on a local file system may map the file. If not, reads use a buffer and writes go block by block.";
    Writeback "mpio_writeback" Rank, Kind::Switch, Some("automatic"),
        "Whether writes start on their way to the disk at once, which shortens a later sync. By default those of 64 MiB on one node do, and after a program's first sync those of 8 MiB.";
    WriteBehind "mpio_write_behind" File, Kind::Bytes { least: 0, most: 1 << 40 }, Some("0"),
        "The most memory that a rank gives to writes that it holds back, over all its files. A killed job loses them.";
    ReadAhead "mpio_read_ahead" Open, Kind::Bytes { least: 0, most: 1 << 40 }, Some("0"),
        "The most memory that a rank gives to what it has read ahead, over all its files.";
    RanksPerNode "mpio_ranks_per_node" Open, POSITIVE, None,
        "Treats each run of this many ranks on a machine as a separate node.";
    StripingUnit "striping_unit" Open, Kind::Bytes { least: 0, most: 1 << 32 }, None,
        "Stripe size of a new striped file. On any file, domains end on its multiples.";
    CoRatio "romio_lustre_co_ratio" Open, POSITIVE, Some("1"),
        "The most aggregators for each target of a striped file, unless `cb_nodes` is given. Also called `cray_cb_nodes_multiplier`. If a hint asks for lock-ahead, the default lets every node write.";
    LockAheadWrite "romio_lustre_cb_lock_ahead_write" Open, Kind::Switch, Some("automatic"),
        "Whether ranks ask Lustre for the locks of a collective write beforehand. By default they do if several nodes write to one target.";
    LockAheadRead "romio_lustre_cb_lock_ahead_read" Open, Kind::Flag, Some("false"),
        "The same for collective reads.";
    LockMode "cray_cb_write_lock_mode" Open, Kind::Count { least: 0, most: 2 }, None,
        "2 turns lock-ahead for writes on, and 0 off, unless the hint for it says otherwise. 1, Cray's group lock, is not honoured.";
    HostIo "mpio_host_io" Open, Kind::Flag, Some("false"),
        "`true` leaves the file to the I/O of the site's MPI, under `mpio over`.";
    Strict "mpio_strict" File, Kind::Flag, Some("false"),
        "`true` refuses a call that breaks a rule of the standard which ROMIO and OMPIO let pass. Otherwise it gets one warning.";
    WaitWarning "mpio_wait_warning" Rank, Kind::Count { least: 0, most: i32::MAX as u64 }, Some("60"),
        "Seconds after which a rank that waits in a collective call says who is missing; 0 for never.";
    VisibilityImmediate "romio_visibility_immediate" Report, Kind::Flag, Some("true"),
        "Whether other ranks see a write as soon as it returns. They need not on NFS, or across nodes whose clients hold writes.";
    MemoryKinds "mpi_memory_alloc_kinds" Report, Kind::Text, Some("mpi,system"),
        "The kinds of memory that a buffer may be in. `cuda` and `rocm` are added when the program has loaded their library.";
}

/// What ROMIO's Lustre driver and Cray call some hints.
const ALIASES: [(&str, &str); 2] = [
    ("romio_lustre_start_iodevice", "start_iodevice"),
    ("cray_cb_nodes_multiplier", "romio_lustre_co_ratio"),
];

/// The engine's hints, and then the drivers' by name, since the linker keeps no order.
static TABLE: LazyLock<Vec<&Hint>> = LazyLock::new(|| {
    let mut table: Vec<_> = ENGINE_HINTS.iter().chain(DRIVER_HINTS).collect();
    table[ENGINE_HINTS.len()..].sort_by_key(|hint| hint.name);
    table
});

impl Hint {
    /// The key of a hint that [`driver_hints!`] declared.
    pub fn key(&'static self) -> Key {
        Key(TABLE.iter().rposition(|hint| ptr::eq(*hint, self)).expect("it is in the table") as u8)
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name())
    }
}

impl Key {
    pub fn all() -> &'static [Key] {
        static ALL: LazyLock<Vec<Key>> =
            LazyLock::new(|| (0..).take(TABLE.len()).map(Key).collect());
        &ALL
    }

    pub(super) fn index(self) -> usize {
        self.0.into()
    }

    pub fn hint(self) -> &'static Hint {
        TABLE[self.index()]
    }

    pub fn name(self) -> &'static str {
        self.hint().name
    }

    /// Finds a hint by name, ignoring letter case and blanks around it.
    pub fn find(name: &str) -> Option<Key> {
        let name = name.trim();
        let alias = ALIASES.iter().find(|(alias, _)| alias.eq_ignore_ascii_case(name));
        let name = alias.map_or(name, |(_, name)| name);
        TABLE.iter().position(|hint| hint.name.eq_ignore_ascii_case(name)).map(|it| Key(it as u8))
    }
}
