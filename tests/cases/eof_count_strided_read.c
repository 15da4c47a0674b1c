// An independent read through a view with holes that reaches the end of the
// file reports in its status only the items that were there.
// ranks: 1
#include "check.h"

int main(void)
{
    start(1);
    make_int_file("data", 21, 0, 1);

    // Two ints of every five: the file holds nine visible ints.
    MPI_Datatype pair, filetype;
    MPI_Type_contiguous(2, MPI_INT, &pair);
    MPI_Type_create_resized(pair, 0, 5 * sizeof(int), &filetype);
    MPI_Type_commit(&filetype);

    int in[16];
    MPI_File fh;
    MPI_Status status;
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_RDONLY, MPI_INFO_NULL, &fh));
    CHECK_OK(MPI_File_set_view(fh, 0, MPI_INT, filetype, "native", MPI_INFO_NULL));
    CHECK_OK(MPI_File_read(fh, in, 16, MPI_INT, &status));
    CHECK_EQ(count_of(&status, MPI_INT), 9);
    for (int i = 0; i < 9; i++)
        CHECK_EQ(in[i], i / 2 * 5 + i % 2);

    CHECK_OK(MPI_File_read_at(fh, 30, in, 16, MPI_INT, &status));
    CHECK_EQ(count_of(&status, MPI_INT), 0);
    CHECK_OK(MPI_File_close(&fh));

    MPI_Type_free(&pair);
    MPI_Type_free(&filetype);
    return finish();
}
