// A file that is open for sequential access can be preallocated.
// ranks: 2
// warns: cannot be preallocated
#include "files.h"

int main(void)
{
    start(2);
    MPI_File fh = open_file("data", MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_SEQUENTIAL, "");
    CHECK_OK(MPI_File_preallocate(fh, 100));
    CHECK_EQ(SIZE_OF(fh), 100);
    CHECK_OK(MPI_File_close(&fh));
    return finish();
}
