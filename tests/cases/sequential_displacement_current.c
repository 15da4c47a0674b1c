// On a file opened with MPI_MODE_SEQUENTIAL, MPI_DISPLACEMENT_CURRENT starts
// the new view at the byte where the shared file pointer stands.
// ranks: 2
#include "check.h"

enum { SECTIONS = 3, N = 2 };

int main(void)
{
    int rank = start(2);
    int mode = MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_SEQUENTIAL;
    MPI_File fh;
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "data", mode, MPI_INFO_NULL, &fh));

    for (int section = 0; section < SECTIONS; section++) {
        int out[N];
        for (int i = 0; i < N; i++)
            out[i] = (2 * section + rank) * N + i;
        CHECK_OK(MPI_File_write_ordered(fh, out, N, MPI_INT, MPI_STATUS_IGNORE));
        MPI_Barrier(MPI_COMM_WORLD);
        CHECK_OK(MPI_File_set_view(fh, MPI_DISPLACEMENT_CURRENT, MPI_INT, MPI_INT, "native",
                                   MPI_INFO_NULL));
    }
    CHECK_OK(MPI_File_close(&fh));

    int file[SECTIONS * 2 * N];
    CHECK_EQ(load_file("data", file, sizeof file), sizeof file);
    for (int i = 0; i < SECTIONS * 2 * N; i++)
        CHECK_EQ(file[i], i);
    return finish();
}
