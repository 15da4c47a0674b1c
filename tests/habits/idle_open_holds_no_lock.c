// Other programs can lock a file that is open for writing: before the first write, at once after a
// sync, and some time after the last write. A second, idle open does not stop the first from sieving.
// ranks: 1
// on: nfs posix-direct
#include "files.h"
#include <dlfcn.h>
#include <fcntl.h>

enum { N = 20000 };

static _Atomic int writes;

ssize_t pwrite(int fd, const void *bytes, size_t len, off_t offset)
{
    writes++;
    return ((ssize_t (*)(int, const void *, size_t, off_t)) dlsym(RTLD_NEXT, "pwrite"))(fd, bytes, len, offset);
}

static int is_free(int fd)
{
    struct flock whole = {.l_type = F_WRLCK};
    CHECK_EQ(fcntl(fd, F_OFD_GETLK, &whole), 0);
    return whole.l_type == F_UNLCK;
}

int main(void)
{
    static int out[N];
    start(1);
    MPI_File fh = open_file("data", CREATE_RDWR, ""), idle = open_file("data", MPI_MODE_RDWR, "");
    int other = open("data", O_RDWR);
    CHECK(is_free(other));
    CHECK_OK(MPI_File_write(idle, out, 1, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_sync(idle));
    CHECK(is_free(other));
    CHECK_OK(MPI_File_write(idle, out, 1, MPI_INT, MPI_STATUS_IGNORE));
    while (!is_free(other))
        usleep(10000);
    if (strcmp(hint_of(fh, "mpio_driver"), "nfs") == 0) {
        strided_view(fh, 0, 1, 2);
        writes = 0;
        CHECK_OK(MPI_File_write(fh, out, N, MPI_INT, MPI_STATUS_IGNORE));
        CHECK_EQ(writes, 1);
    }
    CHECK_OK(MPI_File_close(&idle));
    CHECK_OK(MPI_File_close(&fh));
    return finish();
}
