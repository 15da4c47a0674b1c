// A single call moves more than 2 GiB in full, blocking or nonblocking, and its
// status reports the whole count.
// ranks: 1
// large: 2 GiB of memory, and as much of disk
// on: core uring stripe mpich openmpi
#include "check.h"

enum { N = (1 << 29) + 4096, STEP = 1 << 16 };

// Sets or clears marks spread over the buffer, the last item included.
static void mark(int *buffer, int on)
{
    for (int i = N - 1; i >= 0; i -= STEP)
        buffer[i] = on ? i : -1;
}

static void check_marks(const int *buffer)
{
    for (int i = N - 1; i >= 0; i -= STEP)
        CHECK_EQ(buffer[i], i);
}

int main(void)
{
    start(1);
    int *buffer = calloc(N, sizeof(int));
    CHECK(buffer != NULL);
    mark(buffer, 1);

    MPI_File fh;
    MPI_Status status;
    MPI_Offset size;
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "data", CREATE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
                           MPI_INFO_NULL, &fh));
    CHECK_OK(MPI_File_write_at_all(fh, 0, buffer, N, MPI_INT, &status));
    CHECK_EQ(count_of(&status, MPI_INT), N);
    CHECK_OK(MPI_File_get_size(fh, &size));
    CHECK_EQ(size, N * sizeof(int));

    mark(buffer, 0);
    CHECK_OK(MPI_File_read_at(fh, 0, buffer, N, MPI_INT, &status));
    CHECK_EQ(count_of(&status, MPI_INT), N);
    check_marks(buffer);

    MPI_Request request;
    mark(buffer, 0);
    CHECK_OK(MPI_File_iread_at(fh, 0, buffer, N, MPI_INT, &request));
    CHECK_OK(MPI_Wait(&request, &status));
    CHECK_EQ(count_of(&status, MPI_INT), N);
    check_marks(buffer);

    CHECK_OK(MPI_File_set_size(fh, 0));
    CHECK_OK(MPI_File_close(&fh));
    free(buffer);
    return finish();
}
