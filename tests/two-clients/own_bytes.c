// A rank that touches only its own bytes needs no sync. It reads what it last wrote, and its last write
// stays, however collective calls move those bytes to the other client. The variant has parts that
// are too large to travel through rank 0.
// variants: aggregated
#include "clients.h"

enum { ROUNDS = 7 };

int main(int argc, char **argv)
{
    int rank = start(2), is_large = is_variant(argv, "aggregated"), n = is_large ? 1024 : 64;
    int *out = calloc(n, sizeof(int)), *back = calloc(2 * n, sizeof(int));
    MPI_File fh = open_file("data", CREATE_RDWR, is_large ? "romio_no_indep_rw=true cb_buffer_size=2048" : "");
    strided_view(fh, rank * 64, 64, 128);
    for (int round = 0; round <= ROUNDS; round++) {
        for (int write = 0; write < 2; write++) {
            for (int i = 0; i < n; i++)
                out[i] = 100 * round + 10 * write + rank;
            int is_collective = round >> write & 1;
            CHECK_OK((is_collective ? MPI_File_write_at_all : MPI_File_write_at)(fh, 0, out, n, MPI_INT, MPI_STATUS_IGNORE));
        }
        MPI_Status status;
        CHECK_OK((round & 4 ? MPI_File_read_at_all : MPI_File_read_at)(fh, 0, back, n, MPI_INT, &status));
        CHECK_EQ(count_of(&status, MPI_INT), n);
        CHECK_EQ(memcmp(back, out, n * sizeof(int)), 0);
    }
    CHECK_OK(MPI_File_close(&fh));
    fh = open_file("data", MPI_MODE_RDONLY, "romio_cb_read=disable");
    CHECK_OK(MPI_File_read_all(fh, back, 2 * n, MPI_INT, MPI_STATUS_IGNORE));
    for (int i = 0; i < 2 * n; i++)
        CHECK_EQ(back[i], 100 * ROUNDS + 10 + i / 64 % 2);
    CHECK_OK(MPI_File_close(&fh));
    return finish();
}
