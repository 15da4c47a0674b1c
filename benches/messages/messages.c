// Times messages between two ranks, and prints the microseconds of each kind as JSON.
// With an argument it only starts and ends.
#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { MIB = 1 << 20, WINDOW = 16, BATCHES = 15 };

static int rank;
static char out[MIB], in[MIB];

static void ping_pong(int bytes)
{
    if (rank == 0)
        MPI_Send(out, bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    MPI_Recv(in, bytes, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 1)
        MPI_Send(in, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
}

// Several messages in flight one way, then an acknowledgement.
static void stream(int bytes)
{
    static char parts[WINDOW][MIB];
    MPI_Request requests[WINDOW];
    MPI_Status statuses[WINDOW];
    for (int i = 0; i < WINDOW; i++)
        if (rank == 0)
            MPI_Isend(out, bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &requests[i]);
        else
            MPI_Irecv(parts[i], bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &requests[i]);
    MPI_Waitall(WINDOW, requests, statuses);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void barrier(int bytes)
{
    MPI_Barrier(MPI_COMM_WORLD);
}

static void allreduce(int bytes)
{
    MPI_Allreduce(out, in, bytes / sizeof(long), MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
}

static const struct {
    const char *name;
    void (*run)(int bytes);
    int bytes, repeats, operations;
} KINDS[] = {
    {"latency, 8 B", ping_pong, 8, 2000, 2},
    {"ping-pong, 1 MiB", ping_pong, MIB, 20, 2},
    {"stream, 1 MiB", stream, MIB, 3, WINDOW},
    {"barrier", barrier, 0, 2000, 1},
    {"allreduce, 8 B", allreduce, 8, 2000, 1},
    {"allreduce, 1 MiB", allreduce, MIB, 20, 1},
};

// The best of several batches, since noise only adds.
static double microseconds(int kind)
{
    double best = 1e9;
    for (int batch = 0; batch < BATCHES; batch++) {
        MPI_Barrier(MPI_COMM_WORLD);
        double start = MPI_Wtime();
        for (int i = 0; i < KINDS[kind].repeats; i++)
            KINDS[kind].run(KINDS[kind].bytes);
        double time = MPI_Wtime() - start;
        best = time < best ? time : best;
    }
    return best * 1e6 / KINDS[kind].repeats / KINDS[kind].operations;
}

int main(int argc, char **argv)
{
    char library[MPI_MAX_LIBRARY_VERSION_STRING];
    int length, kinds = argc > 1 ? 0 : sizeof KINDS / sizeof *KINDS;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Get_library_version(library, &length);
    if (kinds)
        memset(out, 1, sizeof out);
    if (rank == 0)
        printf("{\"mpio\": %d", strncmp(library, "mpio", 4) == 0);
    for (int kind = 0; kind < kinds; kind++) {
        double time = microseconds(kind);
        if (rank == 0)
            printf(", \"%s\": %g", KINDS[kind].name, time);
    }
    if (rank == 0)
        printf("}\n");
    return MPI_Finalize();
}
