//! File drivers: POSIX, NFS, io_uring, striped folders and Lustre.
