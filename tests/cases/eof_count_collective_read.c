// A collective read that reaches the end of the file reports to each rank the
// number of items that this rank really received.
// ranks: 3
#include "check.h"

enum { TOTAL = 13, ASK = 8 };

int main(void)
{
    int rank = start(3);
    make_int_file("data", TOTAL, 0, 1);

    int in[ASK];
    MPI_File fh;
    MPI_Status status;
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_RDONLY, MPI_INFO_NULL, &fh));
    CHECK_OK(MPI_File_set_view(fh, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL));

    // Adjacent ranges: one inside the file, one across its end, one beyond it.
    int adjacent[3] = {8, 5, 0};
    CHECK_OK(MPI_File_read_at_all(fh, rank * ASK, in, ASK, MPI_INT, &status));
    CHECK_EQ(count_of(&status, MPI_INT), adjacent[rank]);
    for (int i = 0; i < adjacent[rank]; i++)
        CHECK_EQ(in[i], rank * ASK + i);

    // The same range on all ranks, across the end.
    CHECK_OK(MPI_File_read_at_all(fh, TOTAL - 3, in, ASK, MPI_INT, &status));
    CHECK_EQ(count_of(&status, MPI_INT), 3);
    for (int i = 0; i < 3; i++)
        CHECK_EQ(in[i], TOTAL - 3 + i);

    CHECK_OK(MPI_File_close(&fh));
    return finish();
}
