// A prefix that names one of ROMIO's drivers never becomes part of the file's name, since libraries
// such as PnetCDF strip it for their own system calls.
// ranks: 2
// on: core stripe mpich
#include "files.h"

int main(void)
{
    int rank = start(2);
    const char *names[] = {"ufs:a", "nfs:b", "gpfs:c", "xfs:d", "panfs:e", "daos:f", "PVFS2:g",
                           "ime:h", "quobyte:i", "testfs:j"};
    // Over a host, the last five send the file to the host's own I/O.
    for (int i = 0; i < COUNT_OF(names) - (is_on_core() ? 0 : 5); i++) {
        MPI_File fh = open_file(names[i], CREATE_RDWR, "");
        CHECK_OK(MPI_File_close(&fh));
        const char *path = strchr(names[i], ':') + 1;
        if (rank == 0) {
            CHECK_EQ(access(names[i], F_OK), -1);
            CHECK_EQ(access(path, F_OK), 0);
            CHECK_OK(MPI_File_delete(names[i], MPI_INFO_NULL));
            CHECK_EQ(access(path, F_OK), -1);
        }
    }
    return finish();
}
