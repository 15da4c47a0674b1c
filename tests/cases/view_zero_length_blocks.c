// Blocks of length zero at the start, middle or end of a filetype select
// nothing and do not shift or drop the data of the other blocks.
// ranks: 2
#include "check.h"

int main(void)
{
    int rank = start(2);
    make_int_file("data", 24, -1, 0);

    // In each tile of 12 ints rank 0 owns 2, 3, 8 and rank 1 owns 5, 9, 10.
    int lengths[2][6] = {{0, 0, 2, 0, 1, 0}, {0, 1, 0, 0, 2, 0}};
    int places[2][6] = {{0, 1, 2, 6, 8, 11}, {1, 5, 6, 7, 9, 11}};
    int owned[2][3] = {{2, 3, 8}, {5, 9, 10}};
    MPI_Datatype blocks, filetype;
    MPI_Type_indexed(6, lengths[rank], places[rank], MPI_INT, &blocks);
    MPI_Type_create_resized(blocks, 0, 12 * sizeof(int), &filetype);
    MPI_Type_commit(&filetype);

    int out[6], in[6] = {0};
    for (int i = 0; i < 6; i++)
        out[i] = 100 * (rank + 1) + i;

    MPI_File fh;
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_RDWR, MPI_INFO_NULL, &fh));
    CHECK_OK(MPI_File_set_view(fh, 0, MPI_INT, filetype, "native", MPI_INFO_NULL));
    CHECK_OK(MPI_File_write_all(fh, out, 6, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_read_at(fh, 0, in, 6, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_close(&fh));
    for (int i = 0; i < 6; i++)
        CHECK_EQ(in[i], out[i]);

    int want[24], file[24];
    for (int i = 0; i < 24; i++)
        want[i] = -1;
    for (int r = 0; r < 2; r++)
        for (int i = 0; i < 6; i++)
            want[i / 3 * 12 + owned[r][i % 3]] = 100 * (r + 1) + i;
    CHECK_EQ(load_file("data", file, sizeof file), sizeof file);
    for (int i = 0; i < 24; i++)
        CHECK_EQ(file[i], want[i]);

    MPI_Type_free(&blocks);
    MPI_Type_free(&filetype);
    return finish();
}
