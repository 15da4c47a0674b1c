// Prints the memory that 199 more open files take, when each has been written collectively.
//
//   mpio cc -O2 -Itests/include benches/memory/open_files.c -o open_files && mpio run -n 2 ./open_files
#define _GNU_SOURCE
#include "files.h"

enum { FILES = 200, INTS = 1 << 21 };

static long kib(const char *path, const char *format)
{
    char line[256];
    long value = 0;
    FILE *file = fopen(path, "r");
    while (fgets(line, sizeof line, file))
        sscanf(line, format, &value);
    fclose(file);
    return value;
}

// What all ranks have for themselves, and the machine's shared memory.
static long kib_in_use(void)
{
    long all, own = kib("/proc/self/status", "RssAnon: %ld");
    MPI_Allreduce(&own, &all, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    return all + kib("/proc/meminfo", "Shmem: %ld");
}

int main(void)
{
    static int values[INTS];
    int rank = start_any();
    long with_one = 0;
    MPI_File files[FILES];
    memset(values, 1, sizeof values);
    for (int i = 0; i < FILES; i++) {
        char name[32];
        snprintf(name, sizeof name, "open_files.%d", i);
        files[i] = open_file(name, CREATE_RDWR | MPI_MODE_DELETE_ON_CLOSE, "");
        strided_view(files[i], 16 * rank, 16, 16 * world_size());
        CHECK_OK(MPI_File_write_all(files[i], values, INTS, MPI_INT, MPI_STATUS_IGNORE));
        CHECK_OK(MPI_File_set_size(files[i], 0));
        with_one = i == 0 ? kib_in_use() : with_one;
    }
    long more = kib_in_use() - with_one;
    if (rank == 0)
        printf("%d open files take %.1f MiB more than one\n", FILES, more / 1024.0);
    for (int i = 0; i < FILES; i++)
        CHECK_OK(MPI_File_close(&files[i]));
    return MPI_Finalize();
}
