// Positions count the etypes of the view and skip its holes; byte offsets are
// absolute. Calls with an explicit offset do not move the file pointer.
// ranks: 1
#include "check.h"

enum { DISP = 40, TILE = 9 };

int main(void)
{
    start(1);
    int places[4] = {1, 2, 5, 7}, out[8] = {0};
    MPI_Datatype items, filetype;
    MPI_Type_create_indexed_block(4, 1, places, MPI_INT, &items);
    MPI_Type_create_resized(items, 0, TILE * sizeof(int), &filetype);
    MPI_Type_commit(&filetype);

    MPI_File fh;
    MPI_Offset byte, position;
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "data", CREATE_RDWR, MPI_INFO_NULL, &fh));
    CHECK_OK(MPI_File_get_byte_offset(fh, 77, &byte));
    CHECK_EQ(byte, 77);

    CHECK_OK(MPI_File_set_view(fh, DISP, MPI_INT, filetype, "native", MPI_INFO_NULL));
    for (int i = 0; i < 14; i++) {
        CHECK_OK(MPI_File_get_byte_offset(fh, i, &byte));
        CHECK_EQ(byte, DISP + (i / 4 * TILE + places[i % 4]) * sizeof(int));
    }

    int written = 0;
    for (int n = 1; n <= 8; n++) {
        CHECK_OK(MPI_File_write(fh, out, n, MPI_INT, MPI_STATUS_IGNORE));
        written += n;
        CHECK_OK(MPI_File_write_at(fh, 1, out, 2, MPI_INT, MPI_STATUS_IGNORE));
        CHECK_OK(MPI_File_get_position(fh, &position));
        CHECK_EQ(position, written);
    }
    CHECK_OK(MPI_File_seek(fh, -7, MPI_SEEK_CUR));
    CHECK_OK(MPI_File_get_position(fh, &position));
    CHECK_EQ(position, written - 7);
    CHECK_OK(MPI_File_close(&fh));

    MPI_Type_free(&items);
    MPI_Type_free(&filetype);
    return finish();
}
