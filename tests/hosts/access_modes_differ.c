// ranks: 2
// on: openmpi
// Only rank 0 passes MPI_MODE_CREATE; the file exists from an earlier run. Both must be able to write.
// Then only rank 1 passes MPI_MODE_APPEND.
#include "check.h"

int main(void)
{
    int rank = start(2), all[3];
    make_int_file("out", 2, -1, 0);
    MPI_File file;
    int mode = MPI_MODE_WRONLY | (rank == 0 ? MPI_MODE_CREATE : 0);
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "out", mode, MPI_INFO_NULL, &file));
    CHECK_OK(MPI_File_write_at_all(file, 4 * rank, &rank, 1, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_close(&file));

    mode = MPI_MODE_WRONLY | (rank == 1 ? MPI_MODE_APPEND : 0);
    int value = 10 + rank;
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "out", mode, MPI_INFO_NULL, &file));
    CHECK_OK(MPI_File_write(file, &value, 1, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_close(&file));
    CHECK_EQ(load_file("out", all, sizeof all), 12);
    CHECK(all[0] == 10 && all[1] == 1 && all[2] == 11);
    return finish();
}
