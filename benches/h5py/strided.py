"""Times a collective h5py write in which ranks own alternate blocks of each row.

Arguments: the file, and the doubles in a block. Prints the seconds from creating the file to
having closed it, and the MPI library's name.
"""

import os
import sys

import h5py
import numpy as np
from mpi4py import MPI

ROWS, COLUMNS = 2048, 8192


def main(path: str, block: int) -> None:
    world = MPI.COMM_WORLD
    whole = np.arange(ROWS * COLUMNS, dtype="f8").reshape(ROWS, -1, world.size, block)
    mine = whole[:, :, world.rank].copy()
    world.Barrier()
    start = MPI.Wtime()
    with h5py.File(path, "w", driver="mpio", comm=world) as file:
        data = file.create_dataset("data", whole.shape, "f8")
        with data.collective:
            data[:, :, world.rank] = mine
    seconds = world.allreduce(MPI.Wtime() - start, MPI.MAX)

    if world.rank == 0:
        with h5py.File(path) as file:
            if not np.array_equal(file["data"], whole):
                sys.exit("the file is wrong")
        os.remove(path)
        print(seconds, MPI.Get_library_version().split()[0])


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
