// On two nodes, whose file system has less than 32 MiB of room: a write of rank 0 that fails for
// lack of space leaves alone what rank 1 has written further on. The argument has the hints.
#include "files.h"

enum { LEN = 32 << 20 };

int main(int argc, char **argv)
{
    int rank = start(2), value = 4711;
    char *bytes = aligned_alloc(4096, LEN);
    memset(bytes, 1, LEN);
    MPI_File fh = open_file("data", CREATE_RDWR | MPI_MODE_DELETE_ON_CLOSE, argv[1]);
    if (rank == 1)
        CHECK_OK(MPI_File_write_at(fh, LEN, &value, 1, MPI_INT, MPI_STATUS_IGNORE));
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        CHECK_CLASS(MPI_File_write_at(fh, 0, bytes, LEN, MPI_BYTE, MPI_STATUS_IGNORE), MPI_ERR_NO_SPACE);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1) {
        value = 0;
        CHECK_OK(MPI_File_read_at(fh, LEN, &value, 1, MPI_INT, MPI_STATUS_IGNORE));
        CHECK_EQ(value, 4711);
    }
    CHECK_OK(MPI_File_close(&fh));
    free(bytes);
    return finish();
}
