// A rank that has returned from a blocking collective call owes the other nothing. Here it makes no
// MPI call until the other has returned too.
#include "files.h"

enum { MOST = 1 << 16 };

static int data[MOST];

static void meet_outside_mpi(int rank, int round)
{
    char own[32], other[32];
    snprintf(own, sizeof own, "returned.%d.%d", round, rank);
    snprintf(other, sizeof other, "returned.%d.%d", round, 1 - rank);
    CHECK_EQ(fclose(fopen(own, "w")), 0);
    while (access(other, F_OK) != 0)
        usleep(1000);
}

int main(void)
{
    int rank = start(2), round = 0;
    MPI_File fh = open_file("data", CREATE_RDWR, "mpio_driver=nfs");
    for (int count = MOST / 16; count <= MOST; count = count * 3 / 2) {
        CHECK_OK(MPI_File_write_at_all(fh, 4 * count * rank, data, count, MPI_INT, MPI_STATUS_IGNORE));
        meet_outside_mpi(rank, round++);
        CHECK_OK(MPI_File_read_at_all(fh, 4 * count * rank, data, count, MPI_INT, MPI_STATUS_IGNORE));
        meet_outside_mpi(rank, round++);
        CHECK_OK(MPI_File_read_at_all(fh, 0, data, count, MPI_INT, MPI_STATUS_IGNORE));
        meet_outside_mpi(rank, round++);
    }
    CHECK_OK(MPI_File_close(&fh));
    return finish();
}
