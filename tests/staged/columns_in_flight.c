// On two nodes with two ranks each: all ranks have eight strided writes in flight that extend a new file. While one
// rank of a node writes, Linux may not take up the size that another asks for, and then cuts that one's reads short.
#include "files.h"

enum { RANKS = 4, WRITES = 8, WIDTH = 3750, EACH = 25 * WIDTH, LEN = WRITES * EACH * RANKS };

int main(int argc, char **argv)
{
    static int mine[EACH], all[LEN + 1];
    int rank = start(RANKS);
    for (int i = 0; i < EACH; i++)
        mine[i] = 1 + rank;
    for (int round = 0; round < atoi(argv[1]); round++) {
        MPI_Request requests[WRITES];
        MPI_File fh = open_file("data", CREATE_RDWR | MPI_MODE_DELETE_ON_CLOSE, "");
        strided_view(fh, rank * WIDTH, WIDTH, RANKS * WIDTH);
        for (int i = 0; i < WRITES; i++)
            CHECK_OK(MPI_File_iwrite_at(fh, i * EACH, mine, EACH, MPI_INT, &requests[i]));
        for (int i = 0; i < WRITES; i++)
            CHECK_OK(MPI_Wait(&requests[i], MPI_STATUS_IGNORE));
        settle(fh);
        CHECK_EQ(load_file("data", all, LEN * sizeof(int)), LEN * sizeof(int));
        for (int i = 0; i < LEN; i++)
            CHECK_EQ(all[i], 1 + i / WIDTH % RANKS);
        CHECK_OK(MPI_File_close(&fh));
    }
    return finish();
}
