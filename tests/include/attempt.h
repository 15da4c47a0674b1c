// A whole use of a file under a fault. It may fail, but alike on all ranks where it is
// collective, and what it reports as written is there.
#ifndef ATTEMPT_H
#define ATTEMPT_H

#include "routines.h"

#include "files.h"

// What lets the fault begin and end around the calls that it is meant for.
struct fault {
    void (*begin)(void), (*end)(void);
    int strikes_open;
};

struct attempt {
    const struct routine *routine;
    const char *hints;
    int ints, block; // for each rank, in blocks that interleave with the other ranks'
};

static const char *const ATTEMPT_HINTS[] = {
    "",
    "romio_cb_write=enable romio_ds_write=enable mpio_mapping=enable",
    "romio_cb_write=enable cb_buffer_size=65536 romio_ds_write=enable mpio_mapping=disable",
    "romio_cb_write=disable romio_ds_write=disable",
};

static inline int any_rank(int condition)
{
    MPI_Allreduce(MPI_IN_PLACE, &condition, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD);
    return condition;
}

// Keeps the first error of a collective call in `first`. Returns whether all went well so far.
static inline int together(int *first, int code)
{
    if (common_class(code) != MPI_SUCCESS && *first == MPI_SUCCESS)
        *first = code;
    return *first == MPI_SUCCESS;
}

static inline int write_counting_ints(struct attempt a, MPI_File fh, int *out, int *code)
{
    int rank, ranks = world_size(), is_shared = a.routine->positioning == SHARED;
    int block = is_shared ? a.ints : a.block;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < a.ints; i++)
        out[i] = (i / block * ranks + rank) * block + i % block;
    if (!together(code, is_shared ? try_strided_view(fh, 0, 1, 1)
                                  : try_strided_view(fh, rank * block, block, ranks * block)))
        return 0;
    struct call call = {fh, 0, out, a.ints, MPI_INT};
    if (a.routine->coordination == TOGETHER)
        together(code, perform(a.routine, &call));
    for (int turn = 0; a.routine->coordination == ALONE && turn < ranks; turn++) {
        if (turn == (is_shared ? rank : 0))
            *code = perform(a.routine, &call);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    CHECK(*code != MPI_SUCCESS || count_of(&call.status, MPI_INT) == a.ints);
    return !any_rank(*code != MPI_SUCCESS);
}

// Collective. Returns this rank's first error, and leaves no file.
static inline int attempt_write(struct attempt a, struct fault fault)
{
    int code = MPI_SUCCESS, is_written = 0, *out = (int *) malloc(a.ints * sizeof(int));
    MPI_File fh;
    if (fault.strikes_open)
        fault.begin();
    if (together(&code, try_open(MPI_COMM_WORLD, "victim", CREATE_RDWR, a.hints, &fh))) {
        if (!fault.strikes_open)
            fault.begin();
        is_written = write_counting_ints(a, fh, out, &code);
        is_written &= together(&code, MPI_File_close(&fh));
        CHECK(fh == MPI_FILE_NULL);
    }
    fault.end();
    free(out);
    if (is_written)
        check_counting_file("victim", world_size() * a.ints);
    MPI_Barrier(MPI_COMM_WORLD);
    if (is_first_rank() && access("victim", F_OK) == 0)
        CHECK_OK(MPI_File_delete("victim", MPI_INFO_NULL));
    MPI_Barrier(MPI_COMM_WORLD);
    return code;
}

// Collective. Under a fault that leaves no room for 4 MiB, each way to write it reports that.
static inline void check_no_room(struct fault fault, const char *cause)
{
    int turn = 0;
    EACH_ROUTINE(routine) {
        if (routine->direction == READS || strstr(routine->name, "_c"))
            continue;
        for (int h = 0; h < COUNT_OF(ATTEMPT_HINTS); h++) {
            const int blocks[] = {64, 1 << 14, 1024};
            int ints = (1 << 20) / world_size();
            struct attempt a = {routine, ATTEMPT_HINTS[h], ints, blocks[turn++ % COUNT_OF(blocks)]};
            int code = attempt_write(a, fault);
            CHECK(any_rank(code != MPI_SUCCESS));
            if (code == MPI_SUCCESS)
                continue;
            CHECK_CLASS(code, MPI_ERR_NO_SPACE);
            CHECK_SAYS(code, "victim");
            CHECK_SAYS(code, "rank ");
            CHECK_SAYS(code, cause);
        }
    }
}

#endif
