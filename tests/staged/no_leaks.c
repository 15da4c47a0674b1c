// Usage: no_leaks ROUNDS. Each round opens a file, sets a view, completes a request and
// meets an error. After a warm-up, the process gains no memory, descriptor or thread.
#include "files.h"
#include "process.h"

// The slack covers the table of error messages, which fills up and then stays.
enum { WARM_UP = 1000, N = 16, SLACK_KIB = 1024 };

static void use_a_file(int rank, int round)
{
    int values[N] = {0};
    MPI_Request request;
    MPI_File fh = open_file("data", CREATE_RDWR, round % 64 ? "" : "romio_cb_write=enable");
    strided_view(fh, rank, 1, 2 + round % 100);
    if (round % 2)
        CHECK_OK(MPI_File_iread_at(fh, 0, values, N, MPI_INT, &request));
    else
        CHECK_OK(MPI_File_iwrite_all(fh, values, N, MPI_INT, &request));
    CHECK_OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    CHECK_CLASS(MPI_File_seek(fh, -1 - round, MPI_SEEK_SET), MPI_ERR_ARG);
    CHECK_OK(MPI_File_close(&fh));
}

int main(int argc, char **argv)
{
    int rank = start_any(), rounds = atoi(argv[1]);
    for (int round = 0; round < WARM_UP; round++)
        use_a_file(rank, round);
    long memory = status_number("RssAnon: %ld"), threads = status_number("Threads: %ld");
    long mapped = status_number("VmSize: %ld");
    int descriptors = open_descriptors();
    for (int round = 0; round < rounds; round++)
        use_a_file(rank, round);

    long gained = status_number("RssAnon: %ld") - memory;
    printf("rank %d gained %ld KiB\n", rank, gained);
    CHECK(gained < SLACK_KIB);
    // One more arena of malloc takes 64 MiB of addresses; a page for each round takes more.
    CHECK(status_number("VmSize: %ld") - mapped < 80 << 10);
    CHECK(status_number("Threads: %ld") <= threads + 2);
    CHECK_EQ(open_descriptors(), descriptors);
    return finish();
}
