// Two ranks write 4,096 ints each, with holes between them, and then one int by the shared pointer.
// The program prints its argument and its LD_PRELOAD.
#include "files.h"

enum { N = 4096 };

int main(int argc, char **argv)
{
    static int out[N];
    int rank = start(2);
    MPI_File fh = open_file("data", CREATE_RDWR, "");
    strided_view(fh, 2 + 2 * rank, 1, 4);
    CHECK_OK(MPI_File_write_all(fh, out, N, MPI_INT, MPI_STATUS_IGNORE));
    byte_view(fh, "native");
    CHECK_OK(MPI_File_write_shared(fh, &rank, 1, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_close(&fh));
    printf("argument: [%s]\npreloads: %s\n", argv[argc - 1], getenv("LD_PRELOAD"));
    return MPI_Finalize();
}
