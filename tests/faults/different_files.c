// Under mpio_strict, ranks that name different files in one open are refused.
// Two names for one file are fine.
// ranks: 3
#include "files.h"

int main(void)
{
    int rank = start(3);
    make_int_file("one", 4, 0, 1);
    make_int_file("other", 4, 0, 1);
    MPI_File fh;
    int code = try_open(MPI_COMM_WORLD, rank == 2 ? "other" : "one", MPI_MODE_RDWR, "mpio_strict=true", &fh);
    CHECK_CLASS(code, MPI_ERR_NOT_SAME);
    CHECK_SAYS(code, "other");
    CHECK_SAYS(code, "rank 2");

    fh = open_file(rank == 2 ? "./one" : "one", MPI_MODE_RDWR, "mpio_strict=true");
    CHECK_OK(MPI_File_close(&fh));
    return finish();
}
