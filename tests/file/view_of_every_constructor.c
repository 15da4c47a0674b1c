// A filetype from any constructor selects the bytes that MPI_Pack takes, and MPI_File_get_view
// gives back one like it after the original is freed.
// ranks: 1
// on: core mpich openmpi
#include "files.h"

enum { INTS = 400 };

static MPI_File fh;
static int counting[INTS];

static int pack(MPI_Datatype type, int *packed)
{
    int bytes = 0;
    CHECK_OK(MPI_Pack(counting, 2, type, packed, sizeof counting, &bytes, MPI_COMM_WORLD));
    return bytes;
}

static void check(MPI_Datatype type)
{
    int want[INTS], got[INTS];
    MPI_Type_commit(&type);
    int bytes = pack(type, want);
    CHECK_OK(MPI_File_set_view(fh, 0, MPI_INT, type, "native", MPI_INFO_NULL));
    MPI_Type_free(&type);
    CHECK_OK(MPI_File_read(fh, got, bytes / sizeof(int), MPI_INT, MPI_STATUS_IGNORE));
    CHECK_EQ(memcmp(got, want, bytes), 0);

    char datarep[MPI_MAX_DATAREP_STRING];
    MPI_Offset disp;
    MPI_Datatype etype;
    CHECK_OK(MPI_File_get_view(fh, &disp, &etype, &type, datarep));
    memset(got, 0, sizeof got);
    CHECK_EQ(pack(type, got), bytes);
    CHECK_EQ(memcmp(got, want, bytes), 0);
    MPI_Type_free(&type);
}

#define CHECK_MADE(constructor, suffix, ...)                               \
    do {                                                                   \
        MPI_Datatype type;                                                 \
        CHECK_OK(MPI_Type_##constructor##suffix(__VA_ARGS__, &type));      \
        check(type);                                                       \
    } while (0)

#define CHECK_ALL(suffix, Count, Bytes)                                                        \
    do {                                                                                       \
        Count lens[] = {2, 1}, starts[] = {1, 4}, sizes[] = {5, 7};                            \
        Bytes bytes[] = {4, 40};                                                               \
        CHECK_MADE(contiguous, suffix, 3, gapped);                                             \
        CHECK_MADE(vector, suffix, 3, 2, 5, gapped);                                           \
        CHECK_MADE(create_hvector, suffix, 3, 2, 20, MPI_INT);                                 \
        CHECK_MADE(indexed, suffix, 2, lens, starts, gapped);                                  \
        CHECK_MADE(create_hindexed, suffix, 2, lens, bytes, MPI_INT);                          \
        CHECK_MADE(create_indexed_block, suffix, 2, 3, starts, MPI_2INT);                      \
        CHECK_MADE(create_hindexed_block, suffix, 2, 3, bytes, MPI_INT);                       \
        CHECK_MADE(create_struct, suffix, 2, lens, bytes, (MPI_Datatype[]){gapped, MPI_INT});  \
        CHECK_MADE(create_subarray, suffix, 2, sizes, lens, starts, MPI_ORDER_FORTRAN, gapped); \
        CHECK_MADE(create_darray, suffix, 6, 4, 2, sizes, kinds, arguments, grid, MPI_ORDER_C, \
                   MPI_INT);                                                                   \
        CHECK_MADE(create_resized, suffix, gapped, 0, 20);                                     \
    } while (0)

int main(void)
{
    start(1);
    for (int i = 0; i < INTS; i++)
        counting[i] = i;
    save_file("data", counting, sizeof counting);
    fh = open_file("data", MPI_MODE_RDONLY, "");

    int kinds[] = {MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC};
    int arguments[] = {MPI_DISTRIBUTE_DFLT_DARG, 2}, grid[] = {2, 3};
    MPI_Datatype gapped;
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &gapped);
    CHECK_MADE(dup, , gapped);
    CHECK_ALL(, int, MPI_Aint);
#if MPI_VERSION >= 4
    CHECK_ALL(_c, MPI_Count, MPI_Count);
    CHECK_MADE(vector, _c, 1, 2, 1LL << 33, MPI_INT);
#endif
    MPI_Type_free(&gapped);
    CHECK_OK(MPI_File_close(&fh));
    return finish();
}
