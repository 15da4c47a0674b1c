// MPI_File_get_type_extent gives the extent in the file's data representation,
// for predefined types and for portable derived types.
// ranks: 1
#include "check.h"

int main(void)
{
    start(1);
    MPI_Datatype spaced;
    MPI_Type_vector(2, 1, 4, MPI_LONG, &spaced);
    MPI_Type_commit(&spaced);

    MPI_File fh;
    MPI_Aint extent;
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "data", CREATE_RDWR, MPI_INFO_NULL, &fh));
    CHECK_OK(MPI_File_get_type_extent(fh, spaced, &extent));
    CHECK_EQ(extent, 5 * sizeof(long));

    CHECK_OK(MPI_File_set_view(fh, 0, MPI_BYTE, MPI_BYTE, "external32", MPI_INFO_NULL));
    CHECK_OK(MPI_File_get_type_extent(fh, MPI_SHORT, &extent));
    CHECK_EQ(extent, 2);
    CHECK_OK(MPI_File_get_type_extent(fh, MPI_LONG_DOUBLE, &extent));
    CHECK_EQ(extent, 16);
    CHECK_OK(MPI_File_get_type_extent(fh, MPI_LONG, &extent));
    CHECK_EQ(extent, 4);
    CHECK_OK(MPI_File_get_type_extent(fh, spaced, &extent));
    CHECK_EQ(extent, 20);
    CHECK_OK(MPI_File_close(&fh));

    MPI_Type_free(&spaced);
    return finish();
}
