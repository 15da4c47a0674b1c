// Reading a sparse file on tmpfs through a strided view does not allocate its holes.
// ranks: 1
// on: core
#include "files.h"
#include <sys/mman.h>
#include <sys/stat.h>

enum { LEN = 64 << 20, BLOCK = 2, STRIDE = 256 };
static int data[LEN / sizeof(int) / STRIDE * BLOCK];

int main(void)
{
    start(1);
    // Such a file is on tmpfs, and goes away by itself.
    int fd = memfd_create("sparse", 0);
    CHECK_EQ(ftruncate(fd, LEN), 0);
    char name[32];
    snprintf(name, sizeof name, "/proc/self/fd/%d", fd);

    MPI_Status status;
    MPI_File fh = open_file(name, MPI_MODE_RDONLY, "");
    strided_view(fh, 0, BLOCK, STRIDE);
    CHECK_OK(MPI_File_read_at(fh, 0, data, COUNT_OF(data), MPI_INT, &status));
    CHECK_EQ(count_of(&status, MPI_INT), COUNT_OF(data));
    CHECK_OK(MPI_File_close(&fh));
    struct stat file;
    CHECK_EQ(fstat(fd, &file), 0);
    CHECK_EQ(file.st_blocks, 0);
    return finish();
}
