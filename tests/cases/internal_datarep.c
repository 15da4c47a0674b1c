// The data representation "internal" is accepted, and data written in it reads
// back unchanged.
// ranks: 1
#include "check.h"

int main(void)
{
    start(1);
    double out[3] = {0.25, -8.0, 1e100}, in[3] = {0};

    MPI_File fh;
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "data", CREATE_RDWR, MPI_INFO_NULL, &fh));
    CHECK_OK(MPI_File_set_view(fh, 24, MPI_DOUBLE, MPI_DOUBLE, "internal", MPI_INFO_NULL));
    CHECK_OK(MPI_File_write(fh, out, 3, MPI_DOUBLE, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_read_at(fh, 0, in, 3, MPI_DOUBLE, MPI_STATUS_IGNORE));
    for (int i = 0; i < 3; i++)
        CHECK(in[i] == out[i]);
    CHECK_OK(MPI_File_close(&fh));
    return finish();
}
