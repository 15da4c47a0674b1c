// MPI_File_get_info reports the hints in effect: later ones replace earlier ones,
// others stay, and unknown or malformed ones do not appear.
// ranks: 2
#include "files.h"

int main(void)
{
    start(2);
    MPI_File fh = open_file("data", CREATE_RDWR,
                            "cb_buffer_size=65536 romio_ds_read=disable cb_nodes=1 foreign=1");
    CHECK_HINT(fh, "cb_buffer_size", "65536");
    CHECK_HINT(fh, "romio_ds_read", "disable");
    CHECK_HINT(fh, "cb_nodes", "1");
    CHECK_HINT(fh, "romio_cb_write", "automatic");
    CHECK_HINT(fh, "foreign", "");
    CHECK_HINT(fh, "mpi_memory_alloc_kinds", "mpi,system");
    CHECK(strlen(hint_of(fh, "romio_visibility_immediate")) > 0);

    MPI_Info info = info_of("cb_buffer_size=2m romio_cb_write=ENABLE cb_nodes=2");
    CHECK_OK(MPI_File_set_info(fh, info));
    MPI_Info_free(&info);
    CHECK_HINT(fh, "cb_buffer_size", "2097152");
    CHECK_HINT(fh, "romio_cb_write", "enable");
    CHECK_HINT(fh, "romio_ds_read", "disable");
    // This one is read at open only.
    CHECK_HINT(fh, "cb_nodes", "1");

    info = info_of("ind_wr_buffer_size=1000 cb_buffer_size=-1");
    CHECK_OK(MPI_File_set_view(fh, 0, MPI_INT, MPI_INT, "native", info));
    MPI_Info_free(&info);
    CHECK_OK(MPI_File_set_info(fh, MPI_INFO_NULL));
    CHECK_HINT(fh, "ind_wr_buffer_size", "1000");
    CHECK_HINT(fh, "cb_buffer_size", "2097152");

    // What get_info gives is the caller's own, and is good for another open.
    MPI_File other;
    CHECK_OK(MPI_File_get_info(fh, &info));
    CHECK_OK(MPI_Info_set(info, "ind_wr_buffer_size", "2000"));
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "other", CREATE_RDWR, info, &other));
    MPI_Info_free(&info);
    CHECK_HINT(fh, "ind_wr_buffer_size", "1000");
    CHECK_HINT(other, "ind_wr_buffer_size", "2000");
    CHECK_HINT(other, "romio_cb_write", "enable");
    CHECK_OK(MPI_File_close(&other));
    CHECK_OK(MPI_File_close(&fh));
    return finish();
}
