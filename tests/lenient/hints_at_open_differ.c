// Ranks give an open, and then set_info, different values of hints. Those of rank 0 hold for all.
// ranks: 3
// warns: same value
#include "files.h"

int main(void)
{
    int rank = start(3);
    MPI_File fh = open_file("data", CREATE_RDWR, rank ? "cb_buffer_size=4096" : "cb_buffer_size=8192");
    CHECK_HINT(fh, "cb_buffer_size", "8192");
    MPI_Info info = info_of(rank == 2 ? "romio_cb_write=disable" : "romio_cb_write=enable");
    CHECK_OK(MPI_File_set_info(fh, info));
    CHECK_HINT(fh, "romio_cb_write", "enable");
    CHECK_OK(MPI_File_write_at_all(fh, 4 * rank, &rank, 1, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_close(&fh));
    check_counting_file("data", 3);
    MPI_Info_free(&info);
    return finish();
}
