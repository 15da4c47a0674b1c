// ranks: 2
// on: openmpi
// The etype is a double and the filetype MPI_BYTE, as if swapped, and the code of the view is ignored.
// Each rank's values must land at its displacement.
#include "check.h"

int main(void)
{
    int rank = start(2);
    double values[2] = {rank + 0.25, rank + 0.5}, all[4];
    MPI_File file;
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "out", CREATE_RDWR, MPI_INFO_NULL, &file));
    MPI_File_set_view(file, rank * sizeof values, MPI_DOUBLE, MPI_BYTE, "native", MPI_INFO_NULL);
    MPI_File_write(file, values, 2, MPI_DOUBLE, MPI_STATUS_IGNORE);
    CHECK_OK(MPI_File_close(&file));
    CHECK_EQ(load_file("out", all, sizeof all), sizeof all);
    CHECK(!memcmp(all + 2 * rank, values, sizeof values));
    return finish();
}
