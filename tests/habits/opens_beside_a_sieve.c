// Ranks with opens of their own sieve one range without pause, while rank 0 opens the file under
// another program's lock and then writes single ints into their holes. It gets its turns, and loses none.
// ranks: 2 4
// on: nfs
#include "files.h"
#include <fcntl.h>

enum { N = 8192, ROUNDS = 5 };

int main(void)
{
    int rank = start_any(), ranks = world_size();
    int *out = calloc(N, sizeof(int)), *all = calloc(ranks * N, sizeof(int));
    make_int_file("data", ranks * N, 0, 0);
    int fd = open("data", O_RDONLY);
    if (rank == 1)
        CHECK_EQ(fcntl(fd, F_SETLK, &(struct flock){.l_type = F_RDLCK}), 0);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File fh;
    CHECK_OK(try_open(MPI_COMM_SELF, "data", MPI_MODE_RDWR, "", &fh));
    strided_view(fh, rank, 1, ranks);
    MPI_Barrier(MPI_COMM_WORLD);
    close(fd);
    for (int round = 1; round <= ROUNDS; round++) {
        MPI_Request done;
        for (int i = 0; rank == 0 && i < N; i += 8)
            CHECK_OK(MPI_File_write_at(fh, i, &round, 1, MPI_INT, MPI_STATUS_IGNORE));
        MPI_Ibarrier(MPI_COMM_WORLD, &done);
        for (int is_done = 0; !is_done; MPI_Test(&done, &is_done, MPI_STATUS_IGNORE))
            if (rank > 0)
                CHECK_OK(MPI_File_write_at(fh, 0, out, N, MPI_INT, MPI_STATUS_IGNORE));
        load_file("data", all, ranks * N * sizeof(int));
        for (int i = 0; i < N; i += 8)
            CHECK_EQ(all[ranks * i], round);
    }
    CHECK_OK(MPI_File_close(&fh));
    return finish();
}
