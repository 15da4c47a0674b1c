// ranks: 2
// on: openmpi
// The view starts one item before the file, so that offsets can count from 1. Item 1 must land at byte 0.
#include "check.h"

int main(void)
{
    int rank = start(2), value = 70 + rank, all[2];
    MPI_File file;
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "out", CREATE_RDWR, MPI_INFO_NULL, &file));
    CHECK_OK(MPI_File_set_view(file, -4, MPI_INT, MPI_INT, "native", MPI_INFO_NULL));
    CHECK_OK(MPI_File_write_at(file, 1 + rank, &value, 1, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_close(&file));
    CHECK_EQ(load_file("out", all, sizeof all), 8);
    CHECK_EQ(all[0], 70);
    CHECK_EQ(all[1], 71);
    return finish();
}
