// Usage: show_hints "KEY=VALUE ..." KEY... Opens a file with the hints, uses it, and
// prints the value of each further key.
#include "files.h"

int main(int argc, char **argv)
{
    int rank = start_any();
    MPI_File fh = open_file("data", CREATE_RDWR, argv[1]);
    strided_view(fh, rank, 1, world_size());
    CHECK_OK(MPI_File_write_all(fh, &rank, 1, MPI_INT, MPI_STATUS_IGNORE));
    for (int i = 2; rank == 0 && i < argc; i++)
        printf("%s=%s\n", argv[i], hint_of(fh, argv[i]));
    CHECK_OK(MPI_File_close(&fh));
    check_counting_file("data", world_size());
    return finish();
}
