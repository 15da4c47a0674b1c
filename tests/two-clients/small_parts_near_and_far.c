// Small collective calls whose parts lie far apart in some calls and side by side in others. So rank 0 leaves them to the
// ranks, asks for their bytes after all, or combines them. Each rank reads what the other has just written.
#include "clients.h"

enum { BLOCK = 2, STRIDE = 4, EACH = 16 * BLOCK, SPAN = EACH / BLOCK * STRIDE, FAR = 1 << 20 };

int main(void)
{
    const int distances[] = {FAR, FAR, BLOCK, SPAN, FAR, BLOCK, BLOCK, FAR};
    int rank = start(2), out[EACH], back[EACH];
    MPI_File fh = open_file("data", CREATE_RDWR, "");
    for (int call = 0; call < COUNT_OF(distances); call++) {
        for (int i = 0; i < EACH; i++)
            out[i] = 1000 * call + 100 * rank + i;
        strided_view(fh, rank * distances[call], BLOCK, STRIDE);
        CHECK_OK(MPI_File_write_all(fh, out, EACH, MPI_INT, MPI_STATUS_IGNORE));
        strided_view(fh, (1 - rank) * distances[call], BLOCK, STRIDE);
        CHECK_OK(call % 2 ? MPI_File_read(fh, back, EACH, MPI_INT, MPI_STATUS_IGNORE)
                          : MPI_File_read_all(fh, back, EACH, MPI_INT, MPI_STATUS_IGNORE));
        for (int i = 0; i < EACH; i++)
            CHECK_EQ(back[i], 1000 * call + 100 * (1 - rank) + i);
    }
    CHECK_OK(MPI_File_close(&fh));
    return finish();
}
