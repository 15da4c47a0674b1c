// When a buffer that a hint allows cannot be allocated, an access uses a smaller one or returns
// MPI_ERR_NO_MEM. It does not abort the job.
// ranks: 2
// on: core nodes-of-1 nfs posix-direct stripe
#include "files.h"
#include "process.h"

enum { BLOCKS = 1000, PERIOD = 1 << 18, LARGE = 600 << 20 };

static void check_survived(int code)
{
    if (code != MPI_SUCCESS)
        CHECK_CLASS(code, MPI_ERR_NO_MEM);
}

int main(void)
{
    int rank = start(2), ints[2 * BLOCKS] = {0};
    char *large = calloc(LARGE, 1);
    const char *sizes = "ind_rd_buffer_size=1g ind_wr_buffer_size=1g cb_buffer_size=1g romio_ds_read=enable";
    const char *methods[] = {"", "mpio_mapping=disable", "romio_cb_read=enable romio_cb_write=enable"};
    set_limit(RLIMIT_AS, (status_number("VmSize: %ld") << 10) + (300L << 20));
    for (int m = 0; m < COUNT_OF(methods); m++) {
        char hints[256];
        snprintf(hints, sizeof hints, "%s %s", sizes, methods[m]);
        MPI_File fh = open_file("data", CREATE_RDWR | MPI_MODE_DELETE_ON_CLOSE, hints);
        CHECK_OK(MPI_File_set_size(fh, 1 << 30));
        strided_view(fh, 2 * rank, 2, PERIOD);
        check_survived(MPI_File_read_at(fh, 0, ints, 2 * BLOCKS, MPI_INT, MPI_STATUS_IGNORE));
        check_survived(MPI_File_read_at_all(fh, 0, ints, 2 * BLOCKS, MPI_INT, MPI_STATUS_IGNORE));
        check_survived(MPI_File_write_at_all(fh, 0, ints, 2 * BLOCKS, MPI_INT, MPI_STATUS_IGNORE));
        // A conversion needs a buffer too. Most of this read lies beyond the end of the file.
        CHECK_OK(MPI_File_set_size(fh, 4096));
        byte_view(fh, "external32");
        check_survived(MPI_File_read_at(fh, 0, large, LARGE / 4, MPI_INT, MPI_STATUS_IGNORE));
        CHECK_OK(MPI_File_close(&fh));
    }
    set_limit(RLIMIT_AS, RLIM_INFINITY);
    free(large);
    return finish();
}
