// Both clients sieve a new file, of which each has cached that it is empty. Neither takes the other's
// blocks for holes. In the variant the calls are nonblocking and collective.
// variants: nonblocking
// hosts: mpich openmpi
#include "clients.h"

enum { FILES = 4, BLOCK = 16, N = 32 * BLOCK };

int main(int argc, char **argv)
{
    static int out[N], back[2 * N];
    int rank = start(2);
    for (int i = 0; i < N; i++)
        out[i] = (2 * (i / BLOCK) + rank) * BLOCK + i % BLOCK;
    for (int f = 0; f < FILES; f++) {
        char name[16];
        sprintf(name, "data%d", f);
        MPI_Request request;
        MPI_File fh = open_file(name, CREATE_RDWR, "");
        CHECK_EQ(SIZE_OF(fh), 0);
        strided_view(fh, rank * BLOCK, BLOCK, 2 * BLOCK);
        CHECK_OK((is_variant(argv, "nonblocking") ? MPI_File_iwrite_all : MPI_File_iwrite)(fh, out, N, MPI_INT, &request));
        CHECK_OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
        byte_view(fh, "native");
        settle(fh);
        CHECK_EQ(SIZE_OF(fh), sizeof back);
        CHECK_OK(MPI_File_read(fh, back, 2 * N, MPI_INT, MPI_STATUS_IGNORE));
        for (int i = 0; i < 2 * N; i++)
            CHECK_EQ(back[i], i);
        CHECK_OK(MPI_File_close(&fh));
    }
    return finish();
}
