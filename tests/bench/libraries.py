"""Ordinary programs for `advise`, chosen by the argument."""

import sys

import h5py
import netCDF4
import numpy
from mpi4py import MPI

world = MPI.COMM_WORLD


def small_datasets():
    with h5py.File("data.h5", "w", driver="mpio", comm=world) as file:
        for index in range(400):
            file.create_dataset(f"v{index}", (world.size, 512), "f8")[world.rank] = index


def read_columns():
    with h5py.File("data.h5", "w", driver="mpio", comm=world) as file:
        dataset = file.create_dataset("table", (4000, 16), "f8")
        dataset[world.rank * 2000 : (world.rank + 1) * 2000] = numpy.ones((2000, 16))
    with h5py.File("data.h5", "r", driver="mpio", comm=world) as file:
        for index in range(world.rank, 16, world.size):
            assert file["table"][:, index].all()


def series(fills=True):
    with netCDF4.Dataset("data.nc", "w", parallel=True, comm=world, info=MPI.Info()) as file:
        if not fills:
            file.set_fill_off()
        for name, length in {"time": None, "y": 2, "x": 1 << 18}.items():
            file.createDimension(name, length)
        variable = file.createVariable("v", "f4", ("time", "y", "x"), chunksizes=(1, 2, 1 << 18))
        variable.set_collective(True)
        for step in range(20):
            variable[step, world.rank] = numpy.full(1 << 18, step, "f4")


def series_without_fill():
    series(fills=False)


globals()[sys.argv[1]]()
