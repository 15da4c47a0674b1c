// Opening or deleting a file that does not exist returns MPI_ERR_NO_SUCH_FILE
// and creates nothing. A file with a one-letter name can be made and deleted.
// ranks: 2
#include "check.h"

int main(void)
{
    int rank = start(2);
    MPI_File fh;
    int modes[3] = {MPI_MODE_RDONLY, MPI_MODE_WRONLY, MPI_MODE_RDWR};
    for (int i = 0; i < 3; i++)
        CHECK_CLASS(MPI_File_open(MPI_COMM_WORLD, "absent", modes[i], MPI_INFO_NULL, &fh),
                    MPI_ERR_NO_SUCH_FILE);
    CHECK_CLASS(MPI_File_delete("absent", MPI_INFO_NULL), MPI_ERR_NO_SUCH_FILE);

    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "q", CREATE_RDWR, MPI_INFO_NULL, &fh));
    CHECK_OK(MPI_File_close(&fh));
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        CHECK_OK(MPI_File_delete("q", MPI_INFO_NULL));
        CHECK_CLASS(MPI_File_delete("q", MPI_INFO_NULL), MPI_ERR_NO_SUCH_FILE);
    }
    return finish();
}
