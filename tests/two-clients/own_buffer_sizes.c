// The ranks give different sizes for their sieves, and together write several windows with holes.
#include "clients.h"

enum { BLOCK = 16, N = 256 * BLOCK };

int main(void)
{
    static int out[N], back[N];
    int rank = start(2);
    MPI_File fh = open_file("data", CREATE_RDWR, rank ? "cb_buffer_size=4096 romio_cb_write=enable"
                                                      : "cb_buffer_size=4096 romio_cb_write=enable ind_wr_buffer_size=128");
    for (int i = 0; i < N; i++)
        out[i] = 2 * i + rank;
    strided_view(fh, rank * BLOCK, BLOCK, 3 * BLOCK);
    CHECK_OK(MPI_File_write_all(fh, out, N, MPI_INT, MPI_STATUS_IGNORE));
    settle(fh);
    CHECK_OK(MPI_File_read_at(fh, 0, back, N, MPI_INT, MPI_STATUS_IGNORE));
    CHECK(!memcmp(out, back, sizeof out));
    CHECK_OK(MPI_File_close(&fh));
    return finish();
}
