"""The ranks write 16 columns of 4,000 doubles in turn; with an argument, in collective mode."""

import contextlib
import sys

import h5py
import numpy
from mpi4py import MPI

ROWS, COLUMNS = 4000, 16

world = MPI.COMM_WORLD
column = numpy.arange(float(ROWS))
world.Barrier()
with h5py.File("columns.h5", "w", driver="mpio", comm=world) as file:
    dataset = file.create_dataset("table", (ROWS, COLUMNS), column.dtype)
    with dataset.collective if sys.argv[1:] else contextlib.nullcontext():
        for index in range(world.rank, COLUMNS, world.size):
            dataset[:, index] = column
