// A file that a hint leaves to the host's I/O, beside one of mpio's. Each argument is a name whose
// prefix must do the same.
#include "files.h"

enum { N = 1000 };

static MPI_File heard_from;
static int heard;

static void listen(MPI_File *fh, int *code, ...) { heard_from = *fh, heard++; }

static int is_hosts(MPI_File fh) { return hint_of(fh, "mpio_driver")[0] == 0; }

int main(int argc, char **argv)
{
    int rank = start_any(), values[N];
    MPI_Errhandler handler, found;
    CHECK_OK(MPI_File_create_errhandler(listen, &handler));
    CHECK_OK(MPI_File_set_errhandler(MPI_FILE_NULL, handler));
    MPI_File absent;
    CHECK_FAILS(try_open(MPI_COMM_WORLD, "absent", MPI_MODE_RDONLY, "mpio_host_io=true", &absent));
    CHECK(heard == 1 && heard_from == MPI_FILE_NULL);

    // The hint of one rank holds for all.
    MPI_File files[2] = {open_file("own", CREATE_RDWR, ""),
                         open_file("hosts", CREATE_RDWR, rank == 1 ? "mpio_host_io=true" : "")};
    MPI_Request requests[2];
    MPI_Status statuses[2];
    for (int i = 0; i < N; i++)
        values[i] = 2 * i + rank;
    for (int i = 0; i < 2; i++) {
        CHECK_EQ(is_hosts(files[i]), i);
#ifdef MPI_ABI_VERSION
        CHECK(MPI_File_fromint(MPI_File_toint(files[i])) == files[i]);
#else
        CHECK(MPI_File_f2c(MPI_File_c2f(files[i])) == files[i]);
#endif
        strided_view(files[i], rank, 1, 2);
        CHECK_OK(MPI_File_iwrite_all(files[i], values, N, MPI_INT, &requests[i]));
    }
    CHECK_OK(MPI_Waitall(2, requests, statuses));
    CHECK_EQ(count_of(&statuses[0], MPI_INT), N);

    for (int i = 0; i < 2; i++) {
        heard = 0;
        CHECK_FAILS(MPI_File_write(files[i], values, -1, MPI_INT, MPI_STATUS_IGNORE));
        CHECK(heard == 1 && heard_from == files[i]);
        CHECK_OK(MPI_File_call_errhandler(files[i], MPI_ERR_IO));
        CHECK_OK(MPI_File_get_errhandler(files[i], &found));
        CHECK(heard == 2 && found == handler);
        CHECK_OK(MPI_Errhandler_free(&found));
        CHECK_OK(MPI_File_set_errhandler(files[i], MPI_ERRORS_RETURN));
        CHECK_FAILS(MPI_File_write(files[i], values, -1, MPI_INT, MPI_STATUS_IGNORE));
        CHECK_EQ(heard, 2);
        MPI_File stale = files[i];
        CHECK_OK(MPI_File_close(&files[i]));
        CHECK(files[i] == MPI_FILE_NULL);
        CHECK_CLASS(MPI_File_sync(stale), MPI_ERR_FILE);
        check_counting_file(i ? "hosts" : "own", 2 * N);
    }
    if (rank == 0) {
        MPI_Info info = info_of("mpio_host_io=true");
        CHECK_OK(MPI_File_delete("hosts", info));
        CHECK(access("hosts", F_OK) != 0);
        MPI_Info_free(&info);
    }
    for (int i = 1; i < argc; i++) {
        MPI_File fh = open_file(argv[i], CREATE_RDWR, "");
        CHECK(is_hosts(fh));
        CHECK_OK(MPI_File_close(&fh));
    }
    return finish();
}
