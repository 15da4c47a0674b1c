// Each read routine counts only what the file held, natively and in external32,
// and leaves the rest of the buffer alone. Pointers advance by what was asked.
// ranks: 2
#include "routines.h"

#include "files.h"

enum { ASK = 10, THERE = 7, UNTOUCHED = 99 };

static void read_across_the_end(const struct routine *routine, MPI_File fh, int rank)
{
    // Two copies of five longs: the end of the file cuts the second.
    MPI_Datatype five;
    MPI_Type_contiguous(5, MPI_LONG, &five);
    MPI_Type_commit(&five);
    long in[ASK];
    for (int i = 0; i < ASK; i++)
        in[i] = UNTOUCHED;
    struct call call = {fh, 0, in, 2, five};
    int is_shared = routine->positioning == SHARED;
    for (int turn = 0; turn < 2; turn++) {
        if (turn == (routine->coordination == TOGETHER ? 0 : rank))
            CHECK_OK(perform(routine, &call));
        MPI_Barrier(MPI_COMM_WORLD);
    }

    int want = is_shared && rank == 1 ? 0 : THERE, elements;
    CHECK_OK(MPI_Get_elements(&call.status, five, &elements));
    CHECK_EQ(elements, want);
    CHECK_EQ(count_of(&call.status, five), want ? MPI_UNDEFINED : 0);
    for (int i = 0; i < ASK; i++)
        CHECK_EQ(in[i], i < want ? -1 : UNTOUCHED);
    CHECK_EQ(POSITION_OF(fh), routine->positioning == INDIVIDUAL ? ASK : 0);
    CHECK_EQ(SHARED_POSITION_OF(fh), is_shared ? 2 * ASK : 0);
    MPI_Type_free(&five);
}

int main(void)
{
    int rank = start(2);
    const char *datareps[] = {"native", "external32"};
    const char *hints[] = {"", "romio_cb_read=enable", "romio_ds_read=disable"};
    MPI_Datatype spaced;
    MPI_Type_vector(4, 2, 3, MPI_LONG, &spaced);
    MPI_Type_commit(&spaced);
    for (int d = 0; d < 2; d++)
        for (int h = 0; h < COUNT_OF(hints); h++) {
            // Of these ten longs the view shows seven. In external32 a long takes one int.
            make_int_file("data", d == 0 ? 20 : 10, -1, 0);
            MPI_File fh = open_file("data", MPI_MODE_RDONLY, hints[h]);
            EACH_ROUTINE(routine) {
                if (routine->direction == WRITES)
                    continue;
                CHECK_OK(MPI_File_set_view(fh, 0, MPI_LONG, spaced, datareps[d], MPI_INFO_NULL));
                read_across_the_end(routine, fh, rank);
            }
            CHECK_OK(MPI_File_close(&fh));
        }
    MPI_Type_free(&spaced);
    return finish();
}
