// MPI_File_set_view resets the individual and the shared file pointer to zero,
// also when the new view equals the old one.
// ranks: 2
#include "check.h"

int main(void)
{
    int rank = start(2);
    make_int_file("data", 20, 0, 1);

    MPI_File fh;
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_RDONLY, MPI_INFO_NULL, &fh));

    int skips[4] = {0, 0, 5, 5};
    for (int i = 0; i < 4; i++) {
        MPI_Offset position;
        CHECK_OK(MPI_File_set_view(fh, skips[i] * sizeof(int), MPI_INT, MPI_INT, "native",
                                   MPI_INFO_NULL));
        CHECK_OK(MPI_File_get_position(fh, &position));
        CHECK_EQ(position, 0);
        CHECK_OK(MPI_File_get_position_shared(fh, &position));
        CHECK_EQ(position, 0);
        MPI_Barrier(MPI_COMM_WORLD);

        int in[3];
        CHECK_OK(MPI_File_read(fh, in, 3, MPI_INT, MPI_STATUS_IGNORE));
        CHECK_EQ(in[0], skips[i]);
        CHECK_OK(MPI_File_read_ordered(fh, in, 3, MPI_INT, MPI_STATUS_IGNORE));
        CHECK_EQ(in[0], skips[i] + 3 * rank);
    }

    CHECK_OK(MPI_File_close(&fh));
    return finish();
}
