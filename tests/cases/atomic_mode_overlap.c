// In atomic mode a read that overlaps concurrent writes sees the whole of one
// write and no mixture, also through a view with holes.
// ranks: 3
#include "check.h"

enum { BLOCKS = 64, BLOCK = 16, STRIDE = 600, N = BLOCKS * BLOCK, ROUNDS = 200 };

static int buffer[N];

int main(void)
{
    int rank = start(3);
    make_int_file("data", BLOCKS * STRIDE, 0, 0);
    MPI_Datatype filetype;
    MPI_Type_vector(BLOCKS, BLOCK, STRIDE, MPI_INT, &filetype);
    MPI_Type_commit(&filetype);

    MPI_File fh;
    int atomic;
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_RDWR, MPI_INFO_NULL, &fh));
    CHECK_OK(MPI_File_set_view(fh, 0, MPI_INT, filetype, "native", MPI_INFO_NULL));
    CHECK_OK(MPI_File_set_atomicity(fh, 1));
    CHECK_OK(MPI_File_get_atomicity(fh, &atomic));
    CHECK(atomic);
    MPI_Barrier(MPI_COMM_WORLD);

    for (int round = 1; round <= ROUNDS; round++) {
        for (int i = 0; i < N; i++)
            buffer[i] = 1000 * rank + round;
        if (rank != 0)
            CHECK_OK(MPI_File_write_at(fh, 0, buffer, N, MPI_INT, MPI_STATUS_IGNORE));
        CHECK_OK(MPI_File_read_at(fh, 0, buffer, N, MPI_INT, MPI_STATUS_IGNORE));
        for (int i = 1; i < N; i++)
            CHECK_EQ(buffer[i], buffer[0]);
    }

    CHECK_OK(MPI_File_close(&fh));
    MPI_Type_free(&filetype);
    return finish();
}
