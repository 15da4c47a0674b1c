// In atomic mode, accesses that overlap take effect one after another, whatever
// the routine and however small the buffers that they pass through.
// ranks: 3
#include "routines.h"

#include "files.h"

enum { N = 3000, ROUNDS = 3 };

static int out[2][N], in[N];

static void check_whole(void)
{
    for (int i = 1; i < N; i++)
        CHECK_EQ(in[i], in[0]);
}

// Nonblocking writes also overlap one of the same rank.
static void overlap(const struct routine *routine, MPI_File fh, int value)
{
    int pending = routine->timing == NONBLOCKING ? 2 : 1;
    struct call calls[2];
    for (int c = 0; c < pending; c++) {
        for (int i = 0; i < N; i++)
            out[c][i] = 2 * value + c;
        calls[c] = (struct call){fh, 0, out[c], N, MPI_INT};
        CHECK_OK(MPI_File_seek(fh, 0, MPI_SEEK_SET));
        CHECK_OK(routine->begin(&calls[c]));
    }
    if (routine->timing != SPLIT) {
        CHECK_OK(MPI_File_read_at(fh, 0, in, N, MPI_INT, MPI_STATUS_IGNORE));
        check_whole();
    }
    for (int c = 0; c < pending; c++)
        CHECK_OK(routine->end(&calls[c]));
    CHECK_OK(MPI_File_read_at_all(fh, 0, in, N, MPI_INT, MPI_STATUS_IGNORE));
    check_whole();
}

int main(void)
{
    int rank = start(3), atomic, value = rank;
    const char *hints[] = {"", "romio_cb_write=enable romio_cb_read=enable cb_buffer_size=4000 "
                               "ind_wr_buffer_size=3000 ind_rd_buffer_size=3000"};
    for (int h = 0; h < COUNT_OF(hints); h++) {
        make_int_file("data", 2 * N, 0, 0);
        MPI_File fh = open_file("data", MPI_MODE_RDWR, hints[h]);
        CHECK_OK(MPI_File_get_atomicity(fh, &atomic));
        CHECK_EQ(atomic, 0);
        CHECK_OK(MPI_File_set_atomicity(fh, 1));
        strided_view(fh, 0, 10, 20);
        CHECK_OK(MPI_File_get_atomicity(fh, &atomic));
        CHECK_EQ(atomic, 1);
        EACH_ROUTINE(routine)
            if (routine->direction == WRITES && routine->positioning != SHARED)
                for (int round = 0; round < ROUNDS; round++)
                    overlap(routine, fh, value += 3);
        CHECK_OK(MPI_File_set_atomicity(fh, 0));
        CHECK_OK(MPI_File_get_atomicity(fh, &atomic));
        CHECK_EQ(atomic, 0);
        CHECK_OK(MPI_File_close(&fh));
    }
    return finish();
}
