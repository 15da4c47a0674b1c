// Writing around a large hole allocates no blocks for it, also when the ranks overlap so that
// their bytes add up to the whole range.
// ranks: 2
// on: core nodes-of-1
#include "files.h"
#include <sys/stat.h>

enum { BLOCK = 4 << 20 };

int main(void)
{
    start(2);
    static char out[2 * BLOCK];
    MPI_Datatype ends;
    MPI_Type_vector(2, BLOCK, 3 * BLOCK, MPI_BYTE, &ends);
    MPI_Type_commit(&ends);
    const char *hints[] = {"", "romio_cb_write=enable"};
    for (int h = 0; h < 2; h++) {
        MPI_File fh = open_file("data", CREATE_RDWR | MPI_MODE_DELETE_ON_CLOSE, hints[h]);
        CHECK_OK(MPI_File_set_view(fh, 0, MPI_BYTE, ends, "native", MPI_INFO_NULL));
        CHECK_OK(MPI_File_write_all(fh, out, sizeof out, MPI_BYTE, MPI_STATUS_IGNORE));
        struct stat file;
        CHECK_EQ(stat("data", &file), 0);
        CHECK_EQ(file.st_size, 4 * BLOCK);
        CHECK(file.st_blocks * 512 < 3 * BLOCK);
        CHECK_OK(MPI_File_close(&fh));
    }
    MPI_Type_free(&ends);
    return finish();
}
