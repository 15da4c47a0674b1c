// The names that ROMIO gave its requests before MPI-2 still work.
// ranks: 1
// on: core
#include "files.h"
#include <mpio.h>

int main(void)
{
    start(1);
    int out[2] = {0, 1}, in[2] = {0}, done = 0;
    MPI_File fh = open_file("data", CREATE_RDWR, "");
    MPIO_Request request;
    MPI_Status status;
    CHECK_OK(MPI_File_iwrite_at(fh, 0, out, 2, MPI_INT, &request));
    CHECK_OK(MPIO_Wait(&request, &status));
    CHECK_EQ(count_of(&status, MPI_INT), 2);
    CHECK_OK(MPI_File_iread_at(fh, 0, in, 2, MPI_INT, &request));
    while (!done)
        CHECK_OK(MPIO_Test(&request, &done, &status));
    CHECK_EQ(in[1], 1);
    CHECK_OK(MPI_File_close(&fh));
    return finish();
}
