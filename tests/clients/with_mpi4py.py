"""Communicates and writes a file through mpi4py, or, given `check`, reads that serially."""

import sys

import numpy as np

WHOLE = np.arange(600, dtype="i4")


def communicate(MPI, world):
    after, before = (world.rank + 1) % world.size, (world.rank - 1) % world.size
    sending = world.isend({"from": world.rank, "load": bytes(100_000)}, after)
    assert world.recv(source=before)["from"] == before
    sending.wait()
    assert world.allgather(str(world.rank)) == [str(rank) for rank in range(world.size)]
    assert world.bcast(world.rank, root=world.size - 1) == world.size - 1
    assert world.allreduce(1) == world.size

    halves = np.full(3, 0.5, np.float16)
    world.Allreduce(MPI.IN_PLACE, halves)
    assert np.all(halves == world.size / 2)

    cell = np.zeros(1, "i4")
    window = MPI.Win.Create(cell, comm=world)
    window.Fence()
    window.Put(np.array([world.rank], "i4"), after)
    window.Fence()
    window.Free()
    assert cell[0] == before


def write():
    from mpi4py import MPI

    world = MPI.COMM_WORLD
    communicate(MPI, world)
    try:
        MPI.File.Open(world, "absent")
        raise AssertionError("an absent file opened")
    except MPI.Exception as error:
        assert error.Get_error_class() == MPI.ERR_NO_SUCH_FILE and "absent" in str(error)

    mine = WHOLE[world.rank :: world.size].copy()
    file = MPI.File.Open(world, "data", MPI.MODE_CREATE | MPI.MODE_RDWR)
    assert "mpio_driver" in file.Get_info()
    cyclic = MPI.INT.Create_resized(0, 4 * world.size).Commit()
    file.Set_view(4 * world.rank, MPI.INT, cyclic, "external32")
    file.Iwrite_all(mine).Wait()
    back, status = np.empty_like(mine), MPI.Status()
    file.Read_at_all(0, back, status)
    assert np.array_equal(back, mine) and status.Get_count(MPI.INT) == len(mine)
    file.Close()


def check():
    assert np.array_equal(np.fromfile("data", ">i4"), WHOLE)


if __name__ == "__main__":
    check() if sys.argv[-1] == "check" else write()
