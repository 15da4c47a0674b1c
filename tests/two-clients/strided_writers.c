// Both ranks write every other block of 64 bytes, independently and at the same time, so they share
// every page. The variants use atomic mode, or one call for each block.
// variants: atomic blocks
#include "clients.h"

enum { BLOCK = 16, BLOCKS = 256, LEN = BLOCK * BLOCKS };
static int data[2 * LEN];

int main(int argc, char **argv)
{
    int rank = start(2), by_blocks = is_variant(argv, "blocks");
    MPI_File fh = open_file("data", CREATE_RDWR, "");
    if (is_variant(argv, "atomic"))
        enter_atomic_mode(fh);
    for (int round = 1; round <= (by_blocks ? 2 : 10); round++) {
        for (int i = 0; i < LEN; i++)
            data[i] = 2 * round + rank;
        strided_view(fh, rank * BLOCK, BLOCK, 2 * BLOCK);
        for (int at = 0, count = by_blocks ? BLOCK : LEN; at < LEN; at += count)
            CHECK_OK(MPI_File_write_at(fh, at, data, count, MPI_INT, MPI_STATUS_IGNORE));
        settle(fh);
        byte_view(fh, "native");
        CHECK_OK(MPI_File_read_at(fh, 0, data, 2 * LEN, MPI_INT, MPI_STATUS_IGNORE));
        for (int i = 0; i < 2 * LEN; i++)
            CHECK_EQ(data[i], 2 * round + i / BLOCK % 2);
        settle(fh);
    }
    CHECK_OK(MPI_File_close(&fh));
    return finish();
}
