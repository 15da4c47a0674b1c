// Ranks open one scratch file on MPI_COMM_SELF with DELETE_ON_CLOSE. The second close finds the
// file gone and still succeeds. The standard is silent; ROMIO and OMPIO succeed.
// ranks: 2
// warns: needs a file to delete
#include "check.h"
#include <unistd.h>

int main(void)
{
    int rank = start(2);
    MPI_File fh;
    CHECK_OK(MPI_File_open(MPI_COMM_SELF, "scratch", CREATE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
                           MPI_INFO_NULL, &fh));
    CHECK_OK(MPI_File_write_at(fh, 4 * rank, &rank, 1, MPI_INT, MPI_STATUS_IGNORE));
    for (int turn = 0; turn < 2; turn++) {
        MPI_Barrier(MPI_COMM_WORLD);
        if (rank == turn)
            CHECK_OK(MPI_File_close(&fh));
    }
    CHECK(access("scratch", F_OK) != 0);
    return finish();
}
