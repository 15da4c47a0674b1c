// Collective transfers in external32 convert every item when both the buffer
// and the view have holes, and a read leaves the buffer's holes alone.
// ranks: 2
#include "check.h"

enum { N = 100, GAP = 3 };

int main(void)
{
    int rank = start(2);
    MPI_Datatype memtype, filetype;
    MPI_Type_vector(N, 1, GAP, MPI_INT, &memtype);
    MPI_Type_vector(N, 1, 2, MPI_INT, &filetype);
    MPI_Type_commit(&memtype);
    MPI_Type_commit(&filetype);

    int out[N * GAP], in[N * GAP];
    for (int i = 0; i < N * GAP; i++) {
        out[i] = i % GAP == 0 ? 0x01020300 + 2 * (i / GAP) + rank : -1;
        in[i] = -7;
    }

    MPI_File fh;
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "data", CREATE_RDWR, MPI_INFO_NULL, &fh));
    CHECK_OK(MPI_File_set_view(fh, 4 * rank, MPI_INT, filetype, "external32", MPI_INFO_NULL));
    CHECK_OK(MPI_File_write_all(fh, out, 1, memtype, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_read_at_all(fh, 0, in, 1, memtype, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_close(&fh));

    unsigned char file[2 * N][4];
    CHECK_EQ(load_file("data", file, sizeof file), sizeof file);
    for (int i = 0; i < 2 * N; i++) {
        unsigned char want[4] = {1, 2, 3, i};
        for (int b = 0; b < 4; b++)
            CHECK_EQ(file[i][b], want[b]);
    }
    for (int i = 0; i < N * GAP; i++)
        CHECK_EQ(in[i], i % GAP == 0 ? out[i] : -7);

    MPI_Type_free(&memtype);
    MPI_Type_free(&filetype);
    return finish();
}
