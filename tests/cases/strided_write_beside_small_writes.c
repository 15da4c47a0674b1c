// Concurrent independent writes to disjoint bytes all take effect, also when
// one rank writes single items into the holes of another rank's strided view.
// ranks: 2
#include "check.h"

enum { N = 2000, ROUNDS = 10, REPEATS = 20 };

static int out[N], file[2 * N];

int main(void)
{
    int rank = start(2);
    MPI_Datatype every_other;
    MPI_Type_vector(N, 1, 2, MPI_INT, &every_other);
    MPI_Type_commit(&every_other);

    for (int round = 0; round < ROUNDS; round++) {
        make_int_file("data", 2 * N, -1, 0);
        for (int i = 0; i < N; i++)
            out[i] = round + 2 * i + rank;

        MPI_File fh;
        CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_RDWR, MPI_INFO_NULL, &fh));
        CHECK_OK(MPI_File_set_view(fh, 0, MPI_INT, rank == 0 ? every_other : MPI_INT, "native",
                                   MPI_INFO_NULL));
        MPI_Barrier(MPI_COMM_WORLD);
        if (rank == 0) {
            for (int i = 0; i < REPEATS; i++)
                CHECK_OK(MPI_File_write_at(fh, 0, out, N, MPI_INT, MPI_STATUS_IGNORE));
        } else {
            for (int i = 0; i < N; i++)
                CHECK_OK(MPI_File_write_at(fh, 2 * i + 1, &out[i], 1, MPI_INT, MPI_STATUS_IGNORE));
        }
        CHECK_OK(MPI_File_close(&fh));

        CHECK_EQ(load_file("data", file, sizeof file), sizeof file);
        for (int i = 0; i < 2 * N; i++)
            CHECK_EQ(file[i], round + i);
    }

    MPI_Type_free(&every_other);
    return finish();
}
