// ranks: 2
// on: openmpi
// Only rank 0 knows the header's length, and the others pass 0 to MPI_File_seek_shared. Codes are ignored.
// The ordered records must follow the header and not replace it.
#include "check.h"

int main(void)
{
    int rank = start(2);
    char all[16] = "";
    MPI_File file;
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "out", CREATE_RDWR, MPI_INFO_NULL, &file));
    if (rank == 0)
        CHECK_OK(MPI_File_write(file, "head:", 5, MPI_CHAR, MPI_STATUS_IGNORE));
    MPI_File_seek_shared(file, rank == 0 ? 5 : 0, MPI_SEEK_SET);
    MPI_File_write_ordered(file, rank == 0 ? "aa" : "bb", 2, MPI_CHAR, MPI_STATUS_IGNORE);
    CHECK_OK(MPI_File_close(&file));
    CHECK_EQ(load_file("out", all, sizeof all - 1), 9);
    CHECK(!strcmp(all, "head:aabb"));
    return finish();
}
