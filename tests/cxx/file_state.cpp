// The methods of MPI::File that move no data, and representations written in C++.
// ranks: 1 2
#include "check.h"

#include <fcntl.h>
#include <iostream>
#include <string>

using namespace MPI;

static void sizes_and_modes(File &file)
{
    CHECK_EQ(file.Get_amode(), MPI_MODE_CREATE | MPI_MODE_RDWR);
    Group group = file.Get_group(), world = COMM_WORLD.Get_group();
    CHECK_EQ(Group::Compare(group, world), IDENT);
    group.Free();
    world.Free();

    file.Preallocate(300);
    CHECK_EQ(file.Get_size(), 300);
    COMM_WORLD.Barrier();
    file.Set_size(100);
    file.Sync();
    CHECK_EQ(file.Get_size(), 100);

    CHECK(!file.Get_atomicity());
    file.Set_atomicity(true);
    CHECK(file.Get_atomicity());
    file.Set_atomicity(false);
}

static void hints(File &file)
{
    Info wanted = Info::Create();
    wanted.Set("cb_buffer_size", "65536");
    file.Set_info(wanted);
    wanted.Free();
    Info used = file.Get_info();
    char value[MAX_INFO_VAL + 1];
    CHECK(used.Get("cb_buffer_size", MAX_INFO_VAL, value) && value == std::string("65536"));
    used.Free();
}

static void views_and_pointers(File &file)
{
    Datatype spaced = LONG.Create_vector(2, 1, 3);
    spaced.Commit();
    file.Set_view(20, LONG, spaced, "external32", INFO_NULL);
    spaced.Free();

    Offset disp = -1;
    Datatype etype, filetype;
    char datarep[MAX_DATAREP_STRING] = "";
    file.Get_view(disp, etype, filetype, datarep);
    CHECK(disp == 20 && etype == LONG && datarep == std::string("external32"));
    CHECK_EQ(filetype.Get_size(), 2 * sizeof(long));
    filetype.Free();
    CHECK_EQ(file.Get_type_extent(LONG), 4);
    CHECK_EQ(file.Get_byte_offset(1), 20 + 3 * 4);

    file.Set_view(0, BYTE, BYTE, "native", INFO_NULL);
    file.Seek(7, MPI::SEEK_SET);
    file.Seek(2, MPI::SEEK_CUR);
    CHECK_EQ(file.Get_position(), 9);
    file.Seek_shared(-1, MPI::SEEK_END);
    CHECK_EQ(file.Get_position_shared(), 99);
}

// The C library's names for seeking keep their meaning beside MPI's.
static void plain_seek()
{
    FILE *plain = fopen("data", "r");
    CHECK(fseek(plain, -3, ::SEEK_END) == 0 && ftell(plain) == 97);
    fclose(plain);
}

static void to_file(void *user, Datatype &type, int count, void *stored, Offset position, void *state)
{
    CHECK(type == INT);
    for (int i = 0; i < count; i++) {
        int value = static_cast<int *>(user)[position + i];
        if (value < 0)
            throw value;
        static_cast<short *>(stored)[i] = value + *static_cast<int *>(state);
    }
}

static void from_file(void *user, Datatype &, int count, void *stored, Offset position, void *state)
{
    for (int i = 0; i < count; i++)
        static_cast<int *>(user)[position + i] = static_cast<short *>(stored)[i] - *static_cast<int *>(state);
}

static void extent(const Datatype &, Aint &file_extent, void *) { file_extent = sizeof(short); }

static void own_representation(File &file)
{
    static int shift = 7;
    Register_datarep("shifted", from_file, to_file, extent, &shift);
    Offset at = 2 * COMM_WORLD.Get_rank();
    int out[2] = {1, 2}, in[2] = {0, 0}, negative = -1;
    file.Set_view(0, INT, INT, "shifted", INFO_NULL);
    file.Write_at(at, out, 2, INT);
    file.Read_at(at, in, 2, INT);
    CHECK(in[0] == 1 && in[1] == 2);
    file.Set_errhandler(ERRORS_RETURN);
    CHECK_CLASS(MPI_File_write_at(file, at, &negative, 1, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_CONVERSION);

    short stored[2];
    file.Set_view(0, SHORT, SHORT, "native", INFO_NULL);
    file.Read_at(at, stored, 2, SHORT);
    CHECK(stored[0] == 8 && stored[1] == 9);
}

int main()
{
    Init();
    FILE_NULL.Set_errhandler(ERRORS_THROW_EXCEPTIONS);
    File file;
    CHECK(file == FILE_NULL);
    file = File::Open(COMM_WORLD, "data", MODE_CREATE | MODE_RDWR, INFO_NULL);
    CHECK(file != FILE_NULL);
    sizes_and_modes(file);
    hints(file);
    views_and_pointers(file);
    plain_seek();
    own_representation(file);
    file.Close();
    CHECK(file == FILE_NULL);

    COMM_WORLD.Barrier();
    if (COMM_WORLD.Get_rank() == 0) {
        File::Delete("data", INFO_NULL);
        CHECK(access("data", F_OK) != 0);
    }
    Finalize();
}
