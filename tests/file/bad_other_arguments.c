// Null pointers, negative sizes, positions out of range and unusable names get their class.
// ranks: 2
// strict on: openmpi
#include "files.h"
#include <limits.h>
#include <sys/stat.h>

#define CHECK_BAD(name, ...) CHECK_CLASS(MPI_File_##name(__VA_ARGS__), MPI_ERR_ARG)

static void null_pointers(MPI_File fh)
{
    MPI_Offset offset;
    MPI_Datatype type;
    MPI_Errhandler handler;
    MPI_File other;
    char text[MPI_MAX_DATAREP_STRING];
    CHECK_BAD(open, MPI_COMM_WORLD, NULL, CREATE_RDWR, MPI_INFO_NULL, &other);
    CHECK_BAD(open, MPI_COMM_WORLD, "unmade", CREATE_RDWR, MPI_INFO_NULL, NULL);
    CHECK(access("unmade", F_OK) != 0);
    CHECK_BAD(close, NULL);
    CHECK_BAD(delete, NULL, MPI_INFO_NULL);
    CHECK_BAD(create_errhandler, NULL, &handler);
    CHECK_BAD(get_amode, fh, NULL);
    CHECK_BAD(get_atomicity, fh, NULL);
    CHECK_BAD(get_byte_offset, fh, 0, NULL);
    CHECK_BAD(get_errhandler, fh, NULL);
    CHECK_BAD(get_group, fh, NULL);
    CHECK_BAD(get_info, fh, NULL);
    CHECK_BAD(get_position, fh, NULL);
    CHECK_BAD(get_position_shared, fh, NULL);
    CHECK_BAD(get_size, fh, NULL);
    CHECK_BAD(get_type_extent, fh, MPI_INT, NULL);
    CHECK_BAD(get_view, fh, NULL, &type, &type, text);
    CHECK_BAD(get_view, fh, &offset, &type, NULL, text);
    CHECK_BAD(get_view, fh, &offset, &type, &type, NULL);
}

static void positions(MPI_File fh, int (*seek)(MPI_File, MPI_Offset, int),
                      int (*get)(MPI_File, MPI_Offset *))
{
    CHECK_OK(seek(fh, 3, MPI_SEEK_SET));
    CHECK_CLASS(seek(fh, -1, MPI_SEEK_SET), MPI_ERR_ARG);
    CHECK_CLASS(seek(fh, -4, MPI_SEEK_CUR), MPI_ERR_ARG);
    CHECK_CLASS(seek(fh, -1, MPI_SEEK_END), MPI_ERR_ARG);
    CHECK_CLASS(seek(fh, LLONG_MAX, MPI_SEEK_CUR), MPI_ERR_ARG);
    CHECK_CLASS(seek(fh, 0, 12345), MPI_ERR_ARG);
    CHECK_EQ(offset_from(get, fh), 3);
}

static void names(int rank)
{
    MPI_File fh;
    if (rank == 0) {
        CHECK_EQ(mkdir("folder", 0700), 0);
        CHECK_EQ(symlink("loop", "loop"), 0);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK_CLASS(try_open(MPI_COMM_WORLD, "absent/data", CREATE_RDWR, "", &fh), MPI_ERR_NO_SUCH_FILE);
    CHECK_CLASS(try_open(MPI_COMM_WORLD, "loop", MPI_MODE_RDONLY, "", &fh), MPI_ERR_BAD_FILE);
    CHECK_FAILS(try_open(MPI_COMM_WORLD, "folder", MPI_MODE_RDONLY, "", &fh));
    CHECK_FAILS(try_open(MPI_COMM_WORLD, "", CREATE_RDWR, "", &fh));
    CHECK_FAILS(MPI_File_delete("folder", MPI_INFO_NULL));
    CHECK_EQ(access("folder", F_OK), 0);
    CHECK_CLASS(try_open(MPI_COMM_WORLD, "data", MPI_MODE_RDWR | 1 << 20, "mpio_strict=true", &fh), MPI_ERR_AMODE);
    CHECK_CLASS(try_open(MPI_COMM_NULL, "data", MPI_MODE_RDWR, "", &fh), MPI_ERR_COMM);

    // A name is bytes, in any encoding.
    fh = open_file("caf\xe9 \xff%s", CREATE_RDWR, "");
    CHECK_OK(MPI_File_close(&fh));
    CHECK_EQ(access("caf\xe9 \xff%s", F_OK), 0);
}

int main(void)
{
    int rank = start(2);
    MPI_Offset byte;
    MPI_Aint extent;
    MPI_File fh = open_file("data", CREATE_RDWR, "");
    strided_view(fh, 0, 1, 2);
    null_pointers(fh);
    positions(fh, MPI_File_seek, MPI_File_get_position);
    positions(fh, MPI_File_seek_shared, MPI_File_get_position_shared);
    CHECK_BAD(get_byte_offset, fh, -1, &byte);
    CHECK_BAD(get_byte_offset, fh, LLONG_MAX / 4, &byte);
    CHECK_BAD(set_size, fh, -1);
    CHECK_BAD(preallocate, fh, -1);
    CHECK_CLASS(MPI_File_get_type_extent(fh, MPI_DATATYPE_NULL, &extent), MPI_ERR_TYPE);

    // One rank's mistake comes back on both.
    MPI_File other;
    CHECK(common_class(MPI_File_set_size(fh, -rank)) != MPI_SUCCESS);
    CHECK(common_class(MPI_File_seek_shared(fh, -rank, MPI_SEEK_SET)) != MPI_SUCCESS);
    CHECK_BAD(open, MPI_COMM_WORLD, rank ? NULL : "data", MPI_MODE_RDWR, MPI_INFO_NULL, &other);
    CHECK_BAD(open, MPI_COMM_WORLD, "data", MPI_MODE_RDWR, MPI_INFO_NULL, rank ? NULL : &other);
    CHECK_OK(MPI_File_close(&fh));
    names(rank);
    return finish();
}
