// Closing a file releases what opening it took: a program can open, use and
// close files many more times than it may hold descriptors.
// ranks: 1
#include "check.h"
#include <sys/resource.h>

enum { DESCRIPTORS = 128, ROUNDS = 300 };

int main(void)
{
    start(1);
    make_int_file("data", 4, 30, 1);
    struct rlimit limit;
    CHECK_EQ(getrlimit(RLIMIT_NOFILE, &limit), 0);
    limit.rlim_cur = DESCRIPTORS;
    CHECK_EQ(setrlimit(RLIMIT_NOFILE, &limit), 0);

    for (int round = 0; round < ROUNDS; round++) {
        MPI_File fh;
        int in = 0;
        CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_RDONLY, MPI_INFO_NULL, &fh));
        CHECK_OK(MPI_File_set_view(fh, round % 4 * sizeof(int), MPI_INT, MPI_INT, "native",
                                   MPI_INFO_NULL));
        CHECK_OK(MPI_File_read_shared(fh, &in, 1, MPI_INT, MPI_STATUS_IGNORE));
        CHECK_EQ(in, 30 + round % 4);
        CHECK_OK(MPI_File_close(&fh));
        CHECK(fh == MPI_FILE_NULL);
    }
    return finish();
}
