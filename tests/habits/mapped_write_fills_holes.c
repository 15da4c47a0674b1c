// A few small values, written near each other into a sparse file that was read before, allocate
// about one page, and not the large folio that the read left in the cache. So does each of many values that lie far apart.
// ranks: 1
// on: core
#include "files.h"
#include <sys/stat.h>

enum { STEP = 2 << 20, STEPS = 32, MOST_FOR_A_WRITE = 16 << 10 };
static int data[STEP / sizeof(int)];

// Every 64 KiB have so many values near each other.
static void write_far_apart(const char *name, int together)
{
    enum { STRIDE = 64 << 10, BLOCKS = STEP * STEPS / STRIDE };
    MPI_File fh = open_file(name, CREATE_RDWR, "");
    CHECK_OK(MPI_File_set_size(fh, STEP * STEPS));
    for (int i = 0; i < STEPS; i++)
        CHECK_OK(MPI_File_read_at(fh, i * STEP, data, STEP, MPI_BYTE, MPI_STATUS_IGNORE));
    memset(data, 1, STEP);
    MPI_Datatype near, tile;
    CHECK_OK(MPI_Type_vector(together, 1, 2, MPI_INT, &near));
    CHECK_OK(MPI_Type_create_resized(near, 0, STRIDE, &tile));
    CHECK_OK(MPI_Type_commit(&tile));
    CHECK_OK(MPI_File_set_view(fh, 0, MPI_INT, tile, "native", MPI_INFO_NULL));
    CHECK_OK(MPI_Type_free(&near));
    CHECK_OK(MPI_Type_free(&tile));
    CHECK_OK(MPI_File_write_at(fh, 0, data, BLOCKS * together, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_sync(fh));
    CHECK_OK(MPI_File_close(&fh));
    struct stat file;
    CHECK_EQ(stat(name, &file), 0);
    CHECK(file.st_blocks * 512 <= BLOCKS * MOST_FOR_A_WRITE);
}

int main(void)
{
    start(1);
    MPI_File fh = open_file("data", CREATE_RDWR, "");
    CHECK_OK(MPI_File_set_size(fh, STEP * STEPS));
    for (int i = 0; i < STEPS; i++)
        CHECK_OK(MPI_File_read_at(fh, i * STEP, data, STEP, MPI_BYTE, MPI_STATUS_IGNORE));
    memset(data, 1, STEP);
    for (int i = 0; i < STEPS; i++) {
        strided_view(fh, i * COUNT_OF(data), 2, 4);
        CHECK_OK(MPI_File_write_at(fh, 0, data, 32, MPI_INT, MPI_STATUS_IGNORE));
    }
    CHECK_OK(MPI_File_sync(fh));
    CHECK_OK(MPI_File_close(&fh));
    struct stat file;
    CHECK_EQ(stat("data", &file), 0);
    CHECK(file.st_blocks * 512 <= STEPS * MOST_FOR_A_WRITE);
    write_far_apart("single", 1);
    write_far_apart("clustered", 16);
    return finish();
}
