// Checks and small helpers shared by the test programs. A failed check prints
// the rank, the line and the values, calls ON_FAILURE if that is defined, and
// aborts the job.
#ifndef CHECK_H
#define CHECK_H

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK_EQ(got, want) check_eq(__LINE__, #got, (got), (want))
#define CHECK(condition) check_eq(__LINE__, #condition, !!(condition), 1)
#define CHECK_OK(call) check_class(__LINE__, #call, (call), MPI_SUCCESS)
#define CHECK_CLASS(call, want) check_class(__LINE__, #call, (call), (want))

#define CREATE_RDWR (MPI_MODE_CREATE | MPI_MODE_RDWR)

static inline void check_eq(int line, const char *what, long long got, long long want)
{
    if (got == want)
        return;
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    fprintf(stderr, "FAIL rank %d line %d: %s: got %lld, want %lld\n", rank, line, what, got, want);
#ifdef ON_FAILURE
    ON_FAILURE();
#endif
    MPI_Abort(MPI_COMM_WORLD, 1);
    exit(1);
}

static inline void check_class(int line, const char *what, int code, int want)
{
    int got, length;
    MPI_Error_class(code, &got);
    if (got != want) {
        char text[MPI_MAX_ERROR_STRING];
        MPI_Error_string(code, text, &length);
        fprintf(stderr, "result: %s\n", text);
    }
    check_eq(line, what, got, want);
}

// Initializes MPI, checks the number of ranks and returns the caller's rank.
static inline int start(int ranks)
{
    int rank, size;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    CHECK_EQ(size, ranks);
    return rank;
}

// Prints "driver: NAME", by which the harness knows whose I/O ran, and finalizes MPI.
static inline int finish(void)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        char driver[MPI_MAX_INFO_VAL + 1] = "none";
        int found, mode = CREATE_RDWR | MPI_MODE_DELETE_ON_CLOSE;
        MPI_File fh;
        MPI_Info info;
        CHECK_OK(MPI_File_open(MPI_COMM_SELF, "probe", mode, MPI_INFO_NULL, &fh));
        CHECK_OK(MPI_File_get_info(fh, &info));
        MPI_Info_get(info, "mpio_driver", MPI_MAX_INFO_VAL, driver, &found);
        printf("driver: %s\n", driver);
        MPI_Info_free(&info);
        CHECK_OK(MPI_File_close(&fh));
    }
    return MPI_Finalize();
}

static inline int count_of(const MPI_Status *status, MPI_Datatype type)
{
    int count;
    MPI_Get_count(status, type, &count);
    return count;
}

// Where files are striped, CHECK_STRIPE names the command that converts them to and from
// plain files, which the helpers below keep under this name.
#define PLAIN_COPY "plain.copy"

static inline void convert_striped(const char *verb, const char *from, const char *to)
{
    char command[4096];
    snprintf(command, sizeof command, "\"$CHECK_STRIPE\" stripe %s '%s' '%s' >&2", verb, from, to);
    CHECK_EQ(system(command), 0);
}

static inline int is_first_rank(void)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank == 0;
}

// Collective. Creates or replaces, outside MPI, a file with the bytes of rank 0.
static inline void save_file(const char *name, const void *bytes, size_t size)
{
    MPI_Barrier(MPI_COMM_WORLD);
    if (is_first_rank()) {
        int striped = getenv("CHECK_STRIPE") != NULL;
        FILE *file = fopen(striped ? PLAIN_COPY : name, "wb");
        CHECK(file != NULL);
        CHECK_EQ(fwrite(bytes, 1, size, file), size);
        CHECK_EQ(fclose(file), 0);
        if (striped) {
            if (access(name, F_OK) == 0)
                CHECK_OK(MPI_File_delete(name, MPI_INFO_NULL));
            convert_striped("import", PLAIN_COPY, name);
            CHECK_EQ(remove(PLAIN_COPY), 0);
        }
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

// Collective. Creates, outside MPI, a file of n ints: first, first + step, ...
static inline void make_int_file(const char *name, int n, int first, int step)
{
    int *values = (int *) calloc(n + 1, sizeof(int));
    for (int i = 0; i < n; i++)
        values[i] = first + i * step;
    save_file(name, values, n * sizeof(int));
    free(values);
}

// Collective. Reads the head of a closed file outside MPI and returns its size.
static inline long load_file(const char *name, void *buffer, size_t capacity)
{
    int striped = getenv("CHECK_STRIPE") != NULL;
    MPI_Barrier(MPI_COMM_WORLD);
    if (striped && is_first_rank())
        convert_striped("export", name, PLAIN_COPY);
    MPI_Barrier(MPI_COMM_WORLD);

    FILE *file = fopen(striped ? PLAIN_COPY : name, "rb");
    CHECK(file != NULL);
    long head = (long) fread(buffer, 1, capacity, file);
    CHECK_EQ(fseek(file, 0, SEEK_END), 0);
    long size = ftell(file);
    CHECK(head == size || head == (long) capacity);
    fclose(file);

    MPI_Barrier(MPI_COMM_WORLD);
    if (striped && is_first_rank())
        CHECK_EQ(remove(PLAIN_COPY), 0);
    return size;
}

#endif
