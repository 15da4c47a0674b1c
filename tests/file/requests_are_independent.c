// Starting a nonblocking collective waits for no other rank, and ranks may start
// those of different files in different orders. A freed request still completes.
// ranks: 3
#include "files.h"

enum { N = 3000 };

static int out[N];

int main(void)
{
    int rank = start(3);
    const char *names[] = {"first", "second", "third"};
    MPI_File files[3];
    MPI_Request requests[3];
    for (int f = 0; f < 3; f++) {
        files[f] = open_file(names[f], CREATE_RDWR, "cb_buffer_size=4096");
        strided_view(files[f], rank, 1, 3);
    }
    for (int i = 0; i < N; i++)
        out[i] = 3 * i + rank;

    if (rank > 0)
        MPI_Recv(NULL, 0, MPI_INT, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int i = 0; i < 2; i++)
        CHECK_OK(MPI_File_iwrite_all(files[(i + rank) % 2], out, N, MPI_INT, &requests[i]));
    if (rank < 2)
        MPI_Ssend(NULL, 0, MPI_INT, rank + 1, 0, MPI_COMM_WORLD);
    CHECK_OK(MPI_Wait(&requests[0], MPI_STATUS_IGNORE));
    CHECK_OK(MPI_Wait(&requests[1], MPI_STATUS_IGNORE));

    CHECK_OK(MPI_File_iwrite(files[2], out, N, MPI_INT, &requests[2]));
    CHECK_OK(MPI_Request_free(&requests[2]));
    for (int f = 0; f < 3; f++) {
        CHECK_OK(MPI_File_close(&files[f]));
        check_counting_file(names[f], 3 * N);
    }
    return finish();
}
