//! The standalone C library, with the binary interface of MPICH.
