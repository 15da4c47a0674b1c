// Runs without privileges. Permissions are set as hinted, and are respected.
#include "files.h"
#include <sys/stat.h>

static void set_mode(const char *name, mode_t mode)
{
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK_EQ(chmod(name, mode), 0);
    MPI_Barrier(MPI_COMM_WORLD);
}

// A file that cannot be read cannot be sieved either, yet its holes must stay.
static void write_only_file_keeps_holes(int rank, int together)
{
    enum { N = 3000 };
    static int out[N], file[3 * N];
    make_int_file("blind", 3 * N, -1, 0);
    set_mode("blind", 0200);
    MPI_File fh;
    CHECK_CLASS(try_open(MPI_COMM_WORLD, "blind", MPI_MODE_RDWR, "", &fh), MPI_ERR_ACCESS);
    fh = open_file("blind", MPI_MODE_WRONLY, "romio_ds_write=enable romio_cb_write=enable");
    strided_view(fh, rank, 1, 3);
    CHECK_OK((together ? MPI_File_write_all : MPI_File_write)(fh, out, N, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_close(&fh));
    set_mode("blind", 0600);
    CHECK_EQ(load_file("blind", file, sizeof file), sizeof file);
    for (int i = 0; i < 3 * N; i++)
        CHECK_EQ(file[i], i % 3 == 2 ? -1 : 0);
}

int main(void)
{
    int rank = start(2), in;
    struct stat status;
    umask(022);
    MPI_File fh = open_file("data", CREATE_RDWR, "file_perm=0662");
    CHECK_OK(MPI_File_write_ordered(fh, &rank, 1, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_close(&fh));
    CHECK_EQ(stat("data", &status), 0);
    CHECK_EQ(status.st_mode & 0777, 0640);

    // The shared pointer and atomic mode need no right to write.
    set_mode("data", 0400);
    set_mode(".", 0500);
    CHECK_CLASS(try_open(MPI_COMM_WORLD, "data", MPI_MODE_WRONLY, "", &fh), MPI_ERR_ACCESS);
    CHECK_CLASS(try_open(MPI_COMM_WORLD, "new", CREATE_RDWR, "", &fh), MPI_ERR_ACCESS);
    CHECK_CLASS(MPI_File_delete("data", MPI_INFO_NULL), MPI_ERR_ACCESS);
    fh = open_file("data", MPI_MODE_RDONLY, "");
    CHECK_OK(MPI_File_set_atomicity(fh, 1));
    CHECK_OK(MPI_File_read_ordered(fh, &in, 1, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_EQ(in, rank);
    CHECK_OK(MPI_File_close(&fh));
    set_mode(".", 0700);

    write_only_file_keeps_holes(rank, 0);
    write_only_file_keeps_holes(rank, 1);
    return finish();
}
