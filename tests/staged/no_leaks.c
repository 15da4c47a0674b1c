// Usage: no_leaks ROUNDS. Each round opens a file, sets a view, completes a request and
// meets an error. After a warm-up, the process gains no memory, descriptor or thread.
// Run it with GLIBC_TUNABLES=glibc.malloc.tcache_count=0. Otherwise each thread's cache of freed
// blocks goes on filling for some 100,000 rounds, which looks like a leak.
#include "files.h"
#include "process.h"
#include <glob.h>
#include <malloc.h>

enum { WARM_UP = 1000, N = 16, MESSAGES_KEPT = 4096 };
// The slack covers the pages of threads that start late, and gaps in the heap.
enum { SLACK_KIB = 256 };
// Addresses for the stacks of threads that start late.
enum { STACKS_KIB = 20 << 10 };

// The kernel starts and ends the workers of io_uring as it likes, so they do not count.
static int own_threads(void)
{
    glob_t paths;
    int count = 0;
    CHECK_EQ(glob("/proc/self/task/*/comm", 0, NULL, &paths), 0);
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        char name[32];
        FILE *file = fopen(paths.gl_pathv[i], "r");
        if (!file)
            continue;
        count += fgets(name, sizeof name, file) && strncmp(name, "iou-", 4);
        fclose(file);
    }
    globfree(&paths);
    return count;
}

static void meet_an_error(MPI_File fh, int round)
{
    CHECK_CLASS(MPI_File_seek(fh, -1 - round, MPI_SEEK_SET), MPI_ERR_ARG);
}

// From now on, each new message takes the place of the oldest.
static void fill_the_table_of_messages(void)
{
    MPI_File fh = open_file("data", CREATE_RDWR, "");
    for (int round = 0; round < MESSAGES_KEPT; round++)
        meet_an_error(fh, round);
    CHECK_OK(MPI_File_close(&fh));
}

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
    meet_an_error(fh, round);
    CHECK_OK(MPI_File_close(&fh));
}

int main(int argc, char **argv)
{
    // A new arena would take 64 MiB of addresses whenever two threads happen to meet in malloc.
    mallopt(M_ARENA_MAX, 1);
    int rank = start_any(), rounds = atoi(argv[1]);
    fill_the_table_of_messages();
    for (int round = 0; round < WARM_UP; round++)
        use_a_file(rank, round);
    long memory = status_number("RssAnon: %ld"), threads = own_threads();
    long mapped = status_number("VmSize: %ld");
    int descriptors = open_descriptors();
    for (int round = 0; round < rounds; round++)
        use_a_file(rank, round);

    long gained = status_number("RssAnon: %ld") - memory;
    printf("rank %d gained %ld KiB\n", rank, gained);
    CHECK(gained < SLACK_KIB);
    CHECK(status_number("VmSize: %ld") - mapped < STACKS_KIB);
    CHECK(own_threads() <= threads + 2);
    CHECK_EQ(open_descriptors(), descriptors);
    return finish();
}
