// Starts and ends in the way that its argument names.
#include "check.h"

static int is(const char *mode, const char *name) { return strcmp(mode, name) == 0; }

int main(int argc, char **argv)
{
    int rank, size, sum;
    MPI_Request request;
    const char *mode = argv[1];
    if (is(mode, "early"))
        MPI_Barrier(MPI_COMM_WORLD);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    if (is(mode, "parent")) {
        char command[4096];
        snprintf(command, sizeof command, "'%s' count", argv[0]);
        CHECK_EQ(system(command), 0);
    }
    if (is(mode, "stay")) {
        printf("process %d\n", getpid());
        pause();
    }
    if (is(mode, "roots"))
        MPI_Bcast(&sum, 1, MPI_INT, (rank + 1) % size, MPI_COMM_WORLD);
    if (is(mode, "senders"))
        MPI_Bcast(&size, 1, MPI_INT, rank, MPI_COMM_WORLD);
    if (is(mode, "wait") && rank == 1) {
        MPI_Ibarrier(MPI_COMM_WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    if (is(mode, "wait") && rank == 0)
        return MPI_Finalize();
    if (is(mode, "file") || is(mode, "slow file")) {
        MPI_File fh;
        MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &fh);
        usleep(is(mode, "slow file") && rank == 0 ? 1300000 : 0);
        if (rank == 1 || is(mode, "slow file")) {
            MPI_File_iwrite_at_all(fh, 0, &size, 1, MPI_INT, &request);
            MPI_Wait(&request, MPI_STATUS_IGNORE);
        }
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_File_close(&fh);
    }
    if (is(mode, "abort") && rank == 1)
        MPI_Abort(MPI_COMM_WORLD, 3);
    if (is(mode, "skip") && rank == 1)
        return MPI_Finalize();
    if (is(mode, "slow") && rank == 1)
        usleep(1300000);
    if (is(mode, "fatal") && rank == 1)
        MPI_Send(&sum, 1, MPI_INT, size, 0, MPI_COMM_WORLD);

    MPI_Allreduce(&(int){1}, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%d ranks\n", sum);
    MPI_Finalize();
    return is(mode, "late") ? MPI_Barrier(MPI_COMM_WORLD) : 0;
}
