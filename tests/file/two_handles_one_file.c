// Strided writes through separate opens of one file, collective and independent,
// keep each other's bytes, whichever way holes are dealt with.
// ranks: 4
#include "files.h"

enum { N = 4000, PIECE = 250, ROUNDS = 3 };

static int out[N];

int main(void)
{
    int rank = start(4);
    const char *hints[] = {"", "romio_ds_write=enable mpio_mapping=disable",
                           "romio_ds_write=enable mpio_mapping=enable", "romio_ds_write=disable"};
    MPI_Comm half;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
    for (int i = 0; i < N; i++)
        out[i] = i / 4 * 16 + 4 * rank + i % 4;
    for (int round = 0; round < ROUNDS * COUNT_OF(hints); round++) {
        make_int_file("data", round % 2 ? 4 * N : 0, -1, 0);
        MPI_File fh;
        CHECK_OK(try_open(half, "data", MPI_MODE_RDWR, hints[round / ROUNDS], &fh));
        strided_view(fh, 4 * rank, 4, 16);
        MPI_Barrier(MPI_COMM_WORLD);
        for (int i = 0; i < N; i += PIECE)
            CHECK_OK((rank % 2 ? MPI_File_write_all : MPI_File_write)(fh, out + i, PIECE, MPI_INT,
                                                                      MPI_STATUS_IGNORE));
        CHECK_OK(MPI_File_close(&fh));
        check_counting_file("data", 4 * N);
    }
    MPI_Comm_free(&half);
    return finish();
}
