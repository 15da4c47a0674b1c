"""Writes a vector on a distributed grid through PETSc's binary viewer, and loads it again."""

import sys

import numpy as np
import petsc4py

SHAPE = (6, 5)


def main() -> None:
    petsc4py.init(sys.argv)
    from petsc4py import PETSc

    whole = np.arange(np.prod(SHAPE), dtype="f8").reshape(SHAPE, order="F")
    grid = PETSc.DMDA().create(sizes=SHAPE, stencil_width=1)
    vector, loaded = grid.createGlobalVec(), grid.createGlobalVec()
    mine = tuple(slice(*bounds) for bounds in grid.getRanges())
    grid.getVecArray(vector)[mine] = whole[mine]

    for mode, use in (("w", vector.view), ("r", loaded.load)):
        viewer = PETSc.Viewer().createBinary("vector.dat", mode)
        use(viewer)
        viewer.destroy()
    assert loaded.equal(vector)
    # The header is two 4-byte integers.
    assert np.array_equal(np.fromfile("vector.dat", ">f8", offset=8), whole.ravel("F"))


if __name__ == "__main__":
    main()
