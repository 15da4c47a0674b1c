// A filetype gets its extent from MPI_LB and MPI_UB. MPI 3 removed them; MPICH keeps them.
// ranks: 2
// on: core nodes-of-1 mpich
#include "check.h"

int main(void)
{
    int rank = start(2), out[3] = {rank, rank + 2, rank + 4}, file[6], ones[3] = {1, 1, 1};
    MPI_Aint places[3] = {0, 4 * rank, 8};
    MPI_Datatype members[3] = {MPI_LB, MPI_INT, MPI_UB}, slot;
    MPI_Type_create_struct(3, ones, places, members, &slot);
    MPI_Type_commit(&slot);
    MPI_File fh;
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "data", CREATE_RDWR, MPI_INFO_NULL, &fh));
    CHECK_OK(MPI_File_set_view(fh, 0, MPI_INT, slot, "native", MPI_INFO_NULL));
    CHECK_OK(MPI_File_write_all(fh, out, 3, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_close(&fh));
    CHECK_EQ(load_file("data", file, sizeof file), sizeof file);
    for (int i = 0; i < 6; i++)
        CHECK_EQ(file[i], i);
    MPI_Type_free(&slot);
    return finish();
}
