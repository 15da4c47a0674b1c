// One-sided communication, with every kind of window and of epoch.
// ranks: 1 2 4
#include "world.h"

enum { N = 200000 };
static MPI_Win win;
static int *mine;

static void fences_complete_strided_accesses(void)
{
    int *out = ramp(N, rank), *in = ramp(N, 0);
    MPI_Datatype type = alternate_ints(N / 2);
    memset(mine, 0, N * sizeof(int));
    CHECK_OK(MPI_Win_fence(MPI_MODE_NOPRECEDE, win));
    CHECK_OK(MPI_Put(out, N / 2, MPI_INT, right, 0, 1, type, win));
    for (int r = 0; r < size; r++)
        CHECK_OK(MPI_Accumulate(out, 1, type, r, 1, 1, type, MPI_SUM, win));
    CHECK_OK(MPI_Win_fence(0, win));
    for (int i = 0; i < N / 2; i++)
        CHECK(mine[2 * i] == left + i && mine[2 * i + 1] == size * 2 * i + size * (size - 1) / 2);
    CHECK_OK(MPI_Get_c(in + 1, 1, type, right, 0, 1, type, win));
    CHECK_OK(MPI_Win_fence(MPI_MODE_NOSUCCEED, win));
    for (int i = 0; i < N / 2; i++)
        CHECK(in[2 * i] == 2 * i && in[2 * i + 1] == rank + i);
    MPI_Type_free(&type);
    free(in), free(out);
}

static void the_receiving_side_may_be_larger(void)
{
    int two[2] = {5, 6}, four[4] = {0}, old[4] = {0};
    mine[0] = mine[1] = mine[2] = mine[3] = 1;
    CHECK_OK(MPI_Win_fence(0, win));
    CHECK_OK(MPI_Put(two, 2, MPI_INT, right, 0, 4, MPI_INT, win));
    CHECK_CLASS(MPI_Win_lock(MPI_LOCK_SHARED, right, 0, win), MPI_ERR_RMA_SYNC);
    CHECK_OK(MPI_Win_fence(0, win));
    CHECK_OK(MPI_Accumulate(two, 2, MPI_INT, right, 0, 4, MPI_INT, MPI_SUM, win));
    CHECK_OK(MPI_Get_accumulate(two, 1, MPI_INT, old, 4, MPI_INT, right, 0, 3, MPI_INT, MPI_REPLACE, win));
    CHECK_OK(MPI_Win_fence(0, win));
    CHECK_OK(MPI_Get(four, 4, MPI_INT, right, 0, 3, MPI_INT, win));
    CHECK_OK(MPI_Win_fence(MPI_MODE_NOSUCCEED, win));
    CHECK(old[0] == 10 && old[1] == 12 && old[2] == 1 && old[3] == 0);
    CHECK(four[0] == 5 && four[1] == 12 && four[2] == 1 && four[3] == 0 && mine[3] == 1);
}

static void neighbours_post_and_start(void)
{
    MPI_Group all, origin, target;
    MPI_Win_get_group(win, &all);
    MPI_Group_incl(all, 1, &left, &origin), MPI_Group_incl(all, 1, &right, &target);
    for (int round = 0, done = 0; round < 2; round++) {
        int value = rank + round;
        CHECK_OK(MPI_Win_post(origin, 0, win));
        CHECK_OK(MPI_Win_start(target, 0, win));
        CHECK_OK(MPI_Put(&value, 1, MPI_INT, right, 3, 1, MPI_INT, win));
        if (size > 1)
            CHECK_CLASS(MPI_Put(&value, 1, MPI_INT, rank, 3, 1, MPI_INT, win), MPI_ERR_RMA_SYNC);
        CHECK_OK(MPI_Win_complete(win));
        while (round == 1 && !done)
            CHECK_OK(MPI_Win_test(win, &done));
        CHECK_CLASS(MPI_Win_wait(win), done ? MPI_ERR_RMA_SYNC : MPI_SUCCESS);
        CHECK_EQ(mine[3], left + round);
    }
    MPI_Group_free(&all), MPI_Group_free(&origin), MPI_Group_free(&target);
}

// Rank 0 makes no MPI call until the others have counted up in its memory.
static void locks_exclude_while_the_target_computes(void)
{
    int *many = ramp(N, 0);
    mine[0] = 0;
    MPI_Barrier(WORLD);
    for (int i = 0; rank != 0 && i < 20; i++) {
        int value, n = i ? 1 : N;
        MPI_Request request;
        CHECK_OK(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win));
        CHECK_OK(MPI_Rget(many, n, MPI_INT, 0, 0, n, MPI_INT, win, &request));
        CHECK_OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
        value = ++many[0];
        CHECK_OK(MPI_Put(many, n, MPI_INT, 0, 0, n, MPI_INT, win));
        CHECK_OK(MPI_Win_unlock(0, win));
        CHECK(value > i);
    }
    while (rank == 0 && *(volatile int *) mine != 20 * (size - 1))
        usleep(1000);
    free(many);
}

static void atomics_lose_no_update(void)
{
    int one = 1, seen, last = -1;
    mine[0] = mine[1] = 0;
    MPI_Barrier(WORLD);
    CHECK_OK(MPI_Win_lock_all(0, win));
    for (int i = 0; i < 50; i++, last = seen) {
        int expected, next, found = 0;
        do {
            expected = found, next = found + 1;
            CHECK_OK(MPI_Compare_and_swap(&next, &expected, &found, MPI_INT, 0, 1, win));
            CHECK_OK(MPI_Win_flush_local(0, win));
        } while (found != expected);
        CHECK_OK(MPI_Fetch_and_op(&one, &seen, MPI_INT, 0, 0, MPI_SUM, win));
        CHECK_OK(MPI_Win_flush_all(win));
        CHECK(seen > last);
    }
    MPI_Barrier(WORLD);
    int totals[2];
    CHECK_OK(MPI_Get_accumulate(NULL, 0, MPI_DATATYPE_NULL, totals, 2, MPI_INT, 0, 0, 2, MPI_INT,
             MPI_NO_OP, win));
    CHECK_OK(MPI_Win_unlock_all(win));
    CHECK(totals[0] == 50 * size && totals[1] == 50 * size);
}

static void bad_accesses_get_their_classes(void)
{
    int two[2] = {0};
    CHECK_CLASS(MPI_Put(two, 1, MPI_INT, 0, 0, 1, MPI_INT, win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_unlock(0, win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_flush(0, win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_complete(win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_lock(7, 0, 0, win), MPI_ERR_LOCKTYPE);
    CHECK_CLASS(MPI_Win_fence(1, win), MPI_ERR_ASSERT);
    CHECK_OK(MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win));
    CHECK_CLASS(MPI_Put(two, 2, MPI_INT, 0, N - 1, 2, MPI_INT, win), MPI_ERR_RMA_RANGE);
    CHECK_CLASS(MPI_Get(two, 1, MPI_INT, 0, 1L << 62, 1, MPI_INT, win), MPI_ERR_RMA_RANGE);
    CHECK_CLASS(MPI_Get(two, 1, MPI_INT, 0, -1, 1, MPI_INT, win), MPI_ERR_DISP);
    CHECK_CLASS(MPI_Get(two, 1, MPI_INT, size, 0, 1, MPI_INT, win), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Get(two, 1, MPI_INT, 0, 0, 2, MPI_INT, win), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Put(two, 2, MPI_INT, 0, 0, 1, MPI_INT, win), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Accumulate(two, 1, MPI_FLOAT, 0, 0, 1, MPI_INT, MPI_SUM, win), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Accumulate(two, 1, MPI_FLOAT, 0, 0, 1, MPI_FLOAT, MPI_BOR, win), MPI_ERR_OP);
    CHECK_OK(MPI_Put(two, 1, MPI_INT, MPI_PROC_NULL, 0, 1, MPI_INT, win));
    CHECK_CLASS(MPI_Win_free(&win), MPI_ERR_RMA_SYNC);
    CHECK_OK(MPI_Win_unlock(0, win));
}

static void use_and_free(int flavor)
{
    int found, *kind;
    MPI_Aint *bytes;
    void *base;
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Win_get_attr(win, MPI_WIN_BASE, &base, &found);
    MPI_Win_get_attr(win, MPI_WIN_SIZE, &bytes, &found);
    MPI_Win_get_attr(win, MPI_WIN_CREATE_FLAVOR, &kind, &found);
    CHECK(base == mine && *bytes == N * sizeof(int) && *kind == flavor);
    RUN(fences_complete_strided_accesses);
    RUN(the_receiving_side_may_be_larger);
    RUN(neighbours_post_and_start);
    RUN(locks_exclude_while_the_target_computes);
    RUN(atomics_lose_no_update);
    RUN(bad_accesses_get_their_classes);
    CHECK(MPI_Win_free(&win) == MPI_SUCCESS && win == MPI_WIN_NULL);
}

int main(void)
{
    int stack[N], *theirs, unit;
    MPI_Aint bytes;
    join(MPI_THREAD_SINGLE);
    CHECK_CLASS(MPI_Win_create(stack, sizeof stack, 4, 0x7ffd1234, WORLD, &win), MPI_ERR_INFO);
    CHECK_CLASS(MPI_Win_create(stack, -1, 4, MPI_INFO_NULL, WORLD, &win), MPI_ERR_SIZE);
    CHECK_CLASS(MPI_Win_allocate(rank ? 8 : 1L << 60, 4, MPI_INFO_NULL, WORLD, &mine, &win),
                MPI_ERR_NO_MEM);
    CHECK_OK(MPI_Win_create(mine = stack, sizeof stack, 4, MPI_INFO_NULL, WORLD, &win));
    use_and_free(MPI_WIN_FLAVOR_CREATE);
    CHECK_OK(MPI_Win_allocate(sizeof stack, 4, MPI_INFO_NULL, WORLD, &mine, &win));
    use_and_free(MPI_WIN_FLAVOR_ALLOCATE);

    CHECK_OK(MPI_Win_allocate_shared(sizeof stack, 4, MPI_INFO_NULL, WORLD, &mine, &win));
    mine[5] = rank;
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    CHECK_OK(MPI_Win_shared_query(win, right, &bytes, &unit, &theirs));
    CHECK(theirs == mine + (right - rank) * N && theirs[5] == right && bytes == sizeof stack);
    MPI_Barrier(WORLD);
    use_and_free(MPI_WIN_FLAVOR_SHARED);
    return MPI_Finalize();
}
