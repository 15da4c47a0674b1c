// Usage: buffers LIBRARY KIND. Every routine takes a buffer in the stand-in's device memory, which
// the program loads only after it has begun to use the file.
#include "routines.h"

#include "files.h"
#include <dlfcn.h>

enum { SMALL = 6, LARGE = 1 << 20, MIB = 1 << 20 };

static int rank, *device, *behind;
// Between the device and `behind`.
static void (*upload)(size_t), (*download)(size_t);

// Writes or reads `count` ints that lie `step` apart in memory, and interleaved in the file.
static void transfer(MPI_File fh, const struct routine *routine, int count, int step, const char *datarep)
{
    MPI_Datatype spaced, every_other;
    MPI_Type_create_resized(MPI_INT, 0, 4 * step, &spaced);
    MPI_Type_create_resized(MPI_INT, 0, 8, &every_other);
    MPI_Type_commit(&spaced);
    MPI_Type_commit(&every_other);
    CHECK_OK(MPI_File_set_view(fh, 4 * rank, MPI_INT, every_other, datarep, MPI_INFO_NULL));
    int *plain = malloc(count * sizeof(int)), first = rand();
    // Only rank 0 uses the shared pointer, so that its data start the view.
    count = routine->positioning == SHARED && rank > 0 ? 0 : count;
    for (int i = 0; i < count * step; i++)
        behind[i] = routine->direction == WRITES && i % step == 0 ? first + i / step : -1;
    for (int i = 0; i < count; i++)
        plain[i] = first + i;

    struct call call = {fh, 0, device, count, spaced};
    if (routine->direction == READS)
        CHECK_OK(MPI_File_write_at_all(fh, 0, plain, count, MPI_INT, MPI_STATUS_IGNORE));
    upload(count * step * sizeof(int));
    CHECK_OK(perform(routine, &call));
    download(count * step * sizeof(int));
    CHECK_EQ(count_of(&call.status, MPI_INT), count);
    CHECK_OK(MPI_File_read_at_all(fh, 0, plain, count, MPI_INT, MPI_STATUS_IGNORE));
    for (int i = 0; i < count; i++)
        CHECK_EQ(plain[i], first + i);
    for (int i = 0; i < count * step; i++)
        CHECK_EQ(behind[i], i % step == 0 ? first + i / step : -1);
    free(plain);
    MPI_Type_free(&spaced);
    MPI_Type_free(&every_other);
}

int main(int argc, char **argv)
{
    rank = start(2);
    MPI_File fh = open_file("data", CREATE_RDWR, "");
    CHECK_OK(MPI_File_write_at(fh, 0, &rank, 1, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_HINT(fh, "mpi_memory_alloc_kinds", "mpi,system");

    void *library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    CHECK(library != NULL);
    void *(*allocate)(size_t, int **) = dlsym(library, "allocate");
    size_t *largest_copy = dlsym(library, "largest_copy"), *copies = dlsym(library, "copies");
    int *is_broken = dlsym(library, "is_broken"), ordinary[2048] = {0};
    upload = dlsym(library, "upload"), download = dlsym(library, "download");
    CHECK_OK(MPI_File_write_at(fh, 0, ordinary, COUNT_OF(ordinary), MPI_INT, MPI_STATUS_IGNORE));
    device = allocate(2 * LARGE * sizeof(int), &behind);
    CHECK_OK(MPI_File_write_at(fh, 0, device, 1, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_HINT(fh, "mpi_memory_alloc_kinds", argv[2]);

    EACH_ROUTINE(routine) {
        transfer(fh, routine, SMALL, 1, "native");
        transfer(fh, routine, SMALL, 3, "external32");
        if (routine->positioning == EXPLICIT && routine->timing == BLOCKING && !strstr(routine->name, "_c")) {
            size_t before = copies ? *copies : 0;
            transfer(fh, routine, LARGE, 1, "native");
            transfer(fh, routine, LARGE, 2, "native");
            transfer(fh, routine, LARGE, 2, "external32");
            CHECK(!copies || (*copies - before < 1000 && *largest_copy <= 2 * MIB));
        }
    }
    device = allocate(2 * LARGE * sizeof(int), &behind);
    transfer(fh, routines, SMALL, 1, "native");
    // Only the stand-in can be told to fail.
    if (is_broken) {
        *is_broken = rank == 1;
        CHECK_CLASS(MPI_File_write_at_all(fh, 0, device, 1, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_BUFFER);
    }
    CHECK_OK(MPI_File_close(&fh));
    return finish();
}
