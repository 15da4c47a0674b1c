// A null, stale or garbage file handle is MPI_ERR_FILE in every routine.
// ranks: 1
// on: core mpich openmpi
#include "routines.h"

#include "files.h"

#define CHECK_NO_FILE(name, ...) CHECK_CLASS(MPI_File_##name(fh, ##__VA_ARGS__), MPI_ERR_FILE)

static void check_no_file(MPI_File fh)
{
    int number = 0;
    char text[MPI_MAX_DATAREP_STRING];
    MPI_Offset offset;
    MPI_Aint extent;
    MPI_Datatype type;
    MPI_Group group;
    MPI_Info info;
    EACH_ROUTINE(routine) {
        struct call call = {fh, 0, &number, 1, MPI_INT};
        CHECK_CLASS(routine->begin(&call), MPI_ERR_FILE);
        if (routine->timing == SPLIT)
            CHECK_CLASS(routine->end(&call), MPI_ERR_FILE);
    }
    CHECK_NO_FILE(get_amode, &number);
    CHECK_NO_FILE(get_atomicity, &number);
    CHECK_NO_FILE(get_byte_offset, 0, &offset);
    CHECK_NO_FILE(get_group, &group);
    CHECK_NO_FILE(get_info, &info);
    CHECK_NO_FILE(get_position, &offset);
    CHECK_NO_FILE(get_position_shared, &offset);
    CHECK_NO_FILE(get_size, &offset);
    CHECK_NO_FILE(get_type_extent, MPI_INT, &extent);
    CHECK_NO_FILE(get_view, &offset, &type, &type, text);
    CHECK_NO_FILE(preallocate, 0);
    CHECK_NO_FILE(seek, 0, MPI_SEEK_SET);
    CHECK_NO_FILE(seek_shared, 0, MPI_SEEK_SET);
    CHECK_NO_FILE(set_atomicity, 1);
    CHECK_NO_FILE(set_info, MPI_INFO_NULL);
    CHECK_NO_FILE(set_size, 0);
    CHECK_NO_FILE(set_view, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    CHECK_NO_FILE(sync);
    if (fh != MPI_FILE_NULL) {
        MPI_Errhandler handler;
        CHECK_NO_FILE(get_errhandler, &handler);
        CHECK_NO_FILE(set_errhandler, MPI_ERRORS_RETURN);
        CHECK_NO_FILE(call_errhandler, MPI_ERR_IO);
    }
    CHECK_CLASS(MPI_File_close(&fh), MPI_ERR_FILE);
}

// Another MPI's handles are its own to check.
static void check_other_handles(MPI_File fh)
{
    MPI_Datatype type, stale;
    MPI_Type_contiguous(2, MPI_INT, &type);
    MPI_Type_commit(&type);
    stale = type;
    MPI_Type_free(&type);
    int values[2] = {0};
    MPI_File other;
    CHECK_CLASS(MPI_File_write(fh, values, 1, stale, MPI_STATUS_IGNORE), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_File_write(fh, values, 1, (MPI_Datatype) 12345, MPI_STATUS_IGNORE), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_File_set_info(fh, (MPI_Info) 12345), MPI_ERR_INFO);
    CHECK_FAILS(MPI_File_set_errhandler(fh, (MPI_Errhandler) 12345));
    CHECK_CLASS(try_open((MPI_Comm) 12345, "data", MPI_MODE_RDWR, "", &other), MPI_ERR_COMM);
}

int main(void)
{
    start(1);
    MPI_File fh = open_file("data", CREATE_RDWR, ""), stale = fh;
    CHECK_OK(MPI_File_close(&fh));
    // The new file must not answer to the old handle.
    fh = open_file("data", CREATE_RDWR, "");
    char junk[4096];
    memset(junk, 0x41, sizeof junk);
    MPI_File handles[] = {MPI_FILE_NULL, stale, (MPI_File) junk, (MPI_File) 0x1234, (MPI_File) -1L};
    for (int i = 0; i < COUNT_OF(handles); i++)
        check_no_file(handles[i]);
    check_no_file(MPI_File_f2c(123456));
    if (is_on_core())
        check_other_handles(fh);
    CHECK_OK(MPI_File_close(&fh));
    return finish();
}
