// A malformed hint value is ignored or refused; it does not crash or hang.
// The standard leaves the effect of such a value undefined.
// ranks: 2
#include "check.h"

int main(void)
{
    int rank = start(2);
    MPI_Datatype filetype;
    MPI_Type_vector(2, 1, 2, MPI_INT, &filetype);
    MPI_Type_commit(&filetype);

    const char *keys[2] = {"cb_nodes", "cb_buffer_size"}, *values[3] = {"many", "0", "-8"};
    for (int i = 0; i < 6; i++) {
        make_int_file("data", 4, -1, 0);
        if (rank == 0)
            fprintf(stderr, "%s=%s\n", keys[i / 3], values[i % 3]);
        MPI_Info info;
        MPI_Info_create(&info);
        MPI_Info_set(info, keys[i / 3], values[i % 3]);
        MPI_File fh;
        int code = MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_RDWR, info, &fh);
        MPI_Info_free(&info);
        if (code != MPI_SUCCESS)
            continue;

        int out[2] = {rank, rank + 2}, file[4];
        CHECK_OK(MPI_File_set_view(fh, rank * sizeof(int), MPI_INT, filetype, "native",
                                   MPI_INFO_NULL));
        CHECK_OK(MPI_File_write_all(fh, out, 2, MPI_INT, MPI_STATUS_IGNORE));
        CHECK_OK(MPI_File_close(&fh));
        CHECK_EQ(load_file("data", file, sizeof file), sizeof file);
        for (int k = 0; k < 4; k++)
            CHECK_EQ(file[k], k);
    }

    MPI_Type_free(&filetype);
    return finish();
}
