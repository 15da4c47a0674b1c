// A thousand nonblocking writes may be pending at once. Each advances the file
// pointer when it is started, so the data lands in call order.
// ranks: 2
#include "check.h"

enum { REQUESTS = 1000, WIDTH = 4, N = REQUESTS * WIDTH };

static int out[N], file[2 * N];
static MPI_Request requests[REQUESTS];
static MPI_Status statuses[REQUESTS];

int main(void)
{
    int rank = start(2);
    for (int i = 0; i < N; i++)
        out[i] = rank * N + i;

    MPI_File fh;
    MPI_Offset position;
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "data", CREATE_RDWR, MPI_INFO_NULL, &fh));
    CHECK_OK(MPI_File_set_view(fh, rank * sizeof out, MPI_INT, MPI_INT, "native", MPI_INFO_NULL));
    for (int i = 0; i < REQUESTS; i++)
        CHECK_OK(MPI_File_iwrite(fh, out + i * WIDTH, WIDTH, MPI_INT, &requests[i]));
    CHECK_OK(MPI_File_get_position(fh, &position));
    CHECK_EQ(position, N);

    CHECK_OK(MPI_Waitall(REQUESTS, requests, statuses));
    for (int i = 0; i < REQUESTS; i++)
        CHECK_EQ(count_of(&statuses[i], MPI_INT), WIDTH);
    CHECK_OK(MPI_File_close(&fh));

    CHECK_EQ(load_file("data", file, sizeof file), sizeof file);
    for (int i = 0; i < 2 * N; i++)
        CHECK_EQ(file[i], i);
    return finish();
}
