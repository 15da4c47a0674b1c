// A held write that fails later is returned on all ranks by the sync and the close, with its range.
// ranks: 3
// not on: stripe
#include "files.h"
#include "process.h"

int main(void)
{
    int rank = start(3), value = 1;
    MPI_File fh = open_file("data", CREATE_RDWR, "mpio_write_behind=1m");
    set_limit(RLIMIT_FSIZE, 1 << 28);
    if (rank == 1)
        CHECK_OK(MPI_File_write_at(fh, 1 << 29, &value, 1, MPI_INT, MPI_STATUS_IGNORE));
    for (int i = 0; i < 3; i++) {
        int code = i < 2 ? MPI_File_sync(fh) : MPI_File_close(&fh);
        CHECK_CLASS(code, MPI_ERR_NO_SPACE);
        CHECK_SAYS(code, "held writes to bytes 536870912 to 536870915");
    }

    // A second loss is told as well. Each read needs the held bytes, and so has them written.
    CHECK_OK(try_open(MPI_COMM_SELF, "data", MPI_MODE_RDWR, "mpio_write_behind=1m", &fh));
    for (int i = 0; i < 2; i++) {
        MPI_Offset at = (1 << 29) + 100 * i;
        CHECK_OK(MPI_File_write_at(fh, at, &value, 1, MPI_INT, MPI_STATUS_IGNORE));
        CHECK_CLASS(MPI_File_read_at(fh, at, &value, 1, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_NO_SPACE);
    }
    int code = MPI_File_close(&fh);
    CHECK_SAYS(code, "held writes to bytes 536870912 to 536871015");

    // So is a loss just before a collective read, which would otherwise find old bytes.
    fh = open_file("data", MPI_MODE_RDWR, "mpio_write_behind=1m");
    if (rank == 1)
        CHECK_OK(MPI_File_write_at(fh, 1 << 29, &value, 1, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_CLASS(MPI_File_read_at_all(fh, 1 << 29, &value, 1, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_NO_SPACE);
    CHECK_CLASS(MPI_File_close(&fh), MPI_ERR_NO_SPACE);
    return finish();
}
