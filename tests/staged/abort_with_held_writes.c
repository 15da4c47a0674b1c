// The last rank holds an independent and a collective write, and then aborts while rank 0 computes.
#include "files.h"
#include <unistd.h>

int main(void)
{
    int rank = start(2);
    MPI_File fh = open_file("data", CREATE_RDWR, "mpio_write_behind=1m");
    CHECK_OK(MPI_File_write_at_all(fh, 0, "last ", 5 * rank, MPI_CHAR, MPI_STATUS_IGNORE));
    if (rank == 0)
        sleep(100);
    CHECK_OK(MPI_File_write_at(fh, 5, "words", 5, MPI_CHAR, MPI_STATUS_IGNORE));
    return MPI_Abort(MPI_COMM_WORLD, 42);
}
