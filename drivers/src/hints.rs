//! The hints that only drivers read. They join the engine's in its table.

use mpio_engine::hints::Kind;

use crate::choice::NAMES;

mpio_engine::driver_hints! {
    DRIVER "mpio_driver" Kind::Choice(NAMES), Some("automatic"),
        "The driver, unless the file name has a prefix.";
    FILE_PERM "file_perm" Kind::Permissions, Some("0666"),
        "Permissions of a new file, before the umask.";
    STRIPING_FACTOR "striping_factor" Kind::CountOrAll { most: 2000 }, None,
        "Number of stripes of a new striped file; -1 for one on each target.";
    OVERSTRIPING_RATIO "overstriping_ratio" Kind::Count { least: 1, most: 2000 }, Some("1"),
        "How many stripes of a new Lustre file lie on each of its targets.";
    LOCKS_AHEAD "romio_lustre_cb_lock_ahead_num_extents" Kind::Count { least: 1, most: i32::MAX as u64 }, Some("500"),
        "How many locks a rank asks for at a time with lock-ahead; more than 1023 count as that.";
    LOCK_AHEAD_FLAGS "romio_lustre_cb_lock_ahead_flags" Kind::Count { least: 0, most: 1 }, Some("0"),
        "With 0 a rank waits for the first of those locks, which takes back any lock that is in the way. With 1 it waits for none.";
    START_IODEVICE "start_iodevice" Kind::CountOrAll { most: 65534 }, None,
        "The target that holds the first stripe of a new file; -1 for any.";
    STRIPE_TARGETS "mpio_stripe_targets" Kind::Text, None,
        "Folders for the objects of a new `stripe:` file, separated by commas. By default its own folder.";
    STRIPE_BACKEND "mpio_stripe_backend" Kind::Choice(&["automatic", "posix", "uring"]), Some("automatic"),
        "The driver for the objects of a `stripe:` file.";
    URING_DEPTH "mpio_uring_depth" Kind::Count { least: 1, most: 4096 }, Some("32"),
        "The most requests that a rank keeps in flight through io_uring.";
    DIRECT_READ "direct_read" Kind::Flag, Some("false"),
        "Reads bypass the page cache.";
    DIRECT_WRITE "direct_write" Kind::Flag, Some("false"),
        "Writes bypass the page cache, except on FUSE.";
}
