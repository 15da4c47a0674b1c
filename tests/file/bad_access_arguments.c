// Every access routine refuses bad arguments with their class, and changes
// nothing. If only one rank of a collective call passes one, all ranks fail.
// ranks: 1 3
// strict on: openmpi
#include "routines.h"

#include "files.h"
#include <limits.h>

static int rank, ranks, values[4];

static void check_refused(const struct routine *routine, struct call bad, int want)
{
    struct call call = bad;
    CHECK_CLASS(perform(routine, &call), want);
    CHECK_EQ(POSITION_OF(bad.fh), 0);
    CHECK_EQ(SHARED_POSITION_OF(bad.fh), 0);
    if (routine->coordination == ALONE || ranks == 1)
        return;
    call = rank == 1 ? bad : (struct call){bad.fh, rank, values, 0, MPI_INT};
    int code = perform(routine, &call);
    CHECK_CLASS(code, want);
    if (rank != 1)
        CHECK_SAYS(code, "rank 1");
}

static void check_bad_arguments(const struct routine *routine, MPI_File fh)
{
    MPI_Datatype uncommitted;
    MPI_Type_contiguous(2, MPI_INT, &uncommitted);
    check_refused(routine, (struct call){fh, 0, values, -1, MPI_INT}, MPI_ERR_COUNT);
    check_refused(routine, (struct call){fh, 0, NULL, 1, MPI_INT}, MPI_ERR_BUFFER);
    check_refused(routine, (struct call){fh, 0, values, 1, MPI_DATATYPE_NULL}, MPI_ERR_TYPE);
    check_refused(routine, (struct call){fh, 0, values, 3, MPI_BYTE}, MPI_ERR_TYPE);
    // Another MPI has no call that tells whether a type is committed.
    if (is_on_core())
        check_refused(routine, (struct call){fh, 0, values, 1, uncommitted}, MPI_ERR_TYPE);
    MPI_Type_free(&uncommitted);
    if (routine->positioning == EXPLICIT) {
        const MPI_Offset offsets[] = {-1, LLONG_MIN, LLONG_MAX, LLONG_MAX / 4, LLONG_MAX / 8};
        for (int i = 0; i < COUNT_OF(offsets); i++)
            check_refused(routine, (struct call){fh, offsets[i], values, 4, MPI_INT}, MPI_ERR_ARG);
    }
}

int main(void)
{
    rank = start_any();
    ranks = world_size();
    make_int_file("data", 8, 0, 1);
    MPI_File fh = open_file("data", MPI_MODE_RDWR, "");
    MPI_File read_only = open_file("data", MPI_MODE_RDONLY, "");
    MPI_File write_only = open_file("data", MPI_MODE_WRONLY, "");
    strided_view(fh, 0, 1, 2);
    EACH_ROUTINE(routine) {
        check_bad_arguments(routine, fh);
        int writes = routine->direction == WRITES;
        struct call call = {writes ? read_only : write_only, 0, values, 1, MPI_INT};
        CHECK_CLASS(perform(routine, &call), writes ? MPI_ERR_READ_ONLY : MPI_ERR_ACCESS);
        call.fh = MPI_FILE_NULL;
        CHECK_CLASS(perform(routine, &call), MPI_ERR_FILE);
    }
    CHECK_CLASS(MPI_File_iwrite(fh, values, 1, MPI_INT, NULL), MPI_ERR_ARG);
    CHECK_CLASS(MPI_File_iwrite_all(fh, values, 1, MPI_INT, NULL), MPI_ERR_ARG);
    if (MPI_STATUS_IGNORE != NULL)
        CHECK_CLASS(MPI_File_write_all(fh, values, 1, MPI_INT, NULL), MPI_ERR_ARG);
#if MPI_VERSION >= 4
    CHECK_FAILS(MPI_File_write_c(fh, values, LLONG_MAX / 2, MPI_INT, MPI_STATUS_IGNORE));
#endif
    CHECK_CLASS(MPI_File_set_size(read_only, 0), MPI_ERR_READ_ONLY);
    CHECK_CLASS(MPI_File_preallocate(read_only, 100), MPI_ERR_READ_ONLY);

    CHECK_OK(MPI_File_close(&fh));
    CHECK_OK(MPI_File_close(&read_only));
    CHECK_OK(MPI_File_close(&write_only));
    check_counting_file("data", 8);
    return finish();
}
