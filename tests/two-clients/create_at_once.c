// Both ranks create the same file at the same moment, each by an open of its own, and neither fails.
#include "clients.h"

enum { ROUNDS = 30 };

int main(void)
{
    int rank = start(2);
    for (int round = 0; round < ROUNDS; round++) {
        char name[16];
        MPI_File fh;
        sprintf(name, "new%d", round);
        MPI_Barrier(MPI_COMM_WORLD);
        CHECK_OK(try_open(MPI_COMM_SELF, name, CREATE_RDWR, "", &fh));
        CHECK_OK(MPI_File_write_at(fh, rank * sizeof round, &round, 1, MPI_INT, MPI_STATUS_IGNORE));
        CHECK_OK(MPI_File_close(&fh));
        MPI_Barrier(MPI_COMM_WORLD);
        check_saved(name, round);
    }
    return finish();
}
