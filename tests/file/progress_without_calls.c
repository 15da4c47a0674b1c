// Nonblocking and split accesses happen while the caller makes no MPI call, and
// while it waits for a message that is sent only after another rank's completes.
// ranks: 2
#include "routines.h"

#include "files.h"

enum { N = 50000, PATIENCE_SECONDS = 60 };

static int buffer[N];

// Whether every int of the buffer, or of one half of the file, has the value.
static int has_arrived(const struct routine *routine, int value)
{
    static int file[2 * N];
    int arrived = 0;
    if (routine->direction == READS) {
        for (int i = 0; i < N; i++)
            arrived += ((volatile int *) buffer)[i] == -1;
        return arrived == N;
    }
    FILE *plain = fopen("data", "rb");
    CHECK_EQ(fread(file, sizeof(int), 2 * N, plain), 2 * N);
    fclose(plain);
    for (int i = 0; i < 2 * N; i++)
        arrived += file[i] == value;
    return arrived == N;
}

static struct call begin(const struct routine *routine, MPI_File fh, int rank)
{
    if (routine->positioning == SHARED)
        strided_view(fh, 0, 1, 1);
    else
        strided_view(fh, rank, 1, 2);
    for (int i = 0; i < N; i++)
        buffer[i] = 1 + rank;
    struct call call = {fh, 0, buffer, N, MPI_INT};
    CHECK_OK(routine->begin(&call));
    return call;
}

int main(void)
{
    int rank = start(2);
    // Only MPI and the converting command can see into a striped file.
    int sees_writes = getenv("CHECK_STRIPE") == NULL;
    EACH_ROUTINE(routine) {
        if (routine->timing == BLOCKING)
            continue;
        make_int_file("data", 2 * N, -1, 0);
        MPI_File fh = open_file("data", MPI_MODE_RDWR, "cb_buffer_size=65536");
        struct call call = begin(routine, fh, rank);
        if (routine->direction == READS || sees_writes)
            for (int naps = 0; !has_arrived(routine, 1 + rank); naps++) {
                CHECK(naps < PATIENCE_SECONDS * 1000);
                usleep(1000);
            }
        CHECK_OK(routine->end(&call));
        MPI_Barrier(MPI_COMM_WORLD);

        for (int sender = 0; sender < 2; sender++) {
            call = begin(routine, fh, rank);
            if (rank != sender)
                MPI_Recv(NULL, 0, MPI_INT, sender, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            CHECK_OK(routine->end(&call));
            if (rank == sender)
                MPI_Send(NULL, 0, MPI_INT, 1 - sender, 0, MPI_COMM_WORLD);
        }
        CHECK_OK(MPI_File_close(&fh));
    }
    return finish();
}
