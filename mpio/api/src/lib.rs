//! Parallel file I/O with the semantics of MPI-IO, blocking and async.
