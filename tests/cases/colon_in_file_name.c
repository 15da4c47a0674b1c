// A colon that follows no file system prefix is an ordinary part of a name.
// The standard leaves the format of names to the implementation.
// ranks: 1
#include "check.h"

int main(void)
{
    start(1);
    const char *name = "step_08:45.bin";
    int out = 61, in = 0;
    MPI_File fh;
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, name, CREATE_RDWR, MPI_INFO_NULL, &fh));
    CHECK_OK(MPI_File_write(fh, &out, 1, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_close(&fh));
    CHECK_EQ(load_file(name, &in, sizeof in), sizeof in);
    CHECK_EQ(in, out);
    return finish();
}
