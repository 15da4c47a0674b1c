// At the thread level that the argument picks, the program is told that level, a nonblocking
// collective write happens with no MPI call, and every way of waiting completes it.
#include "files.h"

enum { N = 20000, WAYS = 5, PATIENCE_SECONDS = 60 };

static int out[N];

static int is_in_file(int value)
{
    static int file[2 * N];
    int found = 0;
    FILE *plain = fopen("data", "rb");
    for (int i = fread(file, sizeof(int), 2 * N, plain); i-- > 0;)
        found += file[i] == value;
    fclose(plain);
    return found == N;
}

static void complete(int way, MPI_Request *request, MPI_Status *status)
{
    int done = 0, index;
    while (!done && *request != MPI_REQUEST_NULL)
        CHECK_OK(way == 0   ? MPI_Wait(request, status)
                 : way == 1 ? MPI_Test(request, &done, status)
                 : way == 2 ? MPI_Waitall(1, request, status)
                 : way == 3 ? MPI_Waitany(1, request, &index, status)
                            : MPI_Testsome(1, request, &done, &index, status));
}

int main(int argc, char **argv)
{
    const int levels[] = {MPI_THREAD_SINGLE, MPI_THREAD_FUNNELED, MPI_THREAD_SERIALIZED,
                          MPI_THREAD_MULTIPLE};
    int wanted = levels[atoi(argv[1])], level, rank;
    MPI_Init_thread(&argc, &argv, wanted, &level);
    CHECK_EQ(level, wanted);
    MPI_Query_thread(&level);
    CHECK_EQ(level, wanted);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    MPI_File fh = open_file("data", CREATE_RDWR, "");
    strided_view(fh, rank, 1, 2);
    for (int turn = 0; turn < 2 * WAYS; turn++) {
        MPI_Request request;
        MPI_Status status;
        for (int i = 0; i < N; i++)
            out[i] = 1 + 2 * turn + rank;
        CHECK_OK(MPI_File_iwrite_at_all(fh, 0, out, N, MPI_INT, &request));
        for (int naps = 0; turn < WAYS && !is_in_file(out[0]); naps++) {
            CHECK(naps < PATIENCE_SECONDS * 1000);
            usleep(1000);
        }
        complete(turn % WAYS, &request, &status);
        CHECK_EQ(count_of(&status, MPI_INT), N);
        CHECK(is_in_file(out[0]));
    }
    CHECK_OK(MPI_File_close(&fh));
    return finish();
}
