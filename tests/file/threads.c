// Under MPI_THREAD_MULTIPLE, threads use files of their own collectively, and one
// common file independently, all at once.
// ranks: 2
#include "files.h"
#include <pthread.h>

enum { THREADS = 4, ROUNDS = 12, N = 256, WRITERS = 2 * THREADS };

static int rank;
static MPI_Comm comms[THREADS];
static MPI_File interleaved, by_pointer, by_shared_pointer;

static void use_own_file(int thread, int round)
{
    char name[16];
    snprintf(name, sizeof name, "own%d", thread);
    int out[N], in[N];
    for (int i = 0; i < N; i++)
        out[i] = 2 * (round * N + i) + rank;
    MPI_File fh;
    MPI_Request request;
    CHECK_OK(try_open(comms[thread], name, CREATE_RDWR, "cb_buffer_size=512", &fh));
    strided_view(fh, rank, 1, 2);
    CHECK_OK(MPI_File_write_at_all(fh, round * N, out, N, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_iread_at_all(fh, round * N, in, N, MPI_INT, &request));
    CHECK_OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    CHECK_EQ(memcmp(in, out, sizeof in), 0);
    CHECK_OK(MPI_File_close(&fh));
}

static void use_common_files(int thread, int round)
{
    int out[N], first = (round * THREADS + thread) * N;
    for (int i = 0; i < N; i++)
        out[i] = 2 * (first + i) + rank;
    CHECK_OK(MPI_File_write_at(interleaved, first, out, N, MPI_INT, MPI_STATUS_IGNORE));
    int ticket = round * WRITERS + 2 * thread + rank;
    MPI_Request request;
    CHECK_OK(MPI_File_iwrite(by_pointer, &ticket, 1, MPI_INT, &request));
    CHECK_OK(MPI_File_write_shared(by_shared_pointer, &ticket, 1, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
}

static void *work(void *number)
{
    for (int round = 0; round < ROUNDS; round++) {
        use_own_file((long) number, round);
        use_common_files((long) number, round);
    }
    return NULL;
}

static void check_each_ticket_once(const char *name)
{
    int file[ROUNDS * WRITERS], seen[ROUNDS * WRITERS] = {0};
    CHECK_EQ(load_file(name, file, sizeof file), sizeof file);
    for (int i = 0; i < COUNT_OF(file); i++)
        CHECK(file[i] >= 0 && file[i] < COUNT_OF(file) && seen[file[i]]++ == 0);
}

int main(void)
{
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    CHECK_EQ(provided, MPI_THREAD_MULTIPLE);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    interleaved = open_file("interleaved", CREATE_RDWR, "");
    by_pointer = open_file("pointer", CREATE_RDWR, "");
    by_shared_pointer = open_file("shared", CREATE_RDWR, "");
    strided_view(interleaved, rank, 1, 2);
    strided_view(by_pointer, rank, 1, 2);

    pthread_t threads[THREADS];
    for (int t = 0; t < THREADS; t++)
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[t]);
    for (long t = 0; t < THREADS; t++)
        CHECK_EQ(pthread_create(&threads[t], NULL, work, (void *) t), 0);
    for (int t = 0; t < THREADS; t++) {
        pthread_join(threads[t], NULL);
        MPI_Comm_free(&comms[t]);
    }
    CHECK_OK(MPI_File_close(&interleaved));
    CHECK_OK(MPI_File_close(&by_pointer));
    CHECK_OK(MPI_File_close(&by_shared_pointer));

    check_counting_file("interleaved", ROUNDS * WRITERS * N);
    check_counting_file("own0", 2 * ROUNDS * N);
    check_counting_file("own3", 2 * ROUNDS * N);
    check_each_ticket_once("pointer");
    check_each_ticket_once("shared");
    return finish();
}
