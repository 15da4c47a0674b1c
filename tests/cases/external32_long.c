// In external32 an MPI_LONG takes four bytes whatever its size in memory;
// offsets scale by that size and reading restores the sign.
// ranks: 1
#include "check.h"

int main(void)
{
    start(1);
    long out[3] = {0x11223344, -3, 5}, in[3] = {0};
    unsigned char want[12] = {0x11, 0x22, 0x33, 0x44, 0xff, 0xff, 0xff, 0xfd, 0, 0, 0, 5};

    MPI_File fh;
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "data", CREATE_RDWR, MPI_INFO_NULL, &fh));
    CHECK_OK(MPI_File_set_view(fh, 0, MPI_LONG, MPI_LONG, "external32", MPI_INFO_NULL));
    CHECK_OK(MPI_File_write_at(fh, 0, out, 2, MPI_LONG, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_write_at(fh, 2, &out[2], 1, MPI_LONG, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_read_at(fh, 0, in, 3, MPI_LONG, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_close(&fh));

    unsigned char file[12];
    CHECK_EQ(load_file("data", file, sizeof file), sizeof file);
    for (int i = 0; i < 12; i++)
        CHECK_EQ(file[i], want[i]);
    for (int i = 0; i < 3; i++)
        CHECK_EQ(in[i], out[i]);
    return finish();
}
