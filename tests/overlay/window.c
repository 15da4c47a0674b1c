// Windows work as they do without mpio. Over TCP, Open MPI 4 refuses them under MPI_THREAD_MULTIPLE.
#include "files.h"

int main(void)
{
    int rank = start(2), theirs = -1;
    MPI_Win window;
    CHECK_OK(MPI_Win_create(&theirs, sizeof theirs, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window));
    CHECK_OK(MPI_Win_fence(0, window));
    CHECK_OK(MPI_Put(&rank, 1, MPI_INT, 1 - rank, 0, 1, MPI_INT, window));
    CHECK_OK(MPI_Win_fence(0, window));
    CHECK_EQ(theirs, 1 - rank);
    CHECK_OK(MPI_Win_free(&window));
    return finish();
}
