// ranks: 2
// on: openmpi
// The etype is an int, and each rank writes and then reads 7 characters at its offset. All 7 must move.
#include "check.h"

int main(void)
{
    int rank = start(2);
    const char *mine = rank ? "second!" : "first!!";
    char back[8] = "", all[16];
    MPI_File file;
    MPI_Status status;
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "out", CREATE_RDWR, MPI_INFO_NULL, &file));
    CHECK_OK(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL));
    CHECK_OK(MPI_File_write_at_all(file, 2 * rank, mine, 7, MPI_CHAR, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_read_at(file, 2 * rank, back, 7, MPI_CHAR, &status));
    CHECK_EQ(count_of(&status, MPI_CHAR), 7);
    CHECK(!strcmp(back, mine));
    CHECK_OK(MPI_File_close(&file));
    CHECK_EQ(load_file("out", all, sizeof all), 15);
    return finish();
}
