// A program for `tune`: it is slow unless cb_buffer_size is its argument, and
// never ends if that is 1.
#include "check.h"

int main(int argc, char **argv)
{
    MPI_File file;
    MPI_Info used;
    char size[32];
    int found;
    MPI_Init(&argc, &argv);
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "data", CREATE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file));
    CHECK_OK(MPI_File_get_info(file, &used));
    MPI_Info_get(used, "cb_buffer_size", sizeof size - 1, size, &found);
    MPI_Info_free(&used);
    CHECK_OK(MPI_File_close(&file));
    if (!strcmp(size, "1"))
        pause();
    if (strcmp(size, argv[1]))
        usleep(700000);
    return MPI_Finalize();
}
