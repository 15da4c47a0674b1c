// PnetCDF's fill values must not land on what the last rank then writes in independent mode.
#include "check.h"

#include <pnetcdf.h>

enum { N = 600 };

int main(void)
{
    int rank, size, file, dimension, variable, values[N];
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    CHECK(!ncmpi_create(MPI_COMM_WORLD, "data.nc", NC_CLOBBER, MPI_INFO_NULL, &file));
    CHECK(!ncmpi_def_dim(file, "x", N, &dimension));
    CHECK(!ncmpi_def_var(file, "v", NC_INT, 1, &dimension, &variable));
    CHECK(!ncmpi_set_fill(file, NC_FILL, NULL) && !ncmpi_enddef(file));

    // The ranks enter independent mode from the last to the first.
    if (rank + 1 < size)
        MPI_Recv(NULL, 0, MPI_INT, rank + 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK(!ncmpi_begin_indep_data(file));
    if (rank + 1 == size) {
        for (int i = 0; i < N; i++)
            values[i] = i;
        CHECK(!ncmpi_put_var_int(file, variable, values) && !ncmpi_get_var_int(file, variable, values));
    }
    if (rank > 0)
        MPI_Send(NULL, 0, MPI_INT, rank - 1, 0, MPI_COMM_WORLD);
    CHECK(!ncmpi_close(file));

    CHECK(!ncmpi_open(MPI_COMM_WORLD, "data.nc", NC_NOWRITE, MPI_INFO_NULL, &file));
    CHECK(!ncmpi_get_var_int_all(file, variable, values) && !ncmpi_close(file));
    for (int i = 0; i < N; i++)
        CHECK_EQ(values[i], i);
    return finish();
}
