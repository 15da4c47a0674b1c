// write_at_all_begin is ended by write_all_end, which has the same arguments, and later steps
// are written too. The standard wants the matching end; ROMIO and OMPIO take either.
// The codes of file calls are ignored.
// ranks: 2
// warns: matches its beginning
#include "check.h"

int main(void)
{
    int rank = start(2), out[3], file[6];
    MPI_File fh;
    MPI_File_open(MPI_COMM_WORLD, "data", CREATE_RDWR, MPI_INFO_NULL, &fh);
    for (int step = 0; step < 3; step++) {
        out[step] = 2 * step + rank;
        MPI_File_write_at_all_begin(fh, 4 * out[step], &out[step], 1, MPI_INT);
        MPI_File_write_all_end(fh, &out[step], MPI_STATUS_IGNORE);
    }
    MPI_File_close(&fh);
    CHECK_EQ(load_file("data", file, sizeof file), sizeof file);
    for (int i = 0; i < 6; i++)
        CHECK_EQ(file[i], i);
    return finish();
}
