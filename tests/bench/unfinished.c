// Each rank writes 10 records, and then one for each lower rank, to a file that it never closes.
// With an argument the job then hangs, with rank 0 in a collective call that the others never join.
#include "files.h"

int main(int argc, char **argv)
{
    (void) argv;
    int rank = start_any();
    MPI_File file = open_file("data", CREATE_RDWR, "");
    for (int i = 0; i < 10; i++)
        CHECK_OK(MPI_File_write_at_all(file, 400 * rank + 4 * i, &i, 1, MPI_INT, MPI_STATUS_IGNORE));
    for (int i = 0; i < rank; i++)
        CHECK_OK(MPI_File_write_at(file, 400 * rank + 40 + 4 * i, &i, 1, MPI_INT, MPI_STATUS_IGNORE));
    if (argc > 1 && rank == 0)
        MPI_File_sync(file);
    if (argc > 1)
        pause();
    return MPI_Finalize();
}
