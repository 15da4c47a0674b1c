// A collective write leaves alone every byte that no rank selects, also when
// the file is open for writing only.
// ranks: 4
#include "check.h"

enum { BLOCK = 3, TILE = 17, TILES = 2000, N = BLOCK * TILES, TOTAL = TILE * TILES };

static int out[N], file[TOTAL];

int main(void)
{
    int rank = start(4);
    MPI_Datatype filetype;
    MPI_Type_vector(TILES, BLOCK, TILE, MPI_INT, &filetype);
    MPI_Type_commit(&filetype);
    int first = rank * (BLOCK + 1);
    for (int i = 0; i < N; i++)
        out[i] = i / BLOCK * TILE + first + i % BLOCK;

    int modes[2] = {MPI_MODE_RDWR, MPI_MODE_WRONLY};
    for (int m = 0; m < 2; m++) {
        make_int_file("data", TOTAL, -1, -1);
        MPI_File fh;
        CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "data", modes[m], MPI_INFO_NULL, &fh));
        CHECK_OK(MPI_File_set_view(fh, first * sizeof(int), MPI_INT, filetype, "native",
                                   MPI_INFO_NULL));
        CHECK_OK(MPI_File_write_all(fh, out, N, MPI_INT, MPI_STATUS_IGNORE));
        CHECK_OK(MPI_File_close(&fh));

        CHECK_EQ(load_file("data", file, sizeof file), sizeof file);
        for (int i = 0; i < TOTAL; i++) {
            int within = i % TILE;
            int hole = within == TILE - 1 || within % (BLOCK + 1) == BLOCK;
            CHECK_EQ(file[i], hole ? -1 - i : i);
        }
    }

    MPI_Type_free(&filetype);
    return finish();
}
