// Errors are returned, thrown or handed to a function, as the object's handler says.
// ranks: 2
#include "check.h"

using namespace MPI;

template <class Action> static int thrown_by(Action action)
{
    try {
        action();
    } catch (const Exception &error) {
        char text[MAX_ERROR_STRING];
        int length;
        Get_error_string(error.Get_error_code(), text, length);
        CHECK(length > 0 && strcmp(text, error.Get_error_string()) == 0);
        CHECK_EQ(Get_error_class(error.Get_error_code()), error.Get_error_class());
        return error.Get_error_class();
    }
    return SUCCESS;
}

#define CHECK_THROWS(call, class) CHECK_EQ(thrown_by([&] { call; }), class)

static File seen_file;
static Comm seen_comm;
static int seen_class;

static void note_file(File &file, int *code, ...)
{
    seen_file = file;
    seen_class = Get_error_class(*code);
}

static void note_comm(Comm &comm, int *code, ...)
{
    seen_comm = comm;
    seen_class = Get_error_class(*code);
}

static void throw_own(File &, int *, ...) { throw Exception(ERR_QUOTA); }

static void file_handlers()
{
    CHECK(FILE_NULL.Get_errhandler() == ERRORS_RETURN);
    CHECK(File::Open(COMM_WORLD, "absent", MODE_RDONLY, INFO_NULL) == FILE_NULL);
    FILE_NULL.Set_errhandler(ERRORS_THROW_EXCEPTIONS);
    CHECK_THROWS(File::Open(COMM_WORLD, "absent", MODE_RDONLY, INFO_NULL), ERR_NO_SUCH_FILE);
    CHECK_THROWS(File::Delete("absent", INFO_NULL), ERR_NO_SUCH_FILE);

    File file = File::Open(COMM_WORLD, "data", MODE_CREATE | MODE_RDWR, INFO_NULL);
    Errhandler inherited = file.Get_errhandler();
    CHECK(inherited == ERRORS_THROW_EXCEPTIONS);
    inherited.Free();
    CHECK(inherited == ERRHANDLER_NULL);
    CHECK_THROWS(file.Write(&file, -1, BYTE), ERR_COUNT);
    CHECK_THROWS(file.Call_errhandler(ERR_IO), ERR_IO);
    // A call of the C binding returns its error, and leaves nothing to be thrown later.
    CHECK_CLASS(MPI_File_write(file, &file, -1, MPI_BYTE, MPI_STATUS_IGNORE), MPI_ERR_COUNT);
    CHECK_THROWS(file.Get_size(), SUCCESS);

    Errhandler noting = File::Create_errhandler(note_file), throwing = File::Create_errhandler(throw_own);
    file.Set_errhandler(noting);
    CHECK_THROWS(file.Write(&file, -1, BYTE), SUCCESS);
    CHECK(seen_file == file && seen_class == ERR_COUNT);
    MPI_File_call_errhandler(file, MPI_ERR_IO);
    CHECK_EQ(seen_class, ERR_IO);
    file.Set_errhandler(throwing);
    CHECK_THROWS(file.Write(&file, -1, BYTE), ERR_QUOTA);
    noting.Free();
    throwing.Free();

    for (int i = 0; i < 100; i++) {
        noting = File::Create_errhandler(note_file);
        CHECK(noting != ERRHANDLER_NULL);
        noting.Free();
    }
    file.Close();
}

static void comm_handlers()
{
    Intracomm comm = COMM_WORLD.Dup();
    CHECK(comm.Get_errhandler() == ERRORS_ARE_FATAL);
    comm.Set_errhandler(ERRORS_THROW_EXCEPTIONS);
    CHECK(comm.Get_errhandler() == ERRORS_THROW_EXCEPTIONS);
    CHECK_THROWS(comm.Send(&comm, 1, BYTE, 99, 0), ERR_RANK);

    Errhandler noting = Comm::Create_errhandler(note_comm);
    comm.Set_errhandler(noting);
    noting.Free();
    CHECK_THROWS(comm.Call_errhandler(ERR_TAG), SUCCESS);
    CHECK(seen_comm == comm && seen_class == ERR_TAG);
    comm.Free();
}

static void added_errors()
{
    int added = Add_error_class(), code = Add_error_code(added);
    Add_error_string(code, "out of mesh");
    CHECK_EQ(Exception(code).Get_error_class(), added);
    CHECK(strstr(Exception(code).Get_error_string(), "out of mesh"));
}

int main()
{
    Init();
    file_handlers();
    comm_handlers();
    added_errors();
    Finalize();
}
