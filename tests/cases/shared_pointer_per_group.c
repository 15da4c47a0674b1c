// Disjoint groups that hold the same file open at the same time each have a
// shared file pointer of their own.
// ranks: 4
#include "check.h"

int main(void)
{
    int rank = start(4);
    make_int_file("data", 64, 0, 1);

    MPI_Comm half;
    MPI_File fh;
    MPI_Comm_split(MPI_COMM_WORLD, rank / 2, rank, &half);
    CHECK_OK(MPI_File_open(half, "data", MPI_MODE_RDONLY, MPI_INFO_NULL, &fh));
    CHECK_OK(MPI_File_set_view(fh, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL));
    MPI_Barrier(MPI_COMM_WORLD);

    // The two groups advance at different paces.
    int n = rank < 2 ? 1 : 3, in[3];
    for (int round = 0; round < 4; round++) {
        CHECK_OK(MPI_File_read_ordered(fh, in, n, MPI_INT, MPI_STATUS_IGNORE));
        CHECK_EQ(in[0], (2 * round + rank % 2) * n);
        MPI_Barrier(MPI_COMM_WORLD);
    }

    CHECK_OK(MPI_File_close(&fh));
    MPI_Comm_free(&half);
    return finish();
}
