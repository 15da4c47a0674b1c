// A file has one split collective at a time. A call out of order fails, and
// leaves the pending one to end as usual.
// ranks: 2
#include "files.h"

int main(void)
{
    int rank = start(2), other = -1;
    MPI_Status status;
    MPI_File fh = open_file("data", CREATE_RDWR, "mpio_strict=true");
    strided_view(fh, rank, 1, 2);
    CHECK_FAILS(MPI_File_write_all_end(fh, &rank, &status));

    CHECK_OK(MPI_File_write_all_begin(fh, &rank, 1, MPI_INT));
    CHECK_FAILS(MPI_File_write_all_begin(fh, &other, 1, MPI_INT));
    CHECK_FAILS(MPI_File_read_at_all_begin(fh, 0, &other, 1, MPI_INT));
    CHECK_FAILS(MPI_File_read_all_end(fh, &rank, &status));
    CHECK_OK(MPI_File_write_all_end(fh, &rank, &status));
    CHECK_EQ(count_of(&status, MPI_INT), 1);
    CHECK_FAILS(MPI_File_write_all_end(fh, &rank, &status));

    CHECK_EQ(POSITION_OF(fh), 1);
    CHECK_OK(MPI_File_close(&fh));
    check_counting_file("data", 2);
    return finish();
}
