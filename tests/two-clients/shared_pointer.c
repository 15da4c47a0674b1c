// Records that both clients append through the shared file pointer are all there, each once.
// hosts: mpich openmpi
#include "clients.h"

enum { RECORDS = 40 };

int main(void)
{
    int rank = start(2), back[2 * RECORDS], seen[2 * RECORDS] = {0};
    MPI_File fh = open_file("data", CREATE_RDWR, "");
    for (int record = rank; record < 2 * RECORDS; record += 2)
        CHECK_OK(MPI_File_write_shared(fh, &record, 1, MPI_INT, MPI_STATUS_IGNORE));
    settle(fh);
    CHECK_EQ(SHARED_POSITION_OF(fh), sizeof back);
    CHECK_EQ(SIZE_OF(fh), sizeof back);
    CHECK_OK(MPI_File_read_at(fh, 0, back, 2 * RECORDS, MPI_INT, MPI_STATUS_IGNORE));
    for (int i = 0; i < 2 * RECORDS; i++)
        CHECK_EQ(seen[back[i]]++, 0);
    CHECK_OK(MPI_File_close(&fh));
    return finish();
}
