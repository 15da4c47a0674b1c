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
    return finish();
}
