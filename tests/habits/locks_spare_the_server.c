// No descriptor waits for a lock in the kernel, or holds a shared lock together with another. Either
// can harm the metadata server of some releases of Lustre.
// ranks: 3
// on: nfs stripe posix-direct
#include "files.h"
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>

enum { WRITES = 8, N = 3000, DESCRIPTORS = 1024 };

static int shared[DESCRIPTORS], exclusive[DESCRIPTORS], granted;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

int fcntl(int fd, int command, ...)
{
    va_list arguments;
    va_start(arguments, command);
    struct flock *lock = va_arg(arguments, struct flock *);
    va_end(arguments);
    int (*real)(int, int, ...) = dlsym(RTLD_NEXT, "fcntl");
    if (command == F_OFD_SETLKW || command == F_SETLKW)
        abort();
    if (command != F_OFD_SETLK)
        return real(fd, command, lock);
    pthread_mutex_lock(&mutex);
    if (lock->l_type != F_UNLCK && (shared[fd] || (exclusive[fd] && lock->l_type == F_RDLCK)))
        abort();
    int outcome = real(fd, command, lock);
    if (lock->l_type == F_UNLCK)
        (shared[fd] ? shared : exclusive)[fd]--;
    else if (outcome == 0)
        (lock->l_type == F_RDLCK ? shared : exclusive)[fd]++, granted++;
    pthread_mutex_unlock(&mutex);
    return outcome;
}

int main(void)
{
    static int out[WRITES][N], back[N];
    int rank = start(3);
    MPI_Request requests[WRITES];
    MPI_File fh = open_file("data", CREATE_RDWR, "");
    strided_view(fh, rank, 1, 3);
    for (int i = 0; i < WRITES * N; i++)
        out[i / N][i % N] = 3 * i + rank;
    for (int atomic = 0; atomic < 2; atomic++) {
        CHECK_OK(MPI_File_set_atomicity(fh, atomic));
        // The short ones are not worth sieving.
        for (int i = 0; i < WRITES; i++)
            CHECK_OK(MPI_File_iwrite_at(fh, i * N, out[i], i % 2 == atomic ? N : 1, MPI_INT, &requests[i]));
        CHECK_OK(MPI_File_read_at(fh, WRITES * N, back, N, MPI_INT, MPI_STATUS_IGNORE));
        for (int i = 0; i < WRITES; i++)
            CHECK_OK(MPI_Wait(&requests[i], MPI_STATUS_IGNORE));
    }
    CHECK_OK(MPI_File_close(&fh));
    CHECK(granted > 0);
    for (int fd = 0; fd < DESCRIPTORS; fd++)
        CHECK_EQ(shared[fd] + exclusive[fd], 0);
    check_counting_file("data", 3 * WRITES * N);
    return finish();
}
