// Many chunked datasets with fill values, under a metadata cache so small that ranks read back what
// others have written. An argument chooses the strategy in which rank 0 alone writes metadata.
#include "check.h"
#include <hdf5.h>

enum { DATASETS = 150, ROW = 64, FILL = -7 };

static hid_t access_list(int is_first_only)
{
    hid_t list = H5Pcreate(H5P_FILE_ACCESS);
    H5AC_cache_config_t cache = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    CHECK(H5Pset_fapl_mpio(list, MPI_COMM_WORLD, MPI_INFO_NULL) >= 0);
    CHECK(H5Pget_mdc_config(list, &cache) >= 0);
    cache.set_initial_size = 1;
    cache.initial_size = cache.min_size = cache.max_size = 32 << 10;
    cache.dirty_bytes_threshold = 4 << 10;
    cache.metadata_write_strategy = is_first_only ? H5AC_METADATA_WRITE_STRATEGY__PROCESS_0_ONLY
                                                  : H5AC_METADATA_WRITE_STRATEGY__DISTRIBUTED;
    CHECK(H5Pset_mdc_config(list, &cache) >= 0);
    return list;
}

static const char *name_of(int index)
{
    static char name[16];
    snprintf(name, sizeof name, "set%d", index);
    return name;
}

// Each rank writes its row. The last row keeps the fill value.
static void write_dataset(hid_t file, int index, int rank, int ranks)
{
    hsize_t size[] = {ranks + 1, ROW}, chunk[] = {2, ROW / 4}, first[] = {rank, 0}, count[] = {1, ROW};
    hid_t space = H5Screate_simple(2, size, NULL), memory = H5Screate_simple(2, count, NULL);
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE), transfer = H5Pcreate(H5P_DATASET_XFER);
    int fill = FILL, row[ROW];
    for (int i = 0; i < ROW; i++)
        row[i] = index + rank * ROW + i;
    H5Pset_chunk(creation, 2, chunk);
    H5Pset_fill_value(creation, H5T_NATIVE_INT, &fill);
    H5Pset_dxpl_mpio(transfer, index % 2 ? H5FD_MPIO_COLLECTIVE : H5FD_MPIO_INDEPENDENT);
    hid_t set = H5Dcreate2(file, name_of(index), H5T_NATIVE_INT, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, first, NULL, count, NULL);
    CHECK(H5Dwrite(set, H5T_NATIVE_INT, memory, space, transfer, row) >= 0);
    CHECK((H5Dclose(set) | H5Pclose(transfer) | H5Pclose(creation) | H5Sclose(memory) | H5Sclose(space)) == 0);
}

static void check_dataset(hid_t file, int index, int ranks)
{
    int values[(ranks + 1) * ROW];
    hid_t set = H5Dopen2(file, name_of(index), H5P_DEFAULT);
    CHECK(H5Dread(set, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0);
    for (int i = 0; i < (ranks + 1) * ROW; i++)
        CHECK_EQ(values[i], i < ranks * ROW ? index + i : FILL);
    CHECK(H5Dclose(set) >= 0);
}

int main(int argc, char **argv)
{
    int rank = start(3);
    hid_t list = access_list(argc > 1), file = H5Fcreate("data.h5", H5F_ACC_TRUNC, H5P_DEFAULT, list);
    for (int index = 0; index < DATASETS; index++) {
        write_dataset(file, index, rank, 3);
        if (index % 10 == 9) {
            MPI_Barrier(MPI_COMM_WORLD);
            check_dataset(file, index / 2, 3);
        }
    }
    CHECK(H5Fclose(file) >= 0);
    file = H5Fopen("data.h5", H5F_ACC_RDONLY, list);
    for (int index = 0; index < DATASETS; index++)
        check_dataset(file, index, 3);
    CHECK((H5Fclose(file) | H5Pclose(list)) == 0);
    return finish();
}
