// The ranks write the values of a table in turn: one by one, or with an argument in one collective call.
#include <mpi.h>

enum { ROWS = 4000, COLUMNS = 16 };

int main(int argc, char **argv)
{
    int rank, size;
    MPI_File file;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, "table.dat", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);

    static double values[ROWS * COLUMNS];
    int count = 0;
    for (int index = rank; index < ROWS * COLUMNS; index += size)
        values[count++] = index;

    if (argc > 1) {
        MPI_Datatype mine;
        MPI_Type_create_resized(MPI_DOUBLE, 0, size * sizeof(double), &mine);
        MPI_Type_commit(&mine);
        MPI_File_set_view(file, rank * sizeof(double), MPI_DOUBLE, mine, "native", MPI_INFO_NULL);
        MPI_File_write_all(file, values, count, MPI_DOUBLE, MPI_STATUS_IGNORE);
        MPI_Type_free(&mine);
    } else {
        for (int i = 0; i < count; i++)
            MPI_File_write_at(file, (rank + i * size) * sizeof(double), &values[i], 1, MPI_DOUBLE, MPI_STATUS_IGNORE);
    }
    MPI_File_close(&file);
    return MPI_Finalize();
}
