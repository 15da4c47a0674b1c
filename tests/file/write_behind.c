// Held writes are seen by their own rank through any handle and by collective calls, keep their
// order, and are in the file after a sync or close, whatever the size of the buffer.
// ranks: 1 3
#include "files.h"

enum { N = 3000 };
static int values[N], got[N];

static void put(MPI_File fh, MPI_Offset at, int value)
{
    CHECK_OK(MPI_File_write_at(fh, at * sizeof value, &value, 1, MPI_INT, MPI_STATUS_IGNORE));
}

static int get(MPI_File fh, MPI_Offset at)
{
    int value = -1;
    CHECK_OK(MPI_File_read_at(fh, at * sizeof value, &value, 1, MPI_INT, MPI_STATUS_IGNORE));
    return value;
}

static void a_rank_sees_its_own_writes(int rank, const char *hints)
{
    char name[16];
    MPI_File held, plain;
    snprintf(name, sizeof name, "own%d", rank);
    CHECK_OK(try_open(MPI_COMM_SELF, name, CREATE_RDWR | MPI_MODE_DELETE_ON_CLOSE, hints, &held));
    CHECK_OK(try_open(MPI_COMM_SELF, name, MPI_MODE_RDWR, "", &plain));
    char visibility[8];
    strcpy(visibility, hint_of(plain, "romio_visibility_immediate"));
    CHECK_HINT(held, "romio_visibility_immediate", visibility);
    for (int i = N - 1; i >= 0; i--)
        put(held, i, -i), put(held, i, i);
    CHECK_EQ(SIZE_OF(held), sizeof values);
    CHECK_EQ(SIZE_OF(plain), sizeof values);
    CHECK_EQ(get(plain, 0), 0);
    put(held, 5, 50);
    put(plain, 5, 500);
    CHECK_EQ(get(held, 5), 500);
    put(held, 2 * N, 1);
    CHECK_EQ(get(held, N + 7), 0);
    CHECK_EQ(get(held, N - 1), N - 1);
    CHECK_OK(MPI_File_close(&plain));
    CHECK_OK(MPI_File_close(&held));
}

// In each round every word has another writer.
static void later_collective_writes_win(int rank, int ranks, const char *hints)
{
    MPI_File fh = open_file("data", CREATE_RDWR, hints);
    for (int round = 0; round < 4; round++) {
        int first = (rank + round) % ranks;
        for (int i = 0; i < N / ranks; i++)
            values[i] = first + i * ranks + (3 - round) * N;
        strided_view(fh, first, 1, ranks);
        CHECK_OK(MPI_File_write_all(fh, values, N / ranks, MPI_INT, MPI_STATUS_IGNORE));
    }
    byte_view(fh, "native");
    CHECK_OK(MPI_File_read_at_all(fh, 0, got, N, MPI_INT, MPI_STATUS_IGNORE));
    for (int i = 0; i < N; i++)
        CHECK_EQ(got[i], i);
    put(fh, N + rank, 7);
    CHECK_OK(MPI_File_set_size(fh, sizeof values));
    CHECK_OK(MPI_File_close(&fh));
    check_counting_file("data", N);
}

// Rank 0 holds a word through a handle of its own, which the last rank then writes collectively.
static void collective_calls_follow_other_handles(int rank, int ranks, const char *hints)
{
    MPI_File own, all = open_file("handles", CREATE_RDWR, hints);
    MPI_File reader = open_file("handles", MPI_MODE_RDONLY, hints);
    CHECK_OK(try_open(MPI_COMM_SELF, "handles", MPI_MODE_RDWR, hints, &own));
    if (rank == 0)
        put(own, ranks - 1, -1);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK_OK(MPI_File_write_at_all(all, rank * sizeof rank, &rank, 1, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_sync(all));
    CHECK_OK(MPI_File_close(&own));
    for (int round = 1; round < 20; round++) {
        int word = round * ranks + rank;
        CHECK_OK(MPI_File_write_at_all(all, word * sizeof word, &word, 1, MPI_INT, MPI_STATUS_IGNORE));
        int next = round * ranks + (rank + 1) % ranks, seen = -1;
        CHECK_OK(MPI_File_read_at_all(reader, next * sizeof next, &seen, 1, MPI_INT, MPI_STATUS_IGNORE));
        CHECK_EQ(seen, next);
    }
    CHECK_OK(MPI_File_close(&reader));
    CHECK_OK(MPI_File_close(&all));
    check_counting_file("handles", 20 * ranks);
}

static void a_checkpoint_drains_in_the_background(int rank, int ranks)
{
    enum { WORDS = 600000 };
    static int part[WORDS];
    MPI_File fh = open_file("checkpoint", CREATE_RDWR, "mpio_write_behind=8m");
    strided_view(fh, rank, 1, ranks);
    for (int step = 0; step < 2; step++) {
        for (int i = 0; i < WORDS; i++)
            part[i] = (step * WORDS + i) * ranks + rank;
        CHECK_OK(MPI_File_write_all(fh, part, WORDS, MPI_INT, MPI_STATUS_IGNORE));
    }
    memset(part, 0, sizeof part);
    CHECK_OK(MPI_File_close(&fh));
    check_counting_file("checkpoint", 2 * WORDS * ranks);
}

int main(void)
{
    int rank = start_any(), ranks = world_size();
    const char *sizes[] = {"mpio_write_behind=4k", "mpio_write_behind=20k", "mpio_write_behind=4m"};
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        a_rank_sees_its_own_writes(rank, sizes[i]);
        later_collective_writes_win(rank, ranks, sizes[i]);
    }
    collective_calls_follow_other_handles(rank, ranks, sizes[2]);
    a_checkpoint_drains_in_the_background(rank, ranks);
    return finish();
}
