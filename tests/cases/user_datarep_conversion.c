// A registered data representation can be named in a view; its callbacks then
// set the size and the bytes of each item in the file.
// ranks: 1
#include "check.h"

// The representation stores an int as two decimal digits.
static int file_extent(MPI_Datatype type, MPI_Aint *extent, void *state)
{
    *extent = type == MPI_INT ? 2 : 1;
    return MPI_SUCCESS;
}

static int to_digits(void *user, MPI_Datatype type, int count, void *file, MPI_Offset position,
                     void *state)
{
    const int *values = (int *) user + position;
    char *digits = file;
    for (int i = 0; i < count; i++) {
        digits[2 * i] = '0' + values[i] / 10;
        digits[2 * i + 1] = '0' + values[i] % 10;
    }
    return MPI_SUCCESS;
}

static int from_digits(void *user, MPI_Datatype type, int count, void *file, MPI_Offset position,
                       void *state)
{
    int *values = (int *) user + position;
    const char *digits = file;
    for (int i = 0; i < count; i++)
        values[i] = 10 * (digits[2 * i] - '0') + digits[2 * i + 1] - '0';
    return MPI_SUCCESS;
}

int main(void)
{
    start(1);
    CHECK_OK(MPI_Register_datarep("digits", from_digits, to_digits, file_extent, NULL));

    int out[4] = {12, 7, 90, 45}, in[2] = {0};
    MPI_File fh;
    MPI_Aint extent;
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "data", CREATE_RDWR, MPI_INFO_NULL, &fh));
    CHECK_OK(MPI_File_set_view(fh, 0, MPI_INT, MPI_INT, "digits", MPI_INFO_NULL));
    CHECK_OK(MPI_File_get_type_extent(fh, MPI_INT, &extent));
    CHECK_EQ(extent, 2);
    CHECK_OK(MPI_File_write(fh, out, 4, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_read_at(fh, 1, in, 2, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_close(&fh));
    CHECK_EQ(in[0], 7);
    CHECK_EQ(in[1], 90);

    char file[8];
    CHECK_EQ(load_file("data", file, sizeof file), sizeof file);
    CHECK_EQ(memcmp(file, "12079045", 8), 0);
    return finish();
}
