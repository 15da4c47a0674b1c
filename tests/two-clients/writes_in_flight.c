// Each rank has several strided writes in flight on the same few pages, the last of which extends the file.
// The variant sieves in small steps, so that a rank asks for several locks at once.
// variants: steps
#include "clients.h"

enum { WRITES = 3, BLOCK = 2, STRIDE = 5, EACH = 170 * BLOCK, LEN = WRITES * EACH / BLOCK * STRIDE };

int main(int argc, char **argv)
{
    static int out[WRITES * EACH], back[LEN];
    int rank = start(2);
    MPI_File fh = open_file("data", CREATE_RDWR, is_variant(argv, "steps") ? "ind_wr_buffer_size=200" : "");
    for (int round = 1; round <= 4; round++) {
        MPI_Request requests[WRITES];
        for (int i = 0; i < WRITES * EACH; i++)
            out[i] = 2 * round + rank;
        strided_view(fh, round * STRIDE + rank * BLOCK, BLOCK, STRIDE);
        for (int i = 0; i < WRITES; i++)
            CHECK_OK(MPI_File_iwrite_at(fh, i * EACH, out + i * EACH, EACH, MPI_INT, &requests[i]));
        for (int i = 0; i < WRITES; i++)
            CHECK_OK(MPI_Wait(&requests[i], MPI_STATUS_IGNORE));
        settle(fh);
        byte_view(fh, "native");
        CHECK_OK(MPI_File_read_at(fh, round * STRIDE * sizeof(int), back, LEN, MPI_INT, MPI_STATUS_IGNORE));
        for (int i = 0; i < LEN; i++)
            if (i % STRIDE < 2 * BLOCK)
                CHECK_EQ(back[i], 2 * round + i % STRIDE / BLOCK);
        settle(fh);
    }
    CHECK_OK(MPI_File_close(&fh));
    return finish();
}
