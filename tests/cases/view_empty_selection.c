// A rank whose filetype selects nothing takes part in collective calls with a
// count of zero, and the other ranks' data is transferred in full.
// ranks: 3
#include "check.h"

enum { N = 10 };

int main(void)
{
    int rank = start(3);

    for (int idle = 0; idle < 3; idle++) {
        make_int_file("data", 3 * N, -1, 0);
        int n = rank == idle ? 0 : N;
        int places[N], in[N] = {0}, file[3 * N];
        for (int i = 0; i < N; i++)
            places[i] = 3 * i + rank;
        MPI_Datatype filetype;
        MPI_Type_create_indexed_block(n, 1, places, MPI_INT, &filetype);
        MPI_Type_commit(&filetype);

        MPI_File fh;
        MPI_Status status;
        CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_RDWR, MPI_INFO_NULL, &fh));
        CHECK_OK(MPI_File_set_view(fh, 0, MPI_INT, filetype, "native", MPI_INFO_NULL));
        CHECK_OK(MPI_File_write_all(fh, places, n, MPI_INT, &status));
        CHECK_EQ(count_of(&status, MPI_INT), n);
        CHECK_OK(MPI_File_read_at_all(fh, 0, in, n, MPI_INT, &status));
        CHECK_EQ(count_of(&status, MPI_INT), n);
        CHECK_OK(MPI_File_close(&fh));
        for (int i = 0; i < n; i++)
            CHECK_EQ(in[i], places[i]);

        CHECK_EQ(load_file("data", file, sizeof file), sizeof file);
        for (int i = 0; i < 3 * N; i++)
            CHECK_EQ(file[i], i % 3 == idle ? -1 : i);
        MPI_Type_free(&filetype);
    }
    return finish();
}
