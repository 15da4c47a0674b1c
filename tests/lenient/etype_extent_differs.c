// Each rank's block, of its own length, serves as its etype, and the file comes out right.
// The standard wants equal extents; ROMIO and OMPIO do not check. Like most programs, this one
// ignores the codes of file calls, so only the file tells.
// ranks: 2
// warns: same extent
#include "check.h"

int main(void)
{
    int rank = start(2), mine = 2 + rank, first = 2 * rank, out[3], file[5];
    for (int i = 0; i < mine; i++)
        out[i] = first + i;
    MPI_Datatype block;
    MPI_Type_contiguous(mine, MPI_INT, &block);
    MPI_Type_commit(&block);
    MPI_File fh;
    MPI_File_open(MPI_COMM_WORLD, "data", CREATE_RDWR, MPI_INFO_NULL, &fh);
    MPI_File_set_view(fh, first * sizeof(int), block, block, "native", MPI_INFO_NULL);
    MPI_File_write_all(fh, out, 1, block, MPI_STATUS_IGNORE);
    MPI_File_close(&fh);
    CHECK_EQ(load_file("data", file, sizeof file), sizeof file);
    for (int i = 0; i < 5; i++)
        CHECK_EQ(file[i], i);
    MPI_Type_free(&block);
    return finish();
}
