// Writes interleaved columns of a dataset collectively, and reads the whole back without MPI-IO.
#include "check.h"

#include <hdf5.h>

enum { ROWS = 10, COLUMNS = 12 };

int main(void)
{
    int rank, size, mine[ROWS * COLUMNS], whole[ROWS * COLUMNS];
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    hsize_t shape[] = {ROWS, COLUMNS}, first[] = {0, rank}, step[] = {1, size}, count[] = {ROWS, COLUMNS / size};
    for (int i = 0; i < ROWS * COLUMNS / size; i++)
        mine[i] = i * size + rank;

    hid_t access = H5Pcreate(H5P_FILE_ACCESS), transfer = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE);
    hid_t file = H5Fcreate("data.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    hid_t space = H5Screate_simple(2, shape, NULL), memory = H5Screate_simple(2, count, NULL);
    hid_t data = H5Dcreate2(file, "data", H5T_NATIVE_INT, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, first, step, count, NULL);
    CHECK(H5Dwrite(data, H5T_NATIVE_INT, memory, space, transfer, mine) >= 0);
    CHECK(H5Dclose(data) >= 0 && H5Fclose(file) >= 0);
    MPI_Barrier(MPI_COMM_WORLD);

    data = H5Dopen2(H5Fopen("data.h5", H5F_ACC_RDONLY, H5P_DEFAULT), "data", H5P_DEFAULT);
    CHECK(H5Dread(data, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, whole) >= 0);
    for (int i = 0; i < ROWS * COLUMNS; i++)
        CHECK_EQ(whole[i], i);
    return finish();
}
