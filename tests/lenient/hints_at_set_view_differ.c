// Ranks give set_view different values of cb_buffer_size, and the view still takes effect.
// The standard wants equal values; ROMIO and OMPIO go on. The codes of file calls are ignored.
// ranks: 2
// warns: cb_buffer_size
#include "check.h"

int main(void)
{
    int rank = start(2), file[2];
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "cb_buffer_size", rank ? "2097152" : "1048576");
    MPI_File fh;
    MPI_File_open(MPI_COMM_WORLD, "data", CREATE_RDWR, MPI_INFO_NULL, &fh);
    MPI_File_set_view(fh, 4 * rank, MPI_INT, MPI_INT, "native", info);
    MPI_File_write_all(fh, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&fh);
    CHECK_EQ(load_file("data", file, sizeof file), sizeof file);
    CHECK(file[0] == 0 && file[1] == 1);
    MPI_Info_free(&info);
    return finish();
}
