// ranks: 2
// on: openmpi
// A rank that owns nothing joins a collective write with count 0 and the offset -1. The owner's data must be written.
#include "check.h"

int main(void)
{
    int rank = start(2), values[4] = {5, 6, 7, 8}, all[4];
    MPI_File file;
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "out", CREATE_RDWR, MPI_INFO_NULL, &file));
    MPI_File_write_at_all(file, rank == 0 ? 0 : -1, values, rank == 0 ? 4 : 0, MPI_INT, MPI_STATUS_IGNORE);
    CHECK_OK(MPI_File_close(&file));
    CHECK_EQ(load_file("out", all, sizeof all), sizeof all);
    CHECK(!memcmp(all, values, sizeof all));
    return finish();
}
