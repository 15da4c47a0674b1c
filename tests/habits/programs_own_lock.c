// A program that holds a lock on its output, on a part or on the whole, can still write it: plainly,
// through a view with holes, and in atomic mode. It keeps the lock until the close.
// ranks: 1
// on: core nfs posix-direct
#include "files.h"
#include <fcntl.h>

enum { N = 4096 };

int main(void)
{
    static int out[2][N];
    start(1);
    for (int i = 0; i < 2 * N; i++)
        out[i % 2][i / 2] = i;
    for (int turn = 0; turn < 4; turn++) {
        int fd = open("data", O_RDWR | O_CREAT | O_TRUNC, 0666);
        CHECK_EQ(lockf(fd, F_LOCK, turn % 2 * 100), 0);
        MPI_File fh = open_file("data", MPI_MODE_RDWR, "");
        CHECK_OK(MPI_File_set_atomicity(fh, turn / 2));
        CHECK_OK(MPI_File_write(fh, out, N, MPI_INT, MPI_STATUS_IGNORE));
        for (int first = 0; first < 2; first++) {
            strided_view(fh, first, 1, 2);
            CHECK_OK(MPI_File_write(fh, out[first], N, MPI_INT, MPI_STATUS_IGNORE));
        }
        CHECK_OK(MPI_File_preallocate(fh, sizeof out));
        struct flock held = {.l_type = F_WRLCK, .l_len = 1};
        CHECK_EQ(fcntl(fd, F_OFD_GETLK, &held), 0);
        CHECK_EQ(held.l_type, F_WRLCK);
        CHECK_OK(MPI_File_close(&fh));
        close(fd);
        check_counting_file("data", 2 * N);
    }
    return finish();
}
