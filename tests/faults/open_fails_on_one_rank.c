// If one rank cannot open the file, no rank has it, and all learn the rank and the cause.
// ranks: 3
#include "files.h"
#include "process.h"

int main(void)
{
    int rank = start(3);
    make_int_file("data", 4, 0, 1);
    MPI_File fh = open_file("data", MPI_MODE_RDWR, "");
    CHECK_OK(MPI_File_close(&fh));
    int before = open_descriptors();
    for (int lost = 0; lost < 3; lost++) {
        char who[16];
        snprintf(who, sizeof who, "rank %d", lost);
        const char *name = rank == lost ? "unmounted/data" : "data";
        int code = try_open(MPI_COMM_WORLD, name, MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, "", &fh);
        CHECK_CLASS(code, MPI_ERR_NO_SUCH_FILE);
        CHECK_SAYS(code, "unmounted/data");
        CHECK_SAYS(code, who);
        CHECK_SAYS(code, "no such file");
        CHECK(fh == MPI_FILE_NULL);
    }
    CHECK_EQ(open_descriptors(), before);
    check_counting_file("data", 4);
    return finish();
}
