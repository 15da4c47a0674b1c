"""With the cache, a message of mpi4py makes a write known to its receiver."""

import numpy
from mpi4py import MPI

world = MPI.COMM_WORLD
file = MPI.File.Open(world, "data", MPI.MODE_CREATE | MPI.MODE_RDWR)
token = numpy.zeros(1)
for slot in range(60):
    writer, value = slot % 2, numpy.array([slot + 1])
    if world.rank == writer:
        file.Write_at(slot * value.nbytes, value)
    if slot % 3 == 0:
        world.Bcast(token, writer)
    elif slot % 3 == 1:
        world.allgather(slot)
    elif world.rank == writer:
        world.Send(token, 1 - writer)
    else:
        world.Recv(token, writer)
    found = numpy.zeros_like(value)
    file.Read_at(slot * value.nbytes, found)
    assert found == value
file.Close()
