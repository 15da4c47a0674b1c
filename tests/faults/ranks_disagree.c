// Arguments that must be the same on all ranks but are not, and collective calls
// that differ, give MPI_ERR_NOT_SAME on all, some only under mpio_strict. They change nothing,
// and the file works on.
// ranks: 2 3
// strict on: openmpi
#include "files.h"

#define CHECK_NOT_SAME(call)                 \
    do {                                     \
        int code = (call);                   \
        CHECK_CLASS(code, MPI_ERR_NOT_SAME); \
        CHECK_SAYS(code, "rank");            \
    } while (0)

static int value;

static void different_arguments(MPI_File fh, int odd)
{
    MPI_File other;
    int atomic, append = odd ? MPI_MODE_APPEND : 0;
    CHECK_NOT_SAME(try_open(MPI_COMM_WORLD, "unmade", CREATE_RDWR | append, "", &other));
    CHECK(access("unmade", F_OK) != 0);
    const char *hint = odd ? "cb_buffer_size=4096" : "cb_buffer_size=8192 mpio_strict=true";
    CHECK_NOT_SAME(try_open(MPI_COMM_WORLD, "data", MPI_MODE_RDWR, hint, &other));
    MPI_Info info = info_of(hint);
    CHECK_NOT_SAME(MPI_File_set_info(fh, info));
    MPI_Info_free(&info);

    CHECK_NOT_SAME(MPI_File_set_size(fh, 100 + odd));
    CHECK_NOT_SAME(MPI_File_preallocate(fh, 100 + odd));
    CHECK_NOT_SAME(MPI_File_set_atomicity(fh, odd));
    CHECK_OK(MPI_File_get_atomicity(fh, &atomic));
    CHECK_EQ(atomic, 0);
    CHECK_NOT_SAME(MPI_File_seek_shared(fh, 1 + odd, MPI_SEEK_SET));
    CHECK_NOT_SAME(MPI_File_seek_shared(fh, 1, odd ? MPI_SEEK_CUR : MPI_SEEK_SET));
    CHECK_NOT_SAME(MPI_File_set_view(fh, 0, MPI_INT, MPI_INT, odd ? "external32" : "native",
                                     MPI_INFO_NULL));
    MPI_Datatype etype = odd ? MPI_SHORT : MPI_INT;
    CHECK_NOT_SAME(MPI_File_set_view(fh, 0, etype, etype, "native", MPI_INFO_NULL));
}

enum { CALLS = 9 };

static int make_call(MPI_File fh, int which)
{
    switch (which) {
    case 0:
        return MPI_File_write_at_all(fh, 0, &value, 0, MPI_INT, MPI_STATUS_IGNORE);
    case 1:
        return MPI_File_read_at_all(fh, 0, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
    case 2:
        return MPI_File_write_ordered(fh, &value, 0, MPI_INT, MPI_STATUS_IGNORE);
    case 3:
        return MPI_File_set_size(fh, 1);
    case 4:
        return MPI_File_preallocate(fh, 1);
    case 5:
        return MPI_File_sync(fh);
    case 6:
        return MPI_File_set_atomicity(fh, 1);
    case 7:
        return MPI_File_seek_shared(fh, 1, MPI_SEEK_SET);
    default:
        return MPI_File_set_view(fh, 1, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL);
    }
}

int main(void)
{
    int rank = start_any(), odd = rank == world_size() - 1;
    MPI_File fh = open_file("data", CREATE_RDWR, "mpio_strict=true");
    different_arguments(fh, odd);
    for (int usual = 0; usual < CALLS; usual++)
        for (int other = 0; other < CALLS; other++)
            if (other != usual)
                CHECK_NOT_SAME(make_call(fh, odd ? other : usual));

    CHECK_EQ(SIZE_OF(fh), 0);
    CHECK_OK(MPI_File_write_ordered(fh, &rank, 1, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_close(&fh));
    check_counting_file("data", world_size());

    // A rank that closes while the others write must not leave them waiting.
    fh = open_file("data", CREATE_RDWR, "");
    CHECK_NOT_SAME(odd ? MPI_File_close(&fh) : make_call(fh, 0));
    return finish();
}
