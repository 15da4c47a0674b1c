//! A compact MPI for the processes of one machine.
#![allow(dead_code)]

pub mod launch;
mod shm;
