// A size that the other client wrote or set shows in MPI_File_get_size, in MPI_SEEK_END, in the
// count of a read and in append mode.
#include "clients.h"

static char data[4000];

static void check_size(MPI_File fh, int size)
{
    MPI_Status status;
    CHECK_OK(MPI_File_read_at(fh, 0, data, sizeof data, MPI_BYTE, &status));
    CHECK_EQ(count_of(&status, MPI_BYTE), size);
    CHECK_EQ(SIZE_OF(fh), size);
    CHECK_OK(MPI_File_seek(fh, 0, MPI_SEEK_END));
    CHECK_EQ(POSITION_OF(fh), size);
    CHECK_OK(MPI_File_seek_shared(fh, 0, MPI_SEEK_END));
    CHECK_EQ(SHARED_POSITION_OF(fh), size);
    settle(fh);
}

int main(void)
{
    int rank = start(2);
    MPI_File fh = open_file("data", CREATE_RDWR, "");
    for (int writer = 0; writer < 2; writer++) {
        if (rank == writer)
            CHECK_OK(MPI_File_write_at(fh, 0, data, 1000 + writer, MPI_BYTE, MPI_STATUS_IGNORE));
        settle(fh);
        CHECK_EQ(SIZE_OF(fh), 1000 + writer);
        check_size(fh, 1000 + writer);
    }
    // A change of size needs no sync to be seen.
    for (int size = 77; size < 4000; size += 2000) {
        CHECK_OK(MPI_File_set_size(fh, size));
        CHECK_EQ(SIZE_OF(fh), size);
        check_size(fh, size);
    }
    CHECK_OK(MPI_File_close(&fh));

    for (int round = 0; round < 4; round++) {
        fh = open_file("data", MPI_MODE_RDWR | MPI_MODE_APPEND, "");
        CHECK_EQ(POSITION_OF(fh), 2077 + 10 * round);
        CHECK_EQ(SHARED_POSITION_OF(fh), 2077 + 10 * round);
        MPI_Barrier(MPI_COMM_WORLD);
        if (rank == round % 2)
            CHECK_OK(MPI_File_write(fh, data, 10, MPI_BYTE, MPI_STATUS_IGNORE));
        CHECK_OK(MPI_File_close(&fh));
    }
    return finish();
}
