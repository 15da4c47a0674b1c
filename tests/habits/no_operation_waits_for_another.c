// While a large nonblocking write cannot finish, small ones do: to another file, to another range of
// the same file, and through the shared pointer from another node. The large one stalls in its system call.
// ranks: 2
// on: core mpich
#include "files.h"
#include <dlfcn.h>
#include <unistd.h>

enum { LARGE = 4 << 20 };

static _Atomic int is_stalled = 1;

ssize_t pwrite(int fd, const void *bytes, size_t len, off_t offset)
{
    while (len == LARGE && is_stalled)
        usleep(1000);
    return ((ssize_t (*)(int, const void *, size_t, off_t)) dlsym(RTLD_NEXT, "pwrite"))(fd, bytes, len, offset);
}

static void finishes(MPI_Request *request)
{
    CHECK_OK(MPI_Wait(request, MPI_STATUS_IGNORE));
}

int main(void)
{
    int rank = start(2), done;
    static char bytes[LARGE];
    MPI_Request large, small;
    MPI_File big, log = open_file("log", CREATE_RDWR, "mpio_ranks_per_node=1");
    if (rank == 0) {
        CHECK_OK(try_open(MPI_COMM_SELF, "big", CREATE_RDWR, "", &big));
        CHECK_OK(MPI_File_set_atomicity(big, 1));
        CHECK_OK(MPI_File_iwrite_at(big, 0, bytes, LARGE, MPI_BYTE, &large));
        CHECK_OK(MPI_File_iwrite_at(log, 100, bytes, 8, MPI_BYTE, &small));
        finishes(&small);
        CHECK_OK(MPI_File_iwrite_at(big, LARGE, bytes, 8, MPI_BYTE, &small));
        finishes(&small);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1) {
        CHECK_OK(MPI_File_iwrite_shared(log, bytes, 8, MPI_BYTE, &small));
        finishes(&small);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        CHECK_OK(MPI_Test(&large, &done, MPI_STATUS_IGNORE));
        CHECK(!done);
        is_stalled = 0;
        finishes(&large);
        CHECK_EQ(SIZE_OF(big), LARGE + 8);
        CHECK_OK(MPI_File_close(&big));
    }
    CHECK_OK(MPI_File_close(&log));
    return finish();
}
