// ranks: 2
// on: openmpi
// Each rank gives a sequential file a view with a displacement of its own, and writes through it.
#include "files.h"

int main(void)
{
    int rank = start(2);
    MPI_File file = open_file("out", MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_SEQUENTIAL, "");
    CHECK_OK(MPI_File_set_view(file, 4 * rank, MPI_INT, MPI_INT, "native", MPI_INFO_NULL));
    CHECK_OK(MPI_File_write(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_close(&file));
    check_counting_file("out", 2);
    return finish();
}
