// Syncs some data, prints "pid N" on each rank, and then stays busy in one phase for ever.
// When the file "go" appears, rank 1 commits the fault that the second argument names.
#include "check.h"

#include <pthread.h>
#include <signal.h>

enum { RANKS = 3, N = 4096 };

static int is(const char *a, const char *b) { return strcmp(a, b) == 0; }

static void *commit(void *fault)
{
    while (access("go", F_OK) != 0)
        usleep(10000);
    if (is(fault, "kill"))
        raise(SIGKILL);
    if (is(fault, "abort"))
        MPI_Abort(MPI_COMM_WORLD, 42);
    if (is(fault, "exit"))
        _exit(0);
    return NULL;
}

int main(int argc, char **argv)
{
    const char *phase = argv[1];
    int rank, provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (is(argv[2], "stubborn")) {
        signal(SIGINT, SIG_IGN);
        signal(SIGTERM, SIG_IGN);
    }

    static char data[N];
    memset(data, 'a' + rank, N);
    MPI_File file, other;
    MPI_Datatype interleaved;
    MPI_Type_create_resized(MPI_CHAR, 0, RANKS, &interleaved);
    MPI_Type_commit(&interleaved);
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "data", CREATE_RDWR, MPI_INFO_NULL, &file));
    CHECK_OK(MPI_File_set_view(file, rank, MPI_CHAR, interleaved, "native", MPI_INFO_NULL));
    CHECK_OK(MPI_File_write_all(file, data, N, MPI_CHAR, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_sync(file));
    printf("pid %d\n", getpid());
    fflush(stdout);

    pthread_t thread;
    if (rank == 1)
        pthread_create(&thread, NULL, commit, argv[2]);
    for (;;) {
        if (is(phase, "write"))
            MPI_File_write_at_all(file, N, data, N, MPI_CHAR, MPI_STATUS_IGNORE);
        if (is(phase, "open")) {
            MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_RDWR, MPI_INFO_NULL, &other);
            MPI_File_close(&other);
        }
        if (is(phase, "receive") || (is(phase, "finalize") && rank == 1))
            MPI_Recv(data, 1, MPI_CHAR, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (is(phase, "finalize"))
            return MPI_Finalize();
    }
}
