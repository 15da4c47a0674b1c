"""What the benchmarks beside other MPIs share: the peers, compiling for them, and running a job."""

import argparse
import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path

TOP = Path(__file__).resolve().parent.parent
PEERS = Path(os.environ.get("MPIO_PEERS", Path.home() / ".cache/mpio-peers"))
# tests/beds/cluster sets these.
NODES = os.environ.get("CLUSTER_NODES", "").split()
BED = os.environ.get("CLUSTER_BED", "plain")
SECONDS = 120
NOISE = 0.9  # a library timed against itself differs by about this much

PACKAGES = {
    "mpich": ["mpich=5"],
    "openmpi": ["openmpi=5"],
    "pnetcdf": ["libpnetcdf=1.15=mpi_openmpi_*"],
    "clients-mpich": ["python=3.12", "mpi4py", *(f"{it}=*=mpi_mpich_*" for it in ("hdf5", "libpnetcdf", "h5py", "netcdf4"))],
}
ONE_MACHINE = {"UCX_TLS": "self,sm", "FI_PROVIDER": "shm", "OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,sm",
               "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}


def options(description: str | None, runs: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--mpio", type=os.path.abspath, default=f"{TOP}/target/release/mpio", help="the mpio command")
    parser.add_argument("--runs", type=int, default=runs)
    return parser


def prefix(peer: str) -> Path:
    """Installs the peer if it is missing."""
    if not (PEERS / peer).exists():
        subprocess.run(["micromamba", "create", "-yq", "-p", PEERS / peer, "-c", "conda-forge", *PACKAGES[peer]], check=True)
    return PEERS / peer


def build(source: Path, folder: str, peer: str = "mpich", libraries: tuple[str, ...] = ()) -> str:
    program, mpi = f"{folder}/{source.stem}-{peer}", prefix(peer)
    subprocess.run(["cc", "-O2", f"-I{mpi}/include", f"-I{TOP}/tests/include", source, "-o", program,
                    f"-L{mpi}/lib", f"-Wl,-rpath,{mpi}/lib", *libraries, "-lmpi"], check=True)
    return program


def launcher(peer: str = "mpich", ranks: int = 2) -> list[str]:
    words = [f"{prefix(peer)}/bin/mpiexec", "-n", str(ranks)]
    is_open_mpi = (PEERS / peer / "bin/ompi_info").exists()
    if NODES:
        hosts = ",".join(f"{node}:{math.ceil(ranks / len(NODES))}" for node in NODES)
        return [*words, "--host" if is_open_mpi else "-hosts", hosts]
    return [*words, "--oversubscribe"] if is_open_mpi else words


def attempt(command: list[str], hints: str = "", seconds: int = SECONDS) -> subprocess.CompletedProcess[str]:
    """Runs a job in an empty folder, which on a bed all nodes share."""
    env = os.environ | ({"MPIO_HINTS": hints} if hints else {}) | ({} if NODES else ONE_MACHINE)
    with tempfile.TemporaryDirectory(dir=os.environ.get("CLUSTER_DIR")) as empty:
        return subprocess.run(["timeout", "-k", "5", str(seconds), *command],
                              cwd=empty, env=env, stdin=subprocess.DEVNULL, text=True, capture_output=True, check=False)


def failure(done: subprocess.CompletedProcess[str]) -> str:
    return f"{done.stderr[-400:]}\nstatus {done.returncode}: {' '.join(done.args)}"


def output(command: list[str], hints: str = "", seconds: int = SECONDS) -> str:
    """The same for a job that must succeed."""
    done = attempt(command, hints, seconds)
    if done.returncode:
        sys.exit(failure(done))
    return done.stdout
