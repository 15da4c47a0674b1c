// One client reads past the end of a file while the other makes it longer. The bytes that were there
// come back right. In one variant that read is the one of a sieved write, which must not lose them.
// In the other it is a short one, of a read-only handle, which the kernel's read-ahead would extend.
// The emulated clients of NFS are too slow for so many tries.
// variants: sieve short
// not on: nfs
#include "clients.h"

enum { FILES = 30, OLD = 12430, FAR = 1 << 18, WIDE = 100000, BLOCK = 50 };

int main(int argc, char **argv)
{
    static int values[WIDE], back[WIDE];
    int rank = start(2), is_sieve = is_variant(argv, "sieve"), is_short = is_variant(argv, "short");
    for (int i = 0; i < WIDE; i++)
        values[i] = i + 1;
    for (int f = 0; f < FILES; f++) {
        char name[16];
        sprintf(name, "data%d", f);
        MPI_File fh = open_file(name, CREATE_RDWR, "");
        if (rank == 0)
            CHECK_OK(MPI_File_write_at(fh, 0, values, OLD, MPI_INT, MPI_STATUS_IGNORE));
        settle(fh);
        if (is_sieve)
            strided_view(fh, rank * FAR, 1, BLOCK);
        MPI_File reader = fh;
        if (is_short)
            reader = open_file(name, MPI_MODE_RDONLY, "");
        MPI_Barrier(MPI_COMM_WORLD);
        // The files try different moments of the other client's write.
        usleep(rank == 0 ? f * 200 : 2000);
        for (int i = 0; is_sieve && i < WIDE / BLOCK; i++)
            back[i] = values[i * BLOCK];
        if (is_sieve)
            CHECK_OK(MPI_File_write(fh, back, WIDE / BLOCK, MPI_INT, MPI_STATUS_IGNORE));
        else if (rank == 1)
            CHECK_OK(MPI_File_write_at(fh, FAR * sizeof(int), values, WIDE, MPI_INT, MPI_STATUS_IGNORE));
        if (is_sieve) {
            byte_view(fh, "native");
            settle(fh);
        }
        if (rank == 0) {
            CHECK_OK(MPI_File_read_at(reader, 0, back, is_short ? OLD / 2 : WIDE, MPI_INT, MPI_STATUS_IGNORE));
            for (int i = 0; i < (is_short ? OLD / 2 : OLD); i++)
                CHECK_EQ(back[i], values[i]);
        }
        if (is_short)
            CHECK_OK(MPI_File_close(&reader));
        CHECK_OK(MPI_File_close(&fh));
    }
    return finish();
}
