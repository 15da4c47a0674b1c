// Lustre answers a request for a lock with EDEADLK when threads of two ranks wait for each other's
// ranges, although both ranges are about to be released. The access then waits, and does not fail.
// ranks: 2
// on: core nfs stripe
#include "files.h"
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>

enum { N = 100, REFUSALS = 3 };

static _Atomic int refusals_left;

int fcntl(int fd, int command, ...)
{
    va_list arguments;
    va_start(arguments, command);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    if (command == F_OFD_SETLK && ((struct flock *) argument)->l_type != F_UNLCK && refusals_left > 0) {
        refusals_left--;
        errno = EDEADLK;
        return -1;
    }
    int (*real)(int, int, ...) = dlsym(RTLD_NEXT, "fcntl");
    return real(fd, command, argument);
}

int main(void)
{
    int rank = start(2), out[N];
    for (int i = 0; i < N; i++)
        out[i] = 2 * i + rank;
    MPI_File fh = open_file("data", CREATE_RDWR, "");
    strided_view(fh, rank, 1, 2);
    CHECK_OK(MPI_File_set_atomicity(fh, 1));
    refusals_left = REFUSALS;
    CHECK_OK(MPI_File_write_at(fh, 0, out, N, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_EQ(refusals_left, 0);
    CHECK_OK(MPI_File_close(&fh));
    check_counting_file("data", 2 * N);
    return finish();
}
