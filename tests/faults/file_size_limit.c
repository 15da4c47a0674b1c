// Past the file-size limit, set before or after the open, every write routine gives
// MPI_ERR_NO_SPACE, with no signal, and the file closes.
// So do the routines that set the size.
// ranks: 2
#include "attempt.h"
#include "process.h"

static void limit(void)
{
    set_limit(RLIMIT_FSIZE, 300000);
}

static void limit_one_rank(void)
{
    if (!is_first_rank())
        limit();
}

static void lift(void)
{
    set_limit(RLIMIT_FSIZE, RLIM_INFINITY);
}

int main(void)
{
    start_any();
    check_no_room((struct fault){limit, lift, .strikes_open = 1}, "too large");
    check_no_room((struct fault){limit, lift}, "too large");
    // Another rank may write for the limited one, or not.
    EACH_ROUTINE(routine)
        if (routine->direction == WRITES && routine->coordination == TOGETHER)
            attempt_write((struct attempt){routine, "", 1 << 18, 16},
                          (struct fault){limit_one_rank, lift, .strikes_open = 1});

    limit();
    MPI_File fh = open_file("data", CREATE_RDWR, "");
    CHECK_CLASS(MPI_File_set_size(fh, 1 << 22), MPI_ERR_NO_SPACE);
    CHECK_CLASS(MPI_File_preallocate(fh, 1 << 22), MPI_ERR_NO_SPACE);
    lift();
    CHECK_OK(MPI_File_set_size(fh, 1 << 22));
    CHECK_OK(MPI_File_close(&fh));
    return finish();
}
