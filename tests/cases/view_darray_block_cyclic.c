// A darray view that is cyclic in one dimension and blocked in the other, with
// sizes that do not divide evenly, gives each rank exactly its own elements.
// ranks: 4
#include "check.h"

enum { ROWS = 11, COLS = 7, ROW_CYCLE = 3, COL_BLOCK = 4, TOTAL = ROWS * COLS };

int main(void)
{
    int rank = start(4);
    make_int_file("data", TOTAL, 0, 1);

    int sizes[2] = {ROWS, COLS}, grid[2] = {2, 2}, args[2] = {ROW_CYCLE, COL_BLOCK};
    int kinds[2] = {MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_BLOCK};
    MPI_Datatype filetype;
    MPI_Type_create_darray(4, rank, 2, sizes, kinds, args, grid, MPI_ORDER_C, MPI_INT, &filetype);
    MPI_Type_commit(&filetype);

    int want[TOTAL], n = 0;
    for (int row = 0; row < ROWS; row++)
        for (int col = 0; col < COLS; col++)
            if (row / ROW_CYCLE % 2 == rank / 2 && col / COL_BLOCK == rank % 2)
                want[n++] = row * COLS + col;

    int local[TOTAL] = {0}, file[TOTAL];
    MPI_File fh;
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_RDWR, MPI_INFO_NULL, &fh));
    CHECK_OK(MPI_File_set_view(fh, 0, MPI_INT, filetype, "native", MPI_INFO_NULL));
    CHECK_OK(MPI_File_read_all(fh, local, n, MPI_INT, MPI_STATUS_IGNORE));
    for (int i = 0; i < n; i++) {
        CHECK_EQ(local[i], want[i]);
        local[i] += 1000;
    }
    CHECK_OK(MPI_File_write_at_all(fh, 0, local, n, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_close(&fh));

    CHECK_EQ(load_file("data", file, sizeof file), sizeof file);
    for (int i = 0; i < TOTAL; i++)
        CHECK_EQ(file[i], 1000 + i);

    MPI_Type_free(&filetype);
    return finish();
}
