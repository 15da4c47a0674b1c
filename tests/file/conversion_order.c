// A conversion function is given every item once, from the first to the last, whatever the hints.
// ranks: 2
#include "files.h"

enum { N = 20000, FILE_SIZE = 3 };

static MPI_Offset next;

static int extent(MPI_Datatype type, MPI_Aint *size, void *state)
{
    *size = FILE_SIZE;
    return MPI_SUCCESS;
}

static int encode(void *user, MPI_Datatype type, int count, void *file, MPI_Offset at, void *state)
{
    CHECK_EQ(at, next);
    for (int i = 0; i < count; i++)
        memcpy((char *) file + FILE_SIZE * i, (int *) user + next++, FILE_SIZE);
    return MPI_SUCCESS;
}

static int decode(void *user, MPI_Datatype type, int count, void *file, MPI_Offset at, void *state)
{
    CHECK_EQ(at, next);
    for (int i = 0; i < count; i++)
        memcpy((int *) user + next++, (char *) file + FILE_SIZE * i, FILE_SIZE);
    return MPI_SUCCESS;
}

int main(void)
{
    int rank = start(2);
    CHECK_OK(MPI_Register_datarep("three", decode, encode, extent, NULL));
    MPI_Datatype alternate;
    MPI_Type_vector(N, 1, 2, MPI_INT, &alternate);
    MPI_Type_commit(&alternate);
    static int out[N], in[N];
    for (int i = 0; i < N; i++)
        out[i] = 2 * i + rank;

    const char *hints[] = {"", "mpio_file_domains=even cb_buffer_size=1000 romio_cb_read=enable",
                           "ind_rd_buffer_size=1000 ind_wr_buffer_size=1000"};
    for (int h = 0; h < 3; h++) {
        MPI_File fh = open_file("data", CREATE_RDWR | MPI_MODE_DELETE_ON_CLOSE, hints[h]);
        CHECK_OK(MPI_File_set_view(fh, FILE_SIZE * rank, MPI_INT, alternate, "three", MPI_INFO_NULL));
        next = 0;
        CHECK_OK(MPI_File_write_at_all(fh, 0, out, N, MPI_INT, MPI_STATUS_IGNORE));
        CHECK_EQ(next, N);
        next = 0;
        memset(in, 0, sizeof in);
        CHECK_OK(MPI_File_read_at_all(fh, 0, in, N, MPI_INT, MPI_STATUS_IGNORE));
        CHECK_EQ(next, N);
        CHECK_EQ(memcmp(in, out, sizeof in), 0);
        CHECK_OK(MPI_File_close(&fh));
    }
    MPI_Type_free(&alternate);
    return finish();
}
