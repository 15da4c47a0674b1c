// Each rank has its own copy of an input, under one name in its own folder, and reads it
// collectively. The standard wants one file; ROMIO and OMPIO do not check.
// ranks: 2
// warns: must open the same file
#include "check.h"
#include <sys/stat.h>
#include <unistd.h>

int main(void)
{
    int rank = start(2), in[4];
    const char *folder = rank ? "disk1" : "disk0";
    CHECK_EQ(mkdir(folder, 0777), 0);
    MPI_Barrier(MPI_COMM_WORLD);
    make_int_file("disk0/input", 8, 0, 1);
    make_int_file("disk1/input", 8, 0, 1);
    CHECK_EQ(chdir(folder), 0);
    MPI_File fh;
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "input", MPI_MODE_RDONLY, MPI_INFO_NULL, &fh));
    CHECK_OK(MPI_File_read_at_all(fh, rank * sizeof in, in, 4, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_close(&fh));
    for (int i = 0; i < 4; i++)
        CHECK_EQ(in[i], 4 * rank + i);
    CHECK_EQ(chdir(".."), 0);
    return finish();
}
