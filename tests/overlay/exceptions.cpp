// The error handlers of files, through the C++ binding of MPICH.
#include "check.h"

static MPI_File seen_file;
static int seen_class, calls;

static void note(MPI::File &file, int *code, ...)
{
    calls++;
    seen_file = file;
    seen_class = MPI::Get_error_class(*code);
}

static void throw_own(MPI::File &, int *, ...) { throw MPI::Exception(MPI_ERR_QUOTA); }

template <class Action> static int thrown_by(Action action)
{
    try {
        action();
    } catch (MPI::Exception &error) {
        return error.Get_error_class();
    }
    return MPI_SUCCESS;
}

#define CHECK_THROWS(call, class) CHECK_EQ(thrown_by([&] { call; }), class)

int main()
{
    MPI::Init();
    MPI::FILE_NULL.Set_errhandler(MPI::ERRORS_THROW_EXCEPTIONS);
    CHECK_THROWS(MPI::File::Open(MPI::COMM_WORLD, "absent", MPI_MODE_RDONLY, MPI::INFO_NULL), MPI_ERR_NO_SUCH_FILE);
    MPI::File file = MPI::File::Open(MPI::COMM_WORLD, "data", CREATE_RDWR, MPI::INFO_NULL);
    CHECK(file.Get_errhandler() == MPI::ERRORS_THROW_EXCEPTIONS);
    CHECK_THROWS(file.Write(&file, -1, MPI::BYTE), MPI_ERR_COUNT);

    file.Set_errhandler(MPI::File::Create_errhandler(note));
    CHECK_THROWS(file.Write(&file, -1, MPI::BYTE), MPI_SUCCESS);
    CHECK(seen_file == (MPI_File) file && seen_class == MPI_ERR_COUNT && calls == 1);
    file.Set_errhandler(MPI::File::Create_errhandler(throw_own));
    CHECK_THROWS(file.Write(&file, -1, MPI::BYTE), MPI_ERR_QUOTA);
    CHECK_THROWS(file.Call_errhandler(MPI_ERR_IO), MPI_ERR_QUOTA);
    file.Close();
    return finish();
}
