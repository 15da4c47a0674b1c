// Conversion functions get the user's state and type, and the items in
// pieces if buffers are small. Their failures are MPI_ERR_CONVERSION on all ranks.
// ranks: 2
#include "files.h"

enum { N = 5000 };

// The representation widens ints to 64 bits and adds a bias.
static struct state {
    long long bias;
    int fails;
} state = {1000};

static int out[N], in[N];

static int wide_extent(MPI_Datatype type, MPI_Aint *extent, void *extra)
{
    *extent = type == MPI_INT ? sizeof(long long) : 1;
    return extra == &state ? MPI_SUCCESS : MPI_ERR_OTHER;
}

static int convert(int *user, MPI_Datatype type, MPI_Count count, char *file, MPI_Offset position,
                   struct state *extra, int writes)
{
    if (extra != &state || state.fails || type != MPI_INT || position + count > N)
        return MPI_ERR_OTHER;
    for (int *item = user + position; item < user + position + count; item++, file += 8) {
        long long wide = *item + state.bias;
        writes ? memcpy(file, &wide, 8) : memcpy(&wide, file, 8);
        if (!writes)
            *item = wide - state.bias;
    }
    return MPI_SUCCESS;
}

#define CONVERSION(name, Count, writes)                                                      \
    static int name(void *user, MPI_Datatype type, Count count, void *file, MPI_Offset at,   \
                    void *extra)                                                             \
    {                                                                                        \
        return convert(user, type, count, file, at, extra, writes);                          \
    }
CONVERSION(narrow, int, 0)
CONVERSION(widen, int, 1)
#if MPI_VERSION >= 4
CONVERSION(narrow_c, MPI_Count, 0)
CONVERSION(widen_c, MPI_Count, 1)
#endif

static void use(const char *datarep, int rank)
{
    MPI_Datatype alternate;
    MPI_Type_vector(N, 1, 2, MPI_INT, &alternate);
    MPI_Type_commit(&alternate);
    MPI_File fh = open_file(datarep, CREATE_RDWR,
                            "cb_buffer_size=3001 ind_rd_buffer_size=1001 ind_wr_buffer_size=1001");
    CHECK_OK(MPI_File_set_view(fh, 8 * rank, MPI_INT, alternate, datarep, MPI_INFO_NULL));
    state.fails = rank == 1;
    CHECK_CLASS(MPI_File_write_at_all(fh, 0, out, N, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_CONVERSION);

    MPI_Status status;
    state.fails = 0;
    memset(in, 0, sizeof in);
    CHECK_OK(MPI_File_write_at_all(fh, 0, out, N, MPI_INT, &status));
    CHECK_EQ(count_of(&status, MPI_INT), N);
    CHECK_OK(MPI_File_read_at(fh, 0, in, N, MPI_INT, &status));
    CHECK_EQ(count_of(&status, MPI_INT), N);
    CHECK_EQ(memcmp(in, out, sizeof in), 0);

    state.fails = rank == 0;
    CHECK_CLASS(MPI_File_read_at_all(fh, 0, in, N, MPI_INT, &status), MPI_ERR_CONVERSION);
    CHECK_OK(MPI_File_close(&fh));
    MPI_Type_free(&alternate);

    static long long file[2 * N];
    CHECK_EQ(load_file(datarep, file, sizeof file), sizeof file);
    for (int i = 0; i < 2 * N; i++)
        CHECK_EQ(file[i], i + state.bias);
}

static int native_extent(MPI_Datatype type, MPI_Aint *extent, void *extra)
{
    MPI_Aint lb;
    return MPI_Type_get_extent(type, &lb, extent);
}

static int register_plain(const char *name)
{
    return MPI_Register_datarep(name, MPI_CONVERSION_FN_NULL, MPI_CONVERSION_FN_NULL, native_extent,
                                NULL);
}

static void no_functions_mean_native_bytes(int rank)
{
    CHECK_OK(register_plain("plain"));
    MPI_File fh = open_file("plain", CREATE_RDWR, "");
    CHECK_OK(MPI_File_set_view(fh, 0, MPI_INT, MPI_INT, "plain", MPI_INFO_NULL));
    CHECK_OK(MPI_File_write_at_all(fh, rank, &rank, 1, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_close(&fh));
    check_counting_file("plain", 2);
}

int main(void)
{
    int rank = start(2);
    for (int i = 0; i < N; i++)
        out[i] = 2 * i + rank;
    CHECK_OK(MPI_Register_datarep("wide", narrow, widen, wide_extent, &state));
    use("wide", rank);
#if MPI_VERSION >= 4
    CHECK_OK(MPI_Register_datarep_c("wide_c", narrow_c, widen_c, wide_extent, &state));
    use("wide_c", rank);
#endif
    no_functions_mean_native_bytes(rank);

    char too_long[MPI_MAX_DATAREP_STRING + 2] = {0};
    memset(too_long, 'x', sizeof too_long - 1);
    CHECK_CLASS(register_plain(too_long), MPI_ERR_ARG);
    CHECK_CLASS(register_plain(NULL), MPI_ERR_ARG);
    CHECK_CLASS(register_plain("external32"), MPI_ERR_DUP_DATAREP);
    CHECK_CLASS(register_plain("native"), MPI_ERR_DUP_DATAREP);
    CHECK_CLASS(MPI_Register_datarep("no extent", narrow, widen, NULL, NULL), MPI_ERR_ARG);
    return finish();
}
