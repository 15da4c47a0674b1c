// Opening a file with a long path or a long name either gives a working file
// or returns an error; it does not end the program.
// ranks: 2
#include "check.h"
#include <sys/stat.h>

static void try_name(const char *name, int rank)
{
    MPI_File fh;
    if (MPI_File_open(MPI_COMM_WORLD, name, CREATE_RDWR, MPI_INFO_NULL, &fh) != MPI_SUCCESS) {
        printf("a name of %zu characters was refused\n", strlen(name));
        return;
    }
    CHECK_OK(MPI_File_write_at_all(fh, rank * sizeof(int), &rank, 1, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_close(&fh));

    int file[2];
    CHECK_EQ(load_file(name, file, sizeof file), sizeof file);
    CHECK_EQ(file[rank], rank);
}

int main(void)
{
    int rank = start(2);

    char path[1024] = "";
    for (int level = 0; level < 7; level++) {
        memset(path + strlen(path), 'd', 99);
        if (rank == 0)
            CHECK_EQ(mkdir(path, 0700), 0);
        strcat(path, "/");
    }
    strcat(path, "data");
    MPI_Barrier(MPI_COMM_WORLD);
    try_name(path, rank);

    for (int length = 250; length <= 750; length += 500) {
        char name[1024] = "";
        memset(name, 'n', length);
        try_name(name, rank);
    }
    return finish();
}
