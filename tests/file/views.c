// A view can be read back, outlives its datatypes, and may be too large to list.
// ranks: 2
#include "files.h"

struct view {
    MPI_Offset disp;
    MPI_Datatype etype, filetype;
    char datarep[MPI_MAX_DATAREP_STRING];
};

static struct view view_of(MPI_File fh)
{
    struct view view;
    CHECK_OK(MPI_File_get_view(fh, &view.disp, &view.etype, &view.filetype, view.datarep));
    return view;
}

static void check_packs_as(MPI_Datatype type, int n, const int *want)
{
    int counting[16], packed[16], position = 0;
    for (int i = 0; i < 16; i++)
        counting[i] = i;
    CHECK_OK(MPI_Pack(counting, 1, type, packed, sizeof packed, &position, MPI_COMM_WORLD));
    CHECK_EQ(position, n * sizeof(int));
    CHECK_EQ(memcmp(packed, want, position), 0);
}

static void get_view_gives_types_to_free(MPI_File fh, int rank)
{
    struct view view = view_of(fh);
    CHECK(view.disp == 0 && view.etype == MPI_BYTE && view.filetype == MPI_BYTE);
    CHECK_TEXT(view.datarep, "native");

    MPI_Datatype pair, pairs;
    MPI_Type_contiguous(2, MPI_INT, &pair);
    MPI_Type_vector(2, 1, 3, pair, &pairs);
    MPI_Type_commit(&pair);
    MPI_Type_commit(&pairs);
    CHECK_OK(MPI_File_set_view(fh, 11 + rank, pair, pairs, "external32", MPI_INFO_NULL));
    MPI_Type_free(&pair);
    MPI_Type_free(&pairs);
    for (int time = 0; time < 3; time++) {
        view = view_of(fh);
        CHECK_EQ(view.disp, 11 + rank);
        CHECK_TEXT(view.datarep, "external32");
        check_packs_as(view.etype, 2, (int[]){0, 1});
        check_packs_as(view.filetype, 4, (int[]){0, 1, 6, 7});
        if (time == 1)
            CHECK_OK(MPI_File_set_view(fh, view.disp, view.etype, view.filetype, view.datarep,
                                       MPI_INFO_NULL));
        CHECK_OK(MPI_Type_free(&view.etype));
        CHECK_OK(MPI_Type_free(&view.filetype));
    }
}

// Freed handles are reused, and must not bring back the old layout.
static void new_types_are_not_taken_for_freed_ones(MPI_File fh)
{
    for (int stride = 2; stride < 40; stride++) {
        MPI_Offset byte;
        strided_view(fh, 0, 1, stride);
        CHECK_OK(MPI_File_get_byte_offset(fh, 3, &byte));
        CHECK_EQ(byte, 3 * stride * sizeof(int));
    }
}

static void a_billion_blocks_cost_nothing(MPI_File fh, int rank)
{
    enum { BLOCKS = 1000000000 };
    MPI_Datatype huge;
    MPI_Type_vector(BLOCKS, 1, 2, MPI_INT, &huge);
    MPI_Type_commit(&huge);
    CHECK_OK(MPI_File_set_view(fh, rank * sizeof(int), MPI_INT, huge, "native", MPI_INFO_NULL));
    int out[3] = {rank, 2 + rank, 4 + rank}, in[6];
    CHECK_OK(MPI_File_write_at_all(fh, BLOCKS - 3, out, 3, MPI_INT, MPI_STATUS_IGNORE));
    settle(fh);
    CHECK_OK(MPI_File_seek(fh, 0, MPI_SEEK_END));
    // Rank 0's next tile starts at rank 1's last int.
    CHECK_EQ(POSITION_OF(fh), BLOCKS + (rank == 0));
    strided_view(fh, 0, 1, 1);
    CHECK_OK(MPI_File_read_at_all(fh, 2 * (BLOCKS - 3LL), in, 6, MPI_INT, MPI_STATUS_IGNORE));
    for (int i = 0; i < 6; i++)
        CHECK_EQ(in[i], i);
    MPI_Type_free(&huge);
}

int main(void)
{
    int rank = start(2);
    MPI_File fh = open_file("data", CREATE_RDWR | MPI_MODE_DELETE_ON_CLOSE, "");
    get_view_gives_types_to_free(fh, rank);
    new_types_are_not_taken_for_freed_ones(fh);
    a_billion_blocks_cost_nothing(fh, rank);
#if MPI_VERSION >= 4
    MPI_Count extent;
    MPI_Datatype longs;
    MPI_Type_contiguous_c(1LL << 33, MPI_LONG, &longs);
    MPI_Type_commit(&longs);
    byte_view(fh, "external32");
    CHECK_OK(MPI_File_get_type_extent_c(fh, longs, &extent));
    CHECK_EQ(extent, 4LL << 33);
    MPI_Type_free(&longs);
#endif
    CHECK_OK(MPI_File_close(&fh));
    return finish();
}
