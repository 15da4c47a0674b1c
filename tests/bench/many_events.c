// Makes so many small reads, and checks that no rank's memory grows with them, up to the end of the
// close. A second argument limits the size of the files that the ranks write.
#include "files.h"
#include "process.h"

enum { MOST_GROWTH_KIB = 3 << 10 };

static void read_often(long calls)
{
    long word;
    MPI_File file = open_file("data", CREATE_RDWR, "");
    for (long i = 0; i < calls; i++)
        CHECK_OK(MPI_File_read_at(file, 8 * i, &word, 1, MPI_LONG, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_close(&file));
}

int main(int argc, char **argv)
{
    start_any();
    read_often(10);
    if (argc > 2)
        set_limit(RLIMIT_FSIZE, atol(argv[2]));
    long before = status_number("VmHWM: %ld");
    read_often(atol(argv[1]));
    long growth = status_number("VmHWM: %ld") - before;
    CHECK_EQ(growth > MOST_GROWTH_KIB ? growth : 0, 0);
    return MPI_Finalize();
}
