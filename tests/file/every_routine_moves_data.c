// Each access routine moves its data at its own kind of position, reports the
// count, and advances its own file pointer and no other.
// ranks: 1 3
#include "routines.h"

#include "files.h"

enum { N = 6, FIRST = 2, MOST_RANKS = 3, SLOTS = FIRST + N * MOST_RANKS + 1, TOTAL = 2 * SLOTS };

static int rank, ranks;

// Each rank accesses N ints after those of the ranks before it. Other pointers lead nowhere.
static void access_in_rank_order(const struct routine *routine, MPI_File fh, int *buffer)
{
    enum positioning how = routine->positioning;
    MPI_Offset mine = FIRST + rank * N, elsewhere = 1000;
    struct call call = {fh, how == EXPLICIT ? mine : elsewhere, buffer, N, MPI_INT};
    CHECK_OK(MPI_File_seek(fh, how == INDIVIDUAL ? mine : elsewhere, MPI_SEEK_SET));
    CHECK_OK(MPI_File_seek_shared(fh, how == SHARED ? FIRST : elsewhere, MPI_SEEK_SET));
    for (int turn = 0; turn < ranks; turn++) {
        if (turn == (routine->coordination == TOGETHER ? 0 : rank)) {
            CHECK_OK(routine->begin(&call));
            CHECK_EQ(POSITION_OF(fh), how == INDIVIDUAL ? mine + N : elsewhere);
            CHECK_OK(routine->end(&call));
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
    CHECK_EQ(count_of(&call.status, MPI_INT), N);
    CHECK_EQ(SHARED_POSITION_OF(fh), how == SHARED ? FIRST + ranks * N : elsewhere);
    if (routine->timing == NONBLOCKING)
        CHECK(call.request == MPI_REQUEST_NULL);
}

int main(void)
{
    rank = start_any();
    ranks = world_size();
    int file[TOTAL], buffer[N + 1];
    EACH_ROUTINE(routine) {
        int writes = routine->direction == WRITES;
        make_int_file("data", TOTAL, 0, 1);
        MPI_File fh = open_file("data", MPI_MODE_RDWR, "");
        strided_view(fh, 1, 1, 2);
        for (int i = 0; i <= N; i++)
            buffer[i] = -(FIRST + rank * N + i);
        access_in_rank_order(routine, fh, buffer);
        CHECK_OK(MPI_File_close(&fh));

        for (int i = 0, slot = FIRST + rank * N; i <= N; i++, slot++)
            CHECK_EQ(buffer[i], writes || i == N ? -slot : 2 * slot + 1);
        CHECK_EQ(load_file("data", file, sizeof file), sizeof file);
        for (int i = 0; i < TOTAL; i++) {
            int slot = i / 2, is_accessed = i % 2 && slot >= FIRST && slot < FIRST + ranks * N;
            CHECK_EQ(file[i], writes && is_accessed ? -slot : i);
        }
    }
    return finish();
}
