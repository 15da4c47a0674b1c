// Usage: layout NAME HINTS BLOCK BLOCKS. The ranks write blocks of so many ints in turn, collectively,
// check the file, and print the striping that it has.
#include "files.h"

int main(int argc, char **argv)
{
    int rank = start_any(), ranks = world_size(), block = atoi(argv[3]), n = block * atoi(argv[4]);
    int *values = malloc(n * sizeof(int));
    for (int i = 0; i < n; i++)
        values[i] = (i / block * ranks + rank) * block + i % block;
    MPI_File fh = open_file(argv[1], CREATE_RDWR, argv[2]);
    strided_view(fh, rank * block, block, ranks * block);
    CHECK_OK(MPI_File_write_all(fh, values, n, MPI_INT, MPI_STATUS_IGNORE));
    if (rank == 0) {
        printf("unit %s, ", hint_of(fh, "striping_unit"));
        printf("factor %s, ", hint_of(fh, "striping_factor"));
        printf("aggregators %s\n", hint_of(fh, "cb_nodes"));
    }
    CHECK_OK(MPI_File_close(&fh));
    check_counting_file(argv[1], n * ranks);
    return finish();
}
