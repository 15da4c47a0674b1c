"""Writes a partitioned mesh with tags and a function to XDMF, and reads the mesh and tags back.

It has no forms, so FEniCS compiles nothing.
"""

import numpy as np
from dolfinx import fem, io, mesh
from mpi4py import MPI

SIDE = 6


def tags_by_place(domain: mesh.Mesh, cells: np.ndarray) -> np.ndarray:
    middles = mesh.compute_midpoints(domain, 2, cells)
    return np.rint(3 * SIDE * (middles[:, 0] + 100 * middles[:, 1])).astype("i4")


def main() -> None:
    world = MPI.COMM_WORLD
    square = mesh.create_unit_square(world, SIDE, SIDE)
    cells = np.arange(square.topology.index_map(2).size_local, dtype="i4")
    tags = mesh.meshtags(square, 2, cells, tags_by_place(square, cells))
    tags.name = "places"
    function = fem.Function(fem.functionspace(square, ("Lagrange", 1)))
    function.interpolate(lambda x: x[0] + 2 * x[1])
    with io.XDMFFile(world, "square.xdmf", "w") as file:
        file.write_mesh(square)
        file.write_meshtags(tags, square.geometry)
        file.write_function(function)

    with io.XDMFFile(world, "square.xdmf", "r") as file:
        read = file.read_mesh()
        read_tags = file.read_meshtags(read, "places")
    owned = read.topology.index_map(2).size_local
    assert 0 < owned <= len(read_tags.values) and world.allreduce(owned) == 2 * SIDE**2
    assert np.array_equal(read_tags.values, tags_by_place(read, read_tags.indices))


if __name__ == "__main__":
    main()
