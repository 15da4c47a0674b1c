// Concurrent writes at the shared file pointer act as if serialized: no record
// is lost or torn, each rank's records keep their order, all see one position.
// ranks: 4
#include "check.h"

enum { RANKS = 4, RECORDS = 100, WIDTH = 3 };

int main(void)
{
    int rank = start(RANKS);
    MPI_File fh;
    MPI_Offset position;
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "data", CREATE_RDWR, MPI_INFO_NULL, &fh));
    CHECK_OK(MPI_File_get_position_shared(fh, &position));
    CHECK_EQ(position, 0);
    MPI_Barrier(MPI_COMM_WORLD);

    for (int i = 0; i < RECORDS; i++) {
        int record[WIDTH] = {rank, i, 1000 * rank + i};
        CHECK_OK(MPI_File_write_shared(fh, record, WIDTH, MPI_INT, MPI_STATUS_IGNORE));
    }
    MPI_Barrier(MPI_COMM_WORLD);

    int file[RANKS * RECORDS][WIDTH], next[RANKS] = {0};
    CHECK_OK(MPI_File_get_position_shared(fh, &position));
    CHECK_EQ(position, sizeof file);
    CHECK_OK(MPI_File_close(&fh));

    CHECK_EQ(load_file("data", file, sizeof file), sizeof file);
    for (int i = 0; i < RANKS * RECORDS; i++) {
        int writer = file[i][0];
        CHECK(writer >= 0 && writer < RANKS);
        CHECK_EQ(file[i][1], next[writer]);
        CHECK_EQ(file[i][2], 1000 * writer + next[writer]);
        next[writer]++;
    }
    return finish();
}
