// MPI_File_preallocate keeps what either client wrote and synced, and both see the new size.
#include "clients.h"

enum { LEN = 64 << 10 };
static char data[2 * LEN];

int main(void)
{
    int rank = start(2);
    for (int writer = 0; writer < 2; writer++) {
        MPI_File fh = open_file(writer ? "second" : "first", CREATE_RDWR, "");
        memset(data, 'x', LEN);
        if (rank == writer)
            CHECK_OK(MPI_File_write_at(fh, 0, data, LEN, MPI_BYTE, MPI_STATUS_IGNORE));
        settle(fh);
        CHECK_OK(MPI_File_preallocate(fh, 2 * LEN));
        CHECK_EQ(SIZE_OF(fh), 2 * LEN);
        settle(fh);
        memset(data, '?', 2 * LEN);
        CHECK_OK(MPI_File_read_at(fh, 0, data, 2 * LEN, MPI_BYTE, MPI_STATUS_IGNORE));
        for (int i = 0; i < 2 * LEN; i++)
            CHECK_EQ(data[i], i < LEN ? 'x' : 0);
        CHECK_OK(MPI_File_close(&fh));
    }
    return finish();
}
