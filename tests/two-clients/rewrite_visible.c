// The ranks take turns to rewrite data that both have cached. Independent and collective reads see
// it after sync, barrier and sync; in atomic mode after a barrier; and after closing and opening.
// variants: atomic reopened
#include "clients.h"

enum { LEN = 70001 };
static char data[LEN];

static void publish(MPI_File *fh, char **argv)
{
    if (is_variant(argv, "atomic")) {
        MPI_Barrier(MPI_COMM_WORLD);
    } else if (is_variant(argv, "reopened")) {
        CHECK_OK(MPI_File_close(fh));
        *fh = open_file("data", MPI_MODE_RDWR, "");
    } else {
        settle(*fh);
    }
}

int main(int argc, char **argv)
{
    int rank = start(2);
    MPI_File fh = open_file("data", CREATE_RDWR, "");
    if (is_variant(argv, "atomic"))
        enter_atomic_mode(fh);
    for (int round = 1; round <= 12; round++) {
        memset(data, round, LEN);
        if (rank == round % 2)
            CHECK_OK(MPI_File_write_at(fh, 3, data, LEN, MPI_BYTE, MPI_STATUS_IGNORE));
        publish(&fh, argv);
        memset(data, 0, LEN);
        CHECK_OK((round % 3 ? MPI_File_read_at : MPI_File_read_at_all)(fh, 3, data, LEN, MPI_BYTE,
                                                                       MPI_STATUS_IGNORE));
        for (int i = 0; i < LEN; i++)
            CHECK_EQ(data[i], round);
        publish(&fh, argv);
    }
    CHECK_OK(MPI_File_close(&fh));
    return finish();
}
