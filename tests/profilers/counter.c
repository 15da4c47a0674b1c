// A profiler, to be built as a shared library, that intercepts as Darshan does. It defines both
// names of each MPI routine, finds the real one with RTLD_NEXT, and counts the bytes written to
// descriptors whose opening it has seen. Each rank prints its counts in MPI_Finalize.
#include <dlfcn.h>
#include <fcntl.h>
#include <mpi.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name)) dlsym(RTLD_NEXT, #name))
#define WRAP(name, counter, parameters, arguments)                                                \
    int MPI_##name parameters                                                                     \
    {                                                                                             \
        counter++;                                                                                \
        return REAL(PMPI_##name) arguments;                                                       \
    }                                                                                             \
    int PMPI_##name parameters __attribute__((alias("MPI_" #name)));

enum { DESCRIPTORS = 1024 };

static int inits, opens, collective_writes, shared_writes;
static _Atomic long bytes;
static _Atomic char is_data[DESCRIPTORS];

WRAP(Init, inits, (int *argc, char ***argv), (argc, argv))
WRAP(File_open, opens, (MPI_Comm comm, const char *name, int mode, MPI_Info info, MPI_File *fh),
     (comm, name, mode, info, fh))
WRAP(File_write_all, collective_writes,
     (MPI_File fh, const void *from, int count, MPI_Datatype type, MPI_Status *status),
     (fh, from, count, type, status))
WRAP(File_write_shared, shared_writes,
     (MPI_File fh, const void *from, int count, MPI_Datatype type, MPI_Status *status),
     (fh, from, count, type, status))

int MPI_Finalize(void)
{
    printf("calls: %d init, %d open, %d write_all, %d write_shared\nbytes: %ld\n", inits, opens,
           collective_writes, shared_writes, bytes);
    fflush(stdout);
    return REAL(PMPI_Finalize)();
}

#define WRAP_OPEN(name)                                                                           \
    int name(const char *path, int flags, ...)                                                    \
    {                                                                                             \
        va_list rest;                                                                             \
        va_start(rest, flags);                                                                    \
        int fd = REAL(name)(path, flags, va_arg(rest, int));                                      \
        va_end(rest);                                                                             \
        if (fd >= 0 && fd < DESCRIPTORS)                                                          \
            is_data[fd] = strcmp(basename(path), "data") == 0;                                    \
        return fd;                                                                                \
    }

WRAP_OPEN(open)
WRAP_OPEN(open64)

#define WRAP_WRITE(name, Source, Count)                                                           \
    ssize_t name(int fd, Source from, Count count, off_t offset)                                  \
    {                                                                                             \
        ssize_t written = REAL(name)(fd, from, count, offset);                                    \
        if (written > 0 && fd < DESCRIPTORS && is_data[fd])                                       \
            bytes += written;                                                                     \
        return written;                                                                           \
    }

WRAP_WRITE(pwrite, const void *, size_t)
WRAP_WRITE(pwrite64, const void *, size_t)
WRAP_WRITE(pwritev, const struct iovec *, int)
WRAP_WRITE(pwritev64, const struct iovec *, int)
