"""Ranks write alternate columns of a dataset together, and rank 0 checks it without MPI-IO."""

import h5py
import numpy
from mpi4py import MPI

world = MPI.COMM_WORLD
whole = numpy.arange(200 * 300.0).reshape(200, 300)
mine = numpy.s_[:, world.rank :: world.size]
with h5py.File("columns.h5", "w", driver="mpio", comm=world) as file:
    dataset = file.create_dataset("whole", whole.shape, whole.dtype)
    with dataset.collective:
        dataset[mine] = whole[mine]
        assert (dataset[mine] == whole[mine]).all()
world.Barrier()
if world.rank == 0:
    with h5py.File("columns.h5") as file:
        assert (file["whole"][:] == whole).all()
