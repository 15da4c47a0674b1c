"""Writes a netCDF file of a given format in parallel, or, given `check`, reads it serially."""

import sys

import netCDF4
import numpy as np

FORMAT = sys.argv[1]
WHOLE = np.arange(3 * 12 * 30, dtype="f4").reshape(3, 12, 30)


def write():
    from mpi4py import MPI

    world = MPI.COMM_WORLD
    mine = np.s_[world.rank :: world.size]
    with netCDF4.Dataset("data.nc", "w", format=FORMAT, parallel=True, comm=world) as file:
        for name, length in [("time", None), ("y", 12), ("x", 30)]:
            file.createDimension(name, length)
        records = file.createVariable("records", "f4", ("time", "y", "x"))
        fixed = file.createVariable("fixed", "f4", ("y", "x"))
        records.set_collective(True)
        for time, plane in enumerate(WHOLE):
            records[time, :, mine] = plane[:, mine]
        fixed.set_collective(False)
        fixed[mine] = WHOLE[0, mine]

    with netCDF4.Dataset("data.nc", "r", parallel=True, comm=world) as file:
        file["records"].set_collective(True)
        assert np.array_equal(file["records"][:, mine], WHOLE[:, mine])


def check():
    with netCDF4.Dataset("data.nc") as file:
        assert file.file_format == FORMAT
        assert np.array_equal(file["records"][:], WHOLE)
        assert np.array_equal(file["fixed"][:], WHOLE[0])


if __name__ == "__main__":
    check() if sys.argv[-1] == "check" else write()
