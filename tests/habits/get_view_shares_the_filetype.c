// MPI_File_get_view does not construct a large filetype again, even after the program has freed its
// handle: ten results take less memory than one copy. Open MPI copies each type that it hands out.
// ranks: 1
// on: core mpich
#include "files.h"
#include <malloc.h>

enum { BLOCKS = 100000, CALLS = 10 };

static long allocated(void)
{
    struct mallinfo2 info = mallinfo2();
    return info.uordblks + info.hblkhd;
}

int main(void)
{
    static int lengths[BLOCKS], places[BLOCKS];
    int size, wanted = 0;
    start(1);
    for (int i = 0; i < BLOCKS; i++) {
        wanted += lengths[i] = 1 + i % 7 % 3;
        places[i] = 5 * i;
    }
    MPI_Datatype given, etype, got[CALLS];
    CHECK_OK(MPI_Type_indexed(BLOCKS, lengths, places, MPI_INT, &given));
    CHECK_OK(MPI_Type_commit(&given));
    MPI_File fh = open_file("data", CREATE_RDWR, "");
    CHECK_OK(MPI_File_set_view(fh, 0, MPI_INT, given, "native", MPI_INFO_NULL));
    CHECK_OK(MPI_Type_free(&given));

    MPI_Offset displacement;
    char datarep[MPI_MAX_DATAREP_STRING];
    long before = allocated();
    for (int i = 0; i < CALLS; i++)
        CHECK_OK(MPI_File_get_view(fh, &displacement, &etype, &got[i], datarep));
    CHECK(allocated() - before < (long) sizeof places);

    CHECK_OK(MPI_File_close(&fh));
    for (int i = 0; i < CALLS; i++) {
        CHECK_OK(MPI_Type_size(got[i], &size));
        CHECK_EQ(size, wanted * sizeof(int));
        CHECK_OK(MPI_Type_free(&got[i]));
    }
    return finish();
}
