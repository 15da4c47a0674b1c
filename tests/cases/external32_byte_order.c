// In external32 ints and doubles are stored big-endian, and writing them does
// not change the caller's buffer.
// ranks: 1
#include "check.h"

int main(void)
{
    start(1);
    int ints[2] = {0x0a0b0c0d, -2}, ints_in[2];
    double real = -1.5, real_in;
    unsigned char want[16] = {0x0a, 0x0b, 0x0c, 0x0d, 0xff, 0xff, 0xff, 0xfe, 0xbf, 0xf8};

    MPI_File fh;
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "data", CREATE_RDWR, MPI_INFO_NULL, &fh));
    CHECK_OK(MPI_File_set_view(fh, 0, MPI_INT, MPI_INT, "external32", MPI_INFO_NULL));
    CHECK_OK(MPI_File_write(fh, ints, 2, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_read_at(fh, 0, ints_in, 2, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_set_view(fh, 8, MPI_DOUBLE, MPI_DOUBLE, "external32", MPI_INFO_NULL));
    CHECK_OK(MPI_File_write(fh, &real, 1, MPI_DOUBLE, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_read_at(fh, 0, &real_in, 1, MPI_DOUBLE, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_close(&fh));

    CHECK_EQ(ints[0], 0x0a0b0c0d);
    CHECK_EQ(ints_in[0], 0x0a0b0c0d);
    CHECK_EQ(ints_in[1], -2);
    CHECK(real_in == -1.5);

    unsigned char file[16];
    CHECK_EQ(load_file("data", file, sizeof file), sizeof file);
    for (int i = 0; i < 16; i++)
        CHECK_EQ(file[i], want[i]);
    return finish();
}
