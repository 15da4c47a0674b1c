//! A compact MPI for the processes of one machine.
