// Writes and reads steps of a 3-D grid through PnetCDF, cut along its fastest axis. usage: grid STEPS EDGE
#include "check.h"
#include <pnetcdf.h>

int main(int argc, char **argv)
{
    int rank = start(2), steps = atoi(argv[1]), edge = atoi(argv[2]), file, variable = 0, axes[4];
    MPI_Offset part[4] = {1, edge, edge, edge / 2}, len = part[1] * part[2] * part[3];
    double *values = malloc(len * sizeof *values);
    for (MPI_Offset i = 0; i < len; i++)
        values[i] = 2 * i + rank;
    for (int reads = 0; reads < 2; reads++) {
        if (reads)
            memset(values, 0, len * sizeof *values);
        MPI_Barrier(MPI_COMM_WORLD);
        double began = MPI_Wtime();
        if (reads) {
            CHECK(!ncmpi_open(MPI_COMM_WORLD, "data", NC_NOWRITE, MPI_INFO_NULL, &file));
        } else {
            CHECK(!ncmpi_create(MPI_COMM_WORLD, "data", NC_64BIT_DATA, MPI_INFO_NULL, &file));
            for (int axis = 0; axis < 4; axis++)
                CHECK(!ncmpi_def_dim(file, (char[]) {"tzyx"[axis], 0}, axis ? edge : NC_UNLIMITED, &axes[axis]));
            CHECK(!ncmpi_def_var(file, "u", NC_DOUBLE, 4, axes, &variable) && !ncmpi_enddef(file));
        }
        for (int step = 0; step < steps; step++) {
            MPI_Offset first[4] = {step, 0, 0, rank * part[3]};
            CHECK(!(reads ? ncmpi_get_vara_double_all(file, variable, first, part, values)
                          : ncmpi_put_vara_double_all(file, variable, first, part, values)));
        }
        CHECK(!ncmpi_close(file));
        MPI_Barrier(MPI_COMM_WORLD);
        if (rank == 0)
            printf("%g\n", MPI_Wtime() - began);
    }
    for (MPI_Offset i = 0; i < len; i++)
        CHECK(values[i] == 2 * i + rank);
    return MPI_Finalize();
}
