// Usage: write_counting FILE. The ranks write 65536 ints each, interleaved, so that the file counts
// from 0. Each says where it runs.
#include "files.h"

enum { LEN = 1 << 16 };
static int data[LEN];

int main(int argc, char **argv)
{
    int rank = start_any(), ranks = world_size();
    char node[256];
    gethostname(node, sizeof node);
    printf("rank %d on %s\n", rank, node);
    for (int i = 0; i < LEN; i++)
        data[i] = i * ranks + rank;
    MPI_File fh = open_file(argv[1], CREATE_RDWR, "");
    strided_view(fh, rank, 1, ranks);
    CHECK_OK(MPI_File_write_all(fh, data, LEN, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_close(&fh));
    return finish();
}
