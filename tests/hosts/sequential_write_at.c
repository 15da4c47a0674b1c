// ranks: 2
// on: openmpi
// The program says MPI_MODE_SEQUENTIAL but writes its rows by offset, and ignores the codes. The rows must be in the file.
#include "check.h"

int main(void)
{
    int rank = start(2), all[16];
    MPI_File file;
    int mode = MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_SEQUENTIAL;
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "rows", mode, MPI_INFO_NULL, &file));
    for (int row = rank; row < 4; row += 2) {
        int values[4] = {4 * row, 4 * row + 1, 4 * row + 2, 4 * row + 3};
        MPI_File_write_at(file, row * sizeof values, values, 4, MPI_INT, MPI_STATUS_IGNORE);
    }
    CHECK_OK(MPI_File_close(&file));
    CHECK_EQ(load_file("rows", all, sizeof all), sizeof all);
    for (int i = 0; i < 16; i++)
        CHECK_EQ(all[i], i);
    return finish();
}
