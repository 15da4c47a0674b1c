// When a file cannot grow, data is not lost silently: a write, sync or close
// returns an error, or else the status counts no more than the file holds.
// ranks: 1
#include "check.h"
#include <signal.h>
#include <sys/resource.h>

enum { ROOM = 4096, N = 3 * ROOM };

static char buffer[N];

static void run(const char *name, int collective)
{
    MPI_File fh;
    MPI_Status status;
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, name, CREATE_RDWR, MPI_INFO_NULL, &fh));

    struct rlimit usual, tight;
    CHECK_EQ(getrlimit(RLIMIT_FSIZE, &usual), 0);
    tight = usual;
    tight.rlim_cur = ROOM;
    CHECK_EQ(setrlimit(RLIMIT_FSIZE, &tight), 0);
    int code = collective ? MPI_File_write_all(fh, buffer, N, MPI_BYTE, &status)
                          : MPI_File_write(fh, buffer, N, MPI_BYTE, &status);
    int failed = code != MPI_SUCCESS;
    failed |= MPI_File_sync(fh) != MPI_SUCCESS;
    failed |= MPI_File_close(&fh) != MPI_SUCCESS;
    CHECK_EQ(setrlimit(RLIMIT_FSIZE, &usual), 0);

    if (!failed)
        CHECK(count_of(&status, MPI_BYTE) <= load_file(name, buffer, N));
}

int main(void)
{
    start(1);
    signal(SIGXFSZ, SIG_IGN);
    run("independent", 0);
    run("collective", 1);
    return finish();
}
