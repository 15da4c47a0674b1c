// Resizing and preallocating keep data and pointers, and offsets work far beyond 4 GiB.
// ranks: 2
#include "files.h"

static void check_size(MPI_File fh, MPI_Offset want)
{
    CHECK_EQ(SIZE_OF(fh), want);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void resizing_keeps_data_and_pointers(void)
{
    make_int_file("data", 5000, 0, 1);
    MPI_File fh = open_file("data", MPI_MODE_RDWR, "");
    CHECK_OK(MPI_File_seek(fh, 15000, MPI_SEEK_SET));
    CHECK_OK(MPI_File_seek_shared(fh, 16000, MPI_SEEK_SET));
    CHECK_OK(MPI_File_preallocate(fh, 100));
    check_size(fh, 20000);
    CHECK_OK(MPI_File_set_size(fh, 12000));
    check_size(fh, 12000);
    CHECK_OK(MPI_File_preallocate(fh, 300001));
    check_size(fh, 300001);
    CHECK_OK(MPI_File_set_size(fh, 400000));
    check_size(fh, 400000);
    CHECK_EQ(POSITION_OF(fh), 15000);
    CHECK_EQ(SHARED_POSITION_OF(fh), 16000);
    CHECK_OK(MPI_File_close(&fh));

    static int file[100000];
    CHECK_EQ(load_file("data", file, sizeof file), sizeof file);
    for (int i = 0; i < COUNT_OF(file); i++)
        CHECK_EQ(file[i], i < 3000 ? i : 0);
}

// The ints are 8 GiB apart: no method may touch the holes between them.
static void sparse_views_reach_far(int rank, const char *hints)
{
    enum { N = 5 };
    const MPI_Offset disp = (1LL << 32) + rank * sizeof(int), step = 1LL << 33;
    MPI_Datatype far;
    MPI_Type_create_resized(MPI_INT, 0, step, &far);
    MPI_Type_commit(&far);
    MPI_File fh = open_file("sparse", CREATE_RDWR | MPI_MODE_DELETE_ON_CLOSE, hints);
    CHECK_OK(MPI_File_set_view(fh, disp, MPI_INT, far, "native", MPI_INFO_NULL));

    int out[N] = {1 + rank, 3, 5, 7, 9 + rank}, in[N], pair[2];
    CHECK_OK(MPI_File_write_at_all(fh, 0, out, N, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_read_at(fh, 0, in, N, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_EQ(memcmp(in, out, sizeof in), 0);
    CHECK_OK(MPI_File_write_at(fh, N, out, N, MPI_INT, MPI_STATUS_IGNORE));
    memset(in, 0, sizeof in);
    CHECK_OK(MPI_File_read_at_all(fh, N, in, N, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_EQ(memcmp(in, out, sizeof in), 0);
    settle(fh);
    CHECK_OK(MPI_File_seek(fh, 0, MPI_SEEK_END));
    CHECK_EQ(POSITION_OF(fh), 2 * N);

    MPI_Offset last = (1LL << 32) + (2 * N - 1) * step;
    check_size(fh, last + sizeof pair);
    byte_view(fh, "native");
    CHECK_OK(MPI_File_read_at(fh, last, pair, 2, MPI_INT, MPI_STATUS_IGNORE));
    CHECK(pair[0] == 9 && pair[1] == 10);
    CHECK_OK(MPI_File_close(&fh));
    MPI_Type_free(&far);
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(void)
{
    int rank = start(2);
    resizing_keeps_data_and_pointers();
    sparse_views_reach_far(rank, "");
    sparse_views_reach_far(rank, "romio_cb_write=enable romio_cb_read=enable cb_buffer_size=4096");
    sparse_views_reach_far(rank, "romio_ds_write=enable romio_ds_read=enable");
    return finish();
}
