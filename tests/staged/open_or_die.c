// Usage: open_or_die NAME. Creates a file under the handler that ends the job.
#include "files.h"

int main(int argc, char **argv)
{
    start_any();
    MPI_File fh;
    CHECK_OK(MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL));
    if (try_open(MPI_COMM_WORLD, argv[1], CREATE_RDWR, "", &fh) == MPI_SUCCESS)
        CHECK_OK(MPI_File_close(&fh));
    return finish();
}
