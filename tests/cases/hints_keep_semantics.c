// Unknown keys are ignored and reserved hints do not change what is written.
// The info may be freed after the call, and MPI_File_get_info gives a new one.
// ranks: 3
#include "check.h"

enum { N = 100 };

int main(void)
{
    int rank = start(3);
    MPI_Datatype filetype;
    MPI_Type_vector(N, 1, 3, MPI_INT, &filetype);
    MPI_Type_commit(&filetype);
    int out[N], file[3 * N];
    for (int i = 0; i < N; i++)
        out[i] = 3 * i + rank;

    const char *hints[5][2] = {
        {"no_such_hint", "some text"},
        {"collective_buffering", "false"},
        {"access_style", "write_once,sequential"},
        {"cb_nodes", "64"},
        {"cb_buffer_size", "250"},
    };
    for (int h = 0; h < 5; h++) {
        make_int_file("data", 3 * N, -1, 0);
        MPI_Info info;
        MPI_Info_create(&info);
        MPI_Info_set(info, hints[h][0], hints[h][1]);

        MPI_File fh;
        CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_RDWR, info, &fh));
        MPI_Info_free(&info);
        CHECK_OK(MPI_File_get_info(fh, &info));
        CHECK(info != MPI_INFO_NULL);
        MPI_Info_free(&info);
        CHECK_OK(MPI_File_set_view(fh, rank * sizeof(int), MPI_INT, filetype, "native",
                                   MPI_INFO_NULL));
        CHECK_OK(MPI_File_write_all(fh, out, N, MPI_INT, MPI_STATUS_IGNORE));
        CHECK_OK(MPI_File_close(&fh));

        CHECK_EQ(load_file("data", file, sizeof file), sizeof file);
        for (int i = 0; i < 3 * N; i++)
            CHECK_EQ(file[i], i);
    }

    MPI_Type_free(&filetype);
    return finish();
}
