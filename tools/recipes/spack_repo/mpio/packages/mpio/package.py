"""The Spack recipe, which builds the checkout that it lies in."""

from pathlib import Path

from spack.package import (
    Executable,
    Package,
    Prefix,
    Spec,
    depends_on,
    license,
    variant,
    version,
)


class Mpio(Package):
    """MPI-IO over MPICH or Open MPI, or by itself on one machine."""

    git = Path(__file__).resolve().parents[6].as_uri()

    license("MIT")
    version("main", branch="main")
    variant("standalone", default=False, description="Also install mpio's own mpicc, mpiexec and libmpi")

    depends_on("c", type="build")
    depends_on("rust@1.89:", type="build")

    def install(self, spec: Spec, prefix: Prefix) -> None:
        Executable("cargo")("build", "--release", "--locked", "--package=mpio-tools", "--target-dir=target")
        only = [] if spec.satisfies("+standalone") else ["--overlay"]
        Executable("target/release/mpio")("install", "--prefix", prefix, *only)
