// Forbidden combinations of access modes are raised in the class MPI_ERR_AMODE.
// A file opened read-only is not changed by a write, and the write fails.
// ranks: 2
#include "check.h"

int main(void)
{
    int rank = start(2);
    make_int_file("data", 2, 10, 1);

    int forbidden[6] = {
        MPI_MODE_CREATE,
        MPI_MODE_RDONLY | MPI_MODE_WRONLY,
        MPI_MODE_RDWR | MPI_MODE_WRONLY,
        MPI_MODE_RDONLY | MPI_MODE_CREATE,
        MPI_MODE_RDONLY | MPI_MODE_EXCL,
        MPI_MODE_RDWR | MPI_MODE_SEQUENTIAL,
    };
    MPI_File fh;
    for (int i = 0; i < 6; i++)
        CHECK_CLASS(MPI_File_open(MPI_COMM_WORLD, "data", forbidden[i], MPI_INFO_NULL, &fh),
                    MPI_ERR_AMODE);

    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_RDONLY, MPI_INFO_NULL, &fh));
    int code = MPI_File_write_at(fh, rank * sizeof(int), &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
    CHECK(code != MPI_SUCCESS);
    CHECK_OK(MPI_File_close(&fh));

    int file[2];
    CHECK_EQ(load_file("data", file, sizeof file), sizeof file);
    CHECK_EQ(file[rank], 10 + rank);
    return finish();
}
