"""Ranks write columns independently. Rank 0 checks the file, and prints the ranks' write system calls."""

import h5py
import numpy
from mpi4py import MPI


def write_calls():
    with open("/proc/self/io") as counts:
        return int(dict(line.split(":") for line in counts)["syscw"])


world = MPI.COMM_WORLD
whole = numpy.arange(4000 * 16.0).reshape(4000, 16)
before = write_calls()
with h5py.File("columns.h5", "w", driver="mpio", comm=world) as file:
    dataset = file.create_dataset("whole", whole.shape, whole.dtype)
    for column in range(world.rank, 16, world.size):
        dataset[:, column] = whole[:, column]
calls = world.allreduce(write_calls() - before)
if world.rank == 0:
    with h5py.File("columns.h5") as file:
        assert (file["whole"][:] == whole).all()
    print(calls)
