// With few descriptors left on one rank, or none, a file works or fails on all
// ranks, and takes no descriptor with it.
// ranks: 3
#include "attempt.h"
#include "process.h"

enum { LIMIT = 200, ENOUGH = 16 };

static int rank, victim, spare, hoard[LIMIT], hoarded;

static void exhaust(void)
{
    if (rank != victim)
        return;
    set_limit(RLIMIT_NOFILE, LIMIT);
    while ((hoard[hoarded] = dup(STDERR_FILENO)) >= 0)
        hoarded++;
    for (int i = 0; i < spare; i++)
        close(hoard[--hoarded]);
}

static void release(void)
{
    while (hoarded > 0)
        close(hoard[--hoarded]);
}

static void attempt_each_way(int strikes_open)
{
    EACH_ROUTINE(routine) {
        if (strcmp(routine->name, "write_all") && strcmp(routine->name, "iwrite_shared"))
            continue;
        struct attempt a = {routine, ATTEMPT_HINTS[spare % 2], 1 << 14, 8};
        int code = attempt_write(a, (struct fault){exhaust, release, strikes_open});
        if (spare == ENOUGH)
            CHECK_OK(code);
        if (spare == 0 && strikes_open) {
            CHECK_CLASS(code, MPI_ERR_IO);
            CHECK_SAYS(code, "too many open files");
            CHECK_SAYS(code, victim ? "rank 1" : "rank 0");
        }
    }
}

int main(void)
{
    rank = start_any();
    // What a process opens once, it opens here.
    spare = ENOUGH;
    attempt_each_way(1);
    int before = open_descriptors();
    for (victim = 0; victim < 2; victim++)
        for (spare = 0; spare <= ENOUGH; spare += spare < 4 ? 1 : 6) {
            attempt_each_way(1);
            attempt_each_way(0);
        }
    CHECK_EQ(open_descriptors(), before);
    return finish();
}
