// Runs in a file system of about 1 MiB. Every write routine reports the full disk,
// no store through a mapping raises SIGBUS, and a write that fits still works.
#include "attempt.h"

static void nothing(void)
{
}

// Writes into the holes of a file that already has its size.
static void fill_sparse_file(int rank, const char *hints)
{
    enum { N = 1 << 19 };
    static int out[N];
    MPI_File fh = open_file("sparse", CREATE_RDWR | MPI_MODE_DELETE_ON_CLOSE, hints);
    CHECK_OK(MPI_File_set_size(fh, 4 * sizeof out));
    strided_view(fh, 16 * rank, 16, 64);
    CHECK_OK(MPI_File_read_at(fh, 0, out, N, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_CLASS(MPI_File_write_at(fh, 0, out, N, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_NO_SPACE);
    CHECK_CLASS(MPI_File_write_at_all(fh, 0, out, N, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_NO_SPACE);
    CHECK_CLASS(MPI_File_preallocate(fh, 4 * sizeof out), MPI_ERR_NO_SPACE);
    CHECK_OK(MPI_File_close(&fh));
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(void)
{
    int rank = start_any();
    struct fault always = {nothing, nothing};
    check_no_room(always, "no space");
    for (int h = 0; h < COUNT_OF(ATTEMPT_HINTS); h++)
        fill_sparse_file(rank, ATTEMPT_HINTS[h]);
    EACH_ROUTINE(routine)
        if (routine->direction == WRITES)
            CHECK_OK(attempt_write((struct attempt){routine, "", 1 << 14, 4}, always));
    return finish();
}
