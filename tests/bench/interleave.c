// Writes each file that is named, with the ranks' ints in turn, and reads it back.
#include "check.h"

enum { COUNT = 1 << 16 };

int main(int argc, char **argv)
{
    static int data[COUNT];
    int rank, ranks;
    MPI_Datatype turns;
    MPI_Info hints;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Type_vector(COUNT, 1, ranks, MPI_INT, &turns);
    MPI_Type_commit(&turns);
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "cb_bufer_size", "1");
    for (int i = 1; i < argc; i++) {
        MPI_File file;
        CHECK_OK(MPI_File_open(MPI_COMM_WORLD, argv[i], CREATE_RDWR, hints, &file));
        CHECK_OK(MPI_File_set_view(file, rank * sizeof *data, MPI_INT, turns, "native", MPI_INFO_NULL));
        CHECK_OK(MPI_File_write_at_all(file, 0, data, COUNT, MPI_INT, MPI_STATUS_IGNORE));
        CHECK_OK(MPI_File_read_at_all(file, 0, data, COUNT, MPI_INT, MPI_STATUS_IGNORE));
        CHECK_OK(MPI_File_close(&file));
    }
    MPI_Info_free(&hints);
    MPI_Type_free(&turns);
    return MPI_Finalize();
}
