// With the default view MPI_SEEK_END is relative to the size of the file, for
// small files and for files of many megabytes alike.
// ranks: 1
#include "check.h"

int main(void)
{
    start(1);
    MPI_File fh;
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "data", CREATE_RDWR, MPI_INFO_NULL, &fh));

    MPI_Offset sizes[4] = {9, 70001, (8 << 20), (37 << 20) + 11};
    for (int i = 0; i < 4; i++) {
        MPI_Offset position, size;
        CHECK_OK(MPI_File_set_size(fh, sizes[i]));
        CHECK_OK(MPI_File_seek(fh, -4, MPI_SEEK_END));
        CHECK_OK(MPI_File_get_position(fh, &position));
        CHECK_EQ(position, sizes[i] - 4);

        CHECK_OK(MPI_File_seek(fh, 0, MPI_SEEK_END));
        CHECK_OK(MPI_File_write(fh, "end", 3, MPI_BYTE, MPI_STATUS_IGNORE));
        CHECK_OK(MPI_File_get_size(fh, &size));
        CHECK_EQ(size, sizes[i] + 3);
    }

    CHECK_OK(MPI_File_close(&fh));
    return finish();
}
