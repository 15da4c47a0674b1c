// When one rank can map little more memory, collective writes with large buffers
// still work, or fail on all ranks with MPI_ERR_NO_MEM.
// ranks: 3
// on: core nodes-of-2 nfs
#include "attempt.h"
#include "process.h"

static int rank, victim;
static long headroom;

static void limit(void)
{
    if (rank == victim)
        set_limit(RLIMIT_AS, status_number("VmSize: %ld") * 1024 + headroom);
}

static void lift(void)
{
    set_limit(RLIMIT_AS, RLIM_INFINITY);
}

int main(void)
{
    rank = start_any();
    for (victim = 0; victim < 2; victim++)
        for (headroom = 4 << 20; headroom <= 16 << 20; headroom *= 4)
            EACH_ROUTINE(routine) {
                if (strcmp(routine->name, "write_all") && strcmp(routine->name, "iwrite_all"))
                    continue;
                struct attempt a = {routine, "romio_cb_write=enable cb_buffer_size=64m", 1 << 21, 64};
                int code = attempt_write(a, (struct fault){limit, lift, .strikes_open = 1});
                if (code != MPI_SUCCESS)
                    CHECK_CLASS(code, MPI_ERR_NO_MEM);
            }
    return finish();
}
