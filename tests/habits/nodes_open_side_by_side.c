// An open that creates nothing takes one round trip to the file server, not two in a row: the other
// nodes open the file while rank 0 does, and only once.
// ranks: 2
// on: nodes-of-1
#include "files.h"
#include <dlfcn.h>
#include <fcntl.h>
#include <stdarg.h>

static int rank, is_watching, opens;

int open64(const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    int mode = va_arg(arguments, int);
    va_end(arguments);
    int (*real)(const char *, int, ...) = dlsym(RTLD_NEXT, "open64");
    if (is_watching && strcmp(path, "data") == 0) {
        opens++;
        close(real(rank == 0 ? "opening0" : "opening1", O_CREAT | O_WRONLY, 0600));
        while (access(rank == 0 ? "opening1" : "opening0", F_OK) != 0)
            usleep(1000);
    }
    return real(path, flags, mode);
}

int main(void)
{
    rank = start(2);
    make_int_file("data", 2, 7, 1);
    is_watching = 1;
    MPI_File fh = open_file("data", MPI_MODE_RDONLY, "");
    int value;
    CHECK_OK(MPI_File_read_at(fh, rank * sizeof value, &value, 1, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_EQ(value, 7 + rank);
    CHECK_OK(MPI_File_close(&fh));
    CHECK_EQ(opens, 1);
    return finish();
}
