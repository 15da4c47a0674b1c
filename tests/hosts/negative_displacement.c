// ranks: 2
// on: openmpi
// The view starts one item before the file, so that offsets can count from 1. Item 1 must land at byte 0.
#include "check.h"

int main(void)
{
    int rank = start(2), value = 70 + rank, all[6];
    MPI_File file;
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "out", CREATE_RDWR, MPI_INFO_NULL, &file));
    CHECK_OK(MPI_File_set_view(file, -4, MPI_INT, MPI_INT, "native", MPI_INFO_NULL));
    CHECK_OK(MPI_File_write_at(file, 1 + rank, &value, 1, MPI_INT, MPI_STATUS_IGNORE));
    // The same with a filetype whose first block lies before the file.
    int more[2] = {72 + rank, 74 + rank};
    MPI_Datatype spaced;
    MPI_Type_create_hindexed_block(3, 1, (MPI_Aint[]) {0, 16, 24}, MPI_INT, &spaced);
    MPI_Type_commit(&spaced);
    CHECK_OK(MPI_File_set_view(file, 4 * rank - 8, MPI_INT, spaced, "native", MPI_INFO_NULL));
    CHECK_OK(MPI_File_write_at_all(file, 1, more, 2, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_close(&file));
    CHECK_EQ(load_file("out", all, sizeof all), sizeof all);
    for (int i = 0; i < 6; i++)
        CHECK_EQ(all[i], 70 + i);
    return finish();
}
