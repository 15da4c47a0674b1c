// A collective call that one rank refuses leaves every rank's file pointer where it was.
// ranks: 2
#include "files.h"

int main(void)
{
    int rank = start(2);
    MPI_File fh = open_file("data", CREATE_RDWR, "");
    MPI_Offset position;
    CHECK_OK(MPI_File_seek(fh, 5, MPI_SEEK_SET));
    CHECK_CLASS(MPI_File_write_all(fh, "abcd", rank == 1 ? -1 : 4, MPI_BYTE, MPI_STATUS_IGNORE),
                MPI_ERR_COUNT);
    CHECK_OK(MPI_File_get_position(fh, &position));
    CHECK_EQ(position, 5);
    CHECK_OK(MPI_File_close(&fh));
    return finish();
}
