// Each rank names a file of its own in one open. Whatever the call and the hints, a rank's bytes go
// to its own file and come from it.
// ranks: 2
// warns: must open the same file
#include "files.h"

enum { N = 3000 };

int main(void)
{
    static int out[N], in[N], file[2 * N];
    int rank = start(2);
    const char *names[] = {"zero", "one"}, *hints[] = {"", "romio_cb_write=enable romio_cb_read=enable"};
    for (int h = 0; h < COUNT_OF(hints); h++) {
        make_int_file("zero", 2 * N, -1, 0);
        make_int_file("one", 2 * N, -2, 0);
        for (int i = 0; i < N; i++)
            out[i] = 2 * i + rank;
        MPI_File fh = open_file(names[rank], MPI_MODE_RDWR, hints[h]);
        CHECK_OK(MPI_File_read_ordered(fh, in, 1, MPI_INT, MPI_STATUS_IGNORE));
        CHECK_EQ(in[0], -1 - rank);
        strided_view(fh, rank, 1, 2);
        CHECK_OK(MPI_File_write_ordered(fh, out, !rank, MPI_INT, MPI_STATUS_IGNORE));
        CHECK_OK(MPI_File_write_all(fh, out, 2, MPI_INT, MPI_STATUS_IGNORE));
        CHECK_OK(MPI_File_write_all(fh, out + 2, N - 2, MPI_INT, MPI_STATUS_IGNORE));
        CHECK_OK(MPI_File_read_at_all(fh, 0, in, N, MPI_INT, MPI_STATUS_IGNORE));
        CHECK_EQ(memcmp(in, out, sizeof out), 0);
        CHECK_OK(MPI_File_close(&fh));
        for (int owner = 0; owner < 2; owner++) {
            CHECK_EQ(load_file(names[owner], file, sizeof file), sizeof file);
            for (int i = 0; i < 2 * N; i++)
                CHECK_EQ(file[i], i % 2 == owner ? i : -1 - owner);
        }
    }
    return finish();
}
