// A rank whose filetype is empty passes the same count as the others to read_all.
// The others get their data. The standard is silent; ROMIO and OMPIO allow it.
// ranks: 2
// warns: selects some bytes
#include "check.h"

int main(void)
{
    int rank = start(2), in[2] = {-1, -1};
    make_int_file("data", 4, 10, 1);
    MPI_Datatype part;
    MPI_Type_vector(rank == 0 ? 2 : 0, 1, 2, MPI_INT, &part);
    MPI_Type_commit(&part);
    MPI_File fh;
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_RDONLY, MPI_INFO_NULL, &fh));
    CHECK_OK(MPI_File_set_view(fh, 0, MPI_INT, part, "native", MPI_INFO_NULL));
    CHECK_OK(MPI_File_read_all(fh, in, 2, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_close(&fh));
    if (rank == 0)
        CHECK(in[0] == 10 && in[1] == 12);
    MPI_Type_free(&part);
    return finish();
}
