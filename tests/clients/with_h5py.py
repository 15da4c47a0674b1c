"""Writes datasets of each storage kind in parallel, or, given `check`, reads them serially."""

import sys

import h5py
import numpy as np

WHOLE = np.arange(60 * 50, dtype="f8").reshape(60, 50)
STORAGE = {
    "contiguous": {},
    "chunked": {"chunks": (16, 16)},
    "compressed": {"chunks": (16, 16), "compression": "gzip", "shuffle": True},
}
# HDF5 compresses in collective writes only.
INDEPENDENT = ["contiguous", "chunked"]


def write():
    from mpi4py import MPI

    world = MPI.COMM_WORLD
    columns = np.s_[:, world.rank :: world.size]
    rows = np.s_[world.rank :: world.size]
    with h5py.File("data.h5", "w", driver="mpio", comm=world) as file:
        file.attrs["ranks"] = world.size
        for name, options in STORAGE.items():
            data = file.create_dataset(f"collective/{name}", WHOLE.shape, "f8", **options)
            with data.collective:
                data[columns] = WHOLE[columns]
        for name in INDEPENDENT:
            data = file.create_dataset(f"independent/{name}", WHOLE.shape, "f8", **STORAGE[name])
            data[columns] = WHOLE[columns]

    with h5py.File("data.h5", "r", driver="mpio", comm=world) as file:
        for data in datasets(file):
            assert np.array_equal(data[columns], WHOLE[columns]), data.name
            with data.collective:
                assert np.array_equal(data[rows], WHOLE[rows]), data.name


def datasets(file):
    found = [data for group in file.values() for data in group.values()]
    assert len(found) == len(STORAGE) + len(INDEPENDENT)
    return found


def check():
    with h5py.File("data.h5", "r") as file:
        for data in datasets(file):
            assert np.array_equal(data[...], WHOLE), data.name
        assert file["collective/compressed"].id.get_storage_size() < WHOLE.nbytes / 2


if __name__ == "__main__":
    check() if sys.argv[-1] == "check" else write()
