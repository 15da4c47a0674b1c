// Handles survive the trip through Fortran's integers and through C's.
// ranks: 1
#include "files.h"

enum { FILES = 20 };

static MPI_File through_integers(MPI_File fh)
{
    fh = MPI_File_f2c(MPI_File_c2f(fh));
#ifndef OPEN_MPI
    fh = MPI_File_fromint(MPI_File_toint(fh));
#endif
    return fh;
}

int main(void)
{
    start(1);
    CHECK(through_integers(MPI_FILE_NULL) == MPI_FILE_NULL);
    MPI_File files[FILES];
    for (int i = 0; i < FILES; i++) {
        files[i] = open_file("data", CREATE_RDWR, "");
        CHECK_OK(MPI_File_seek(files[i], i, MPI_SEEK_SET));
        CHECK(MPI_File_c2f(files[i]) != MPI_File_c2f(MPI_FILE_NULL));
    }
    for (int i = 0; i < FILES; i++) {
        MPI_File same = through_integers(files[i]);
        CHECK(same == files[i]);
        CHECK_EQ(POSITION_OF(same), i);
        CHECK_OK(MPI_File_close(&same));
    }
    return finish();
}
