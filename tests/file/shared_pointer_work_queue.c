// Concurrent reads at the shared pointer hand out each record once. Ordered
// accesses of any sizes follow the order of ranks. Neither needs a helper file, except
// across nodes below MPI_THREAD_MULTIPLE, for which a test sets CHECK_POINTER_FILE.
// ranks: 4
#include "files.h"
#include <glob.h>

enum { RECORDS = 600, PENDING = 3, ROUNDS = 20, LONGEST = 70000 };

static void each_record_is_read_once(void)
{
    int seen[RECORDS] = {0}, in[PENDING], got = PENDING;
    make_int_file("data", 2 * RECORDS, 0, 1);
    MPI_File fh = open_file("data", MPI_MODE_RDONLY, "");
    strided_view(fh, 1, 1, 2);
    while (got == PENDING) {
        MPI_Request requests[PENDING];
        MPI_Status statuses[PENDING];
        for (int i = 0; i < PENDING; i++)
            CHECK_OK(MPI_File_iread_shared(fh, &in[i], 1, MPI_INT, &requests[i]));
        CHECK_OK(MPI_Waitall(PENDING, requests, statuses));
        for (got = 0; got < PENDING && count_of(&statuses[got], MPI_INT) == 1; got++) {
            CHECK(got == 0 || in[got] > in[got - 1]);
            seen[in[got] / 2]++;
        }
    }
    MPI_Allreduce(MPI_IN_PLACE, seen, RECORDS, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    for (int i = 0; i < RECORDS; i++)
        CHECK_EQ(seen[i], 1);

    glob_t files;
    CHECK_EQ(glob("*", GLOB_PERIOD, NULL, &files), 0);
    CHECK_EQ(files.gl_pathc, getenv("CHECK_POINTER_FILE") ? 4 : 3);
    globfree(&files);
    CHECK_OK(MPI_File_close(&fh));
}

static void ordered_records_follow_the_ranks(int rank)
{
    static int out[LONGEST];
    const int lengths[] = {1, 0, 3, 17, 0, 1000, 2, LONGEST, 5};
    int total = 0;
    MPI_File fh = open_file("ordered", CREATE_RDWR, "");
    for (int round = 0; round < ROUNDS; round++) {
        int mine = 0;
        for (int r = 0; r < 4; r++) {
            int length = lengths[(4 * round + r) % COUNT_OF(lengths)];
            for (; r == rank && mine < length; mine++)
                out[mine] = total + mine;
            total += length;
        }
        CHECK_OK(MPI_File_write_ordered(fh, out, mine, MPI_INT, MPI_STATUS_IGNORE));
    }
    // An independent access after an ordered one sees the pointer that all ranks left.
    if (rank == 2)
        CHECK_OK(MPI_File_write_shared(fh, &total, 1, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_close(&fh));
    check_counting_file("ordered", total + 1);
}

int main(void)
{
    int rank = start(4);
    each_record_is_read_once();
    ordered_records_follow_the_ranks(rank);
    return finish();
}
