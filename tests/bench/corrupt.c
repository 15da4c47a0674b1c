// Preloaded into mpio-bench, this plays a library that gets one bit wrong: in
// the file if CORRUPT is "file", and else in the memory that a read fills.
// CORRUPT_AT is the byte.
#include "check.h"
#include <fcntl.h>

static char path[4096];

static int corrupts(const char *what)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank == 0 && !strcmp(getenv("CORRUPT"), what);
}

int MPI_File_open(MPI_Comm comm, const char *name, int mode, MPI_Info info, MPI_File *file)
{
    snprintf(path, sizeof path, "%s", mode & MPI_MODE_CREATE ? name : "");
    return PMPI_File_open(comm, name, mode, info, file);
}

int MPI_File_close(MPI_File *file)
{
    int code = PMPI_File_close(file);
    if (*path && corrupts("file")) {
        char byte = 0;
        int fd = open(path, O_RDWR);
        CHECK(pread(fd, &byte, 1, atol(getenv("CORRUPT_AT"))) >= 0);
        byte ^= 1;
        CHECK_EQ(pwrite(fd, &byte, 1, atol(getenv("CORRUPT_AT"))), 1);
        close(fd);
    }
    return code;
}

int MPI_File_read_all(MPI_File file, void *memory, int count, MPI_Datatype type, MPI_Status *status)
{
    int code = PMPI_File_read_all(file, memory, count, type, status);
    if (corrupts("memory"))
        ((char *)memory)[atol(getenv("CORRUPT_AT"))] ^= 1;
    return code;
}
