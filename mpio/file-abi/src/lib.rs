//! The MPI_File entry points, generic over the MPI beneath.
