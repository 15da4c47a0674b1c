// A sequential file is accessed through the shared pointer alone, and its views
// start where that pointer stands.
// ranks: 2
// strict on: openmpi
#include "routines.h"

#include "files.h"

static void only_shared_access_works(int amode, enum direction direction)
{
    int value = 5, accesses = 0;
    MPI_File fh = open_file("data", amode | MPI_MODE_SEQUENTIAL, "");
    EACH_ROUTINE(routine) {
        if (routine->direction != direction)
            continue;
        struct call call = {fh, 0, &value, 1, MPI_INT};
        int is_shared = routine->positioning == SHARED;
        CHECK_CLASS(perform(routine, &call), is_shared ? MPI_SUCCESS : MPI_ERR_UNSUPPORTED_OPERATION);
        CHECK(!is_shared || count_of(&call.status, MPI_INT) == 1);
        accesses += is_shared;
    }
    CHECK_CLASS(MPI_File_seek(fh, 0, MPI_SEEK_SET), MPI_ERR_UNSUPPORTED_OPERATION);
    CHECK_CLASS(MPI_File_seek_shared(fh, 0, MPI_SEEK_SET), MPI_ERR_UNSUPPORTED_OPERATION);

    MPI_Offset disp;
    MPI_Datatype etype, filetype;
    char datarep[MPI_MAX_DATAREP_STRING];
    CHECK_OK(MPI_File_set_view(fh, MPI_DISPLACEMENT_CURRENT, MPI_INT, MPI_INT, "native",
                               MPI_INFO_NULL));
    CHECK_OK(MPI_File_get_view(fh, &disp, &etype, &filetype, datarep));
    CHECK_EQ(disp, 2 * accesses * sizeof(int));
    CHECK_OK(MPI_File_close(&fh));
}

int main(void)
{
    start_any();
    only_shared_access_works(MPI_MODE_CREATE | MPI_MODE_WRONLY, WRITES);
    only_shared_access_works(MPI_MODE_RDONLY, READS);

    MPI_File fh = open_file("data", MPI_MODE_RDONLY, "");
    CHECK_CLASS(MPI_File_set_view(fh, MPI_DISPLACEMENT_CURRENT, MPI_INT, MPI_INT, "native",
                                  MPI_INFO_NULL),
                MPI_ERR_ARG);
    CHECK_OK(MPI_File_close(&fh));
    return finish();
}
