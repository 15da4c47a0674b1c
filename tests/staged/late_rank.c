// The last rank makes its sync only when the file "go" exists. Before that, a view is refused twice.
#include "files.h"

int main(void)
{
    int rank = start_any(), is_late = rank == world_size() - 1;
    MPI_File fh = open_file("data", CREATE_RDWR, "");
    for (int time = 0; time < 2; time++)
        CHECK_FAILS(MPI_File_set_view(fh, is_late ? -(1LL << 62) - 8 : 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL));
    MPI_Info info = info_of("mpio_wait_warning=1");
    CHECK_OK(MPI_File_set_info(fh, info));
    // The test waits for the warning on standard output.
    CHECK_EQ(dup2(STDOUT_FILENO, STDERR_FILENO), STDERR_FILENO);
    while (is_late && access("go", F_OK) != 0)
        usleep(1000);
    CHECK_OK(MPI_File_sync(fh));
    MPI_Info_set(info, "mpio_wait_warning", "0");
    CHECK_OK(MPI_File_set_info(fh, info));
    CHECK_OK(MPI_File_close(&fh));
    MPI_Info_free(&info);
    return finish();
}
