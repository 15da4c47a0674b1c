// Threads that send, receive and make collective calls at once, and wake each other.
// ranks: 1 2 3
#include "world.h"
#include <pthread.h>

enum { THREADS = 4, ROUNDS = 300, LONG = 30000 };
static MPI_Comm comms[THREADS];

static void *communicate(void *argument)
{
    int thread = (intptr_t) argument, *out = ramp(LONG + ROUNDS, rank), *in = ramp(LONG, 0),
                  is_main;
    CHECK(MPI_Is_thread_main(&is_main) == MPI_SUCCESS && !is_main);
    for (int round = 0; round < ROUNDS; round++) {
        int n = round % 10 ? 1 : LONG, sum;
        MPI_Comm comm;
        MPI_Request request;
        // Now and then the others have time to fall asleep.
        if ((round + rank + thread) % 50 == 0)
            usleep(1500);
        MPI_Comm_dup(comms[thread], &comm);
        MPI_Iallreduce(&round, &sum, 1, MPI_INT, MPI_SUM, comm, &request);
        CHECK_OK(MPI_Sendrecv(out + round, n, MPI_INT, right, thread, in, n, MPI_INT, left,
                 thread, WORLD, MPI_STATUS_IGNORE));
        CHECK_EQ(in[n - 1], left + round + n - 1);
        MPI_Comm_free(&comm);
        CHECK_OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
        CHECK_EQ(sum, size * round);
    }
    free(in), free(out);
    return NULL;
}

static void *complete_later(void *request)
{
    usleep(20000);
    CHECK_OK(MPI_Grequest_complete((intptr_t) request));
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    MPI_Request request;
    join(MPI_THREAD_MULTIPLE);
    for (intptr_t i = 0; i < THREADS; i++) {
        MPI_Comm_dup(WORLD, &comms[i]);
        pthread_create(&threads[i], NULL, communicate, (void *) i);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL), MPI_Comm_free(&comms[i]);

    MPI_Grequest_start(NULL, NULL, NULL, NULL, &request);
    pthread_create(&threads[0], NULL, complete_later, (void *) (intptr_t) request);
    CHECK_OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    pthread_join(threads[0], NULL);
    return MPI_Finalize();
}
