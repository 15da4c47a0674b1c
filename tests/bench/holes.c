// Each rank writes and reads blocks with holes between them, in a file that exists. The argument is
// "collective" or "independent", and a second one gives the ranks fewer blocks.
#include "files.h"

enum { BLOCK = 16, BLOCKS = 20000 };

int main(int argc, char **argv)
{
    static int values[BLOCK * BLOCKS];
    int rank = start(2), together = !strcmp(argv[1], "collective");
    int count = BLOCK * (argc > 2 ? atoi(argv[2]) : BLOCKS);
    MPI_File fh = open_file("data", MPI_MODE_RDWR, "");
    strided_view(fh, rank * BLOCK, BLOCK, 3 * BLOCK);
    CHECK_OK((together ? MPI_File_write_at_all : MPI_File_write_at)(fh, 0, values, count, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_OK((together ? MPI_File_read_at_all : MPI_File_read_at)(fh, 0, values, count, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_close(&fh));
    return MPI_Finalize();
}
