// Opens, writes and closes a file again and again with the hints in the argument, while a timer sends signals.
// GlusterFS's client can hang if a request for a lock is interrupted, as by a signal or the end of a ring.
#include <signal.h>
#include <sys/time.h>

#include "files.h"

static void tick(int signal) { (void) signal; }

int main(int argc, char **argv)
{
    int rank = start(2);
    sigaction(SIGALRM, &(struct sigaction) {.sa_handler = tick, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval) {{0, 3000}, {0, 3000}}, NULL);
    for (int round = 0; round < 100; round++) {
        MPI_File fh = open_file("data", CREATE_RDWR, argv[1]);
        int back = -1;
        CHECK_OK(MPI_File_write_at(fh, rank * sizeof round, &round, 1, MPI_INT, MPI_STATUS_IGNORE));
        CHECK_OK(MPI_File_set_atomicity(fh, round % 2));
        CHECK_OK(MPI_File_read_at(fh, rank * sizeof round, &back, 1, MPI_INT, MPI_STATUS_IGNORE));
        CHECK_EQ(back, round);
        CHECK_OK(MPI_File_close(&fh));
    }
    setitimer(ITIMER_REAL, &(struct itimerval) {0}, NULL);
    return finish();
}
