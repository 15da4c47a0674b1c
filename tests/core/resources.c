// Ranks that wait sleep, and memory grows neither with the pairs of ranks nor with time.
// ranks: 2 64
#include "world.h"
#include <malloc.h>

// Rank 0 lets the others wait until it has seen each of them asleep.
static void waiting_ranks_sleep(void)
{
    int pids[size], pid = getpid();
    MPI_Gather(&pid, 1, MPI_INT, pids, 1, MPI_INT, 0, WORLD);
    for (int r = 1; rank == 0 && r < size; r++) {
        char path[64], state = 0;
        snprintf(path, sizeof path, "/proc/%d/stat", pids[r]);
        for (; state != 'S'; usleep(1000)) {
            FILE *file = fopen(path, "r");
            CHECK_EQ(fscanf(file, "%*d (%*[^)]) %c", &state), 1);
            fclose(file);
        }
    }
}

static void objects_leave_nothing_behind(void)
{
    size_t before = 0;
    for (int i = 0; i < 20000; i++) {
        MPI_Comm comm;
        MPI_Request request;
        MPI_Datatype type = alternate_ints(2);
        int values[4] = {0};
        if (i == 100)
            before = mallinfo2().uordblks;
        MPI_Comm_dup(MPI_COMM_SELF, &comm);
        MPI_Isend(values, 1, type, 0, 0, comm, &request);
        MPI_Recv(values + 1, 1, type, 0, 0, comm, MPI_STATUS_IGNORE);
        MPI_Comm_free(&comm), MPI_Type_free(&type);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    CHECK(mallinfo2().uordblks < before + 65536);
}

// The job's memory is what its mapping spans, since all of it may be touched.
static void shared_memory_is_linear_in_the_ranks(void)
{
    char line[512];
    unsigned long start = 0, end = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps))
        if (strstr(line, "mpio-job"))
            sscanf(line, "%lx-%lx", &start, &end);
    fclose(maps);
    CHECK(start < end && end - start < size * (1UL << 20));
}

int main(void)
{
    join(MPI_THREAD_SINGLE);
    RUN(waiting_ranks_sleep);
    RUN(shared_memory_is_linear_in_the_ranks);
    if (rank == 0)
        objects_leave_nothing_behind();
    return MPI_Finalize();
}
