// A bit of the access mode that MPI does not define is ignored.
// ranks: 2
// warns: only the bits of MPI_MODE
#include "files.h"

int main(void)
{
    int rank = start(2);
    MPI_File fh = open_file("data", CREATE_RDWR | 1 << 12, "");
    CHECK_OK(MPI_File_write_at_all(fh, 4 * rank, &rank, 1, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_close(&fh));
    check_counting_file("data", 2);
    return finish();
}
