// The programs in this folder run with rank 0 on one client of a shared file system and rank 1 on
// another. Each makes a client cache something, changes it through the other client, and checks
// that mpio is not misled. A line `// variants:` names the arguments for further runs, and `// hosts:`
// the MPIs of a cluster, if not MPICH alone.
#ifndef CLIENTS_H
#define CLIENTS_H

#include "files.h"

static inline int is_variant(char **argv, const char *name)
{
    return argv[1] != NULL && strcmp(argv[1], name) == 0;
}

// Collective. Where CHECK_NO_LOCKS says that locks do not reach both clients, atomic mode must be
// refused on both, and the program ends.
static inline void enter_atomic_mode(MPI_File fh)
{
    int has_locks = getenv("CHECK_NO_LOCKS") == NULL;
    CHECK_CLASS(MPI_File_set_atomicity(fh, 1), has_locks ? MPI_SUCCESS : MPI_ERR_UNSUPPORTED_OPERATION);
    if (!has_locks) {
        CHECK_OK(MPI_File_close(&fh));
        exit(finish());
    }
}

// Collective. Each rank writes `value` at its own place in a file, which may be new.
static inline void save_together(const char *name, int value)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_File fh = open_file(name, CREATE_RDWR, "");
    CHECK_OK(MPI_File_write_at(fh, rank * sizeof value, &value, 1, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_close(&fh));
    MPI_Barrier(MPI_COMM_WORLD);
}

// Checks on this rank alone what `save_together` left.
static inline void check_saved(const char *name, int value)
{
    int saved[2] = {-1, -1};
    MPI_File fh;
    CHECK_OK(try_open(MPI_COMM_SELF, name, MPI_MODE_RDONLY, "", &fh));
    CHECK_OK(MPI_File_read_at(fh, 0, saved, 2, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_close(&fh));
    CHECK_EQ(saved[0], value);
    CHECK_EQ(saved[1], value);
}

#endif
