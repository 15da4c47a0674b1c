// Several nonblocking collective writes through a finely interleaved view may
// be pending at once; all their data arrives and each status has the full count.
// ranks: 2
#include "check.h"

enum { CALLS = 3, N = 600 };

static int out[CALLS][N], file[2 * CALLS * N];

int main(void)
{
    int rank = start(2);
    MPI_Datatype filetype;
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &filetype);
    MPI_Type_commit(&filetype);

    MPI_File fh;
    MPI_Request requests[CALLS];
    MPI_Status statuses[CALLS];
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "data", CREATE_RDWR, MPI_INFO_NULL, &fh));
    CHECK_OK(MPI_File_set_view(fh, rank * sizeof(int), MPI_INT, filetype, "native", MPI_INFO_NULL));
    for (int call = 0; call < CALLS; call++) {
        for (int i = 0; i < N; i++)
            out[call][i] = 2 * (call * N + i) + rank;
        CHECK_OK(MPI_File_iwrite_at_all(fh, call * N, out[call], N, MPI_INT, &requests[call]));
    }
    CHECK_OK(MPI_Waitall(CALLS, requests, statuses));
    CHECK_OK(MPI_File_close(&fh));

    CHECK_EQ(load_file("data", file, sizeof file), sizeof file);
    for (int i = 0; i < 2 * CALLS * N; i++)
        CHECK_EQ(file[i], i);
    for (int call = 0; call < CALLS; call++)
        CHECK_EQ(count_of(&statuses[call], MPI_INT), N);

    MPI_Type_free(&filetype);
    return finish();
}
