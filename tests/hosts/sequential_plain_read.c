// ranks: 2
// on: openmpi
// Each rank opens an input for itself as MPI_MODE_SEQUENTIAL, and reads it front to back with MPI_File_read.
#include "check.h"

int main(void)
{
    start(2);
    make_int_file("input", 12, 100, 1);
    MPI_File file;
    CHECK_OK(MPI_File_open(MPI_COMM_SELF, "input", MPI_MODE_RDONLY | MPI_MODE_SEQUENTIAL, MPI_INFO_NULL, &file));
    for (int i = 0; i < 12; i++) {
        int value = -1;
        CHECK_OK(MPI_File_read(file, &value, 1, MPI_INT, MPI_STATUS_IGNORE));
        CHECK_EQ(value, 100 + i);
    }
    CHECK_OK(MPI_File_close(&file));
    return finish();
}
