// A rank that does not find the file of an open puts nothing under its name, even for a moment.
#include "clients.h"
#include <fcntl.h>
#include <sys/stat.h>

static struct statx_timestamp last_change(const char *folder)
{
    struct statx status;
    CHECK_EQ(statx(AT_FDCWD, folder, AT_STATX_FORCE_SYNC, STATX_MTIME, &status), 0);
    return status.stx_mtime;
}

int main(void)
{
    int rank = start(2);
    save_together("data", 1);
    CHECK(rank == 0 || mkdir("empty", 0777) == 0);
    usleep(50000);
    struct statx_timestamp before = last_change(rank ? "empty" : ".");
    MPI_File fh;
    CHECK_CLASS(try_open(MPI_COMM_WORLD, rank ? "empty/data" : "data", MPI_MODE_RDWR, "", &fh), MPI_ERR_NO_SUCH_FILE);
    struct statx_timestamp after = last_change(rank ? "empty" : ".");
    CHECK(rank == 0 || (after.tv_sec == before.tv_sec && after.tv_nsec == before.tv_nsec));
    return finish();
}
