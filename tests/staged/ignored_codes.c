// Each kind of call fails three times, and the program looks at no code.
#include "files.h"

int main(void)
{
    int rank = start(2), value = 0;
    MPI_File fh = open_file("data", MPI_MODE_CREATE | MPI_MODE_WRONLY, "");
    for (int time = 0; time < 3; time++) {
        MPI_File_write_at_all(fh, -1, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
        if (rank == 1) {
            MPI_File_write_at(fh, -1, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
            MPI_File_read(fh, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
            MPI_File_seek(fh, -1, MPI_SEEK_SET);
            MPI_File_write(MPI_FILE_NULL, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
        }
    }
    CHECK_OK(MPI_File_close(&fh));
    return finish();
}
