// A program keeps its own lock on its output while its writes are flushed, and the other client sees them.
#include "clients.h"
#include <fcntl.h>

int main(void)
{
    int rank = start(2);
    MPI_File fh = open_file("data", CREATE_RDWR, "");
    // A striped file is a folder, which has no bytes to lock.
    int locks = rank == 0 && strcmp(hint_of(fh, "mpio_driver"), "stripe") != 0;
    int fd = locks ? open("data", O_RDWR) : -1;
    if (locks)
        CHECK_EQ(lockf(fd, F_LOCK, 100), 0);
    for (int step = 0; step < 4; step++) {
        int mine = 10 * step + rank, theirs = -1;
        CHECK_OK(MPI_File_write_at(fh, 64 + 4 * rank, &mine, 1, MPI_INT, MPI_STATUS_IGNORE));
        CHECK_OK(MPI_File_write_at_all(fh, 4 * rank, &mine, 1, MPI_INT, MPI_STATUS_IGNORE));
        CHECK_OK(MPI_File_read_at_all(fh, 64 + 4 * (1 - rank), &theirs, 1, MPI_INT, MPI_STATUS_IGNORE));
        CHECK_EQ(theirs, 10 * step + 1 - rank);
    }
    CHECK_OK(MPI_File_preallocate(fh, 8192));
    if (locks) {
        struct flock held = {.l_type = F_WRLCK, .l_len = 1};
        CHECK_EQ(fcntl(fd, F_OFD_GETLK, &held), 0);
        CHECK_EQ(held.l_type, F_WRLCK);
    }
    CHECK_OK(MPI_File_close(&fh));
    return finish();
}
