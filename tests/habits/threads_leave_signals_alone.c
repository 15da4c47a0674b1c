// A program with one thread blocks a signal, such as a batch system's warning, and fetches it later.
// None of mpio's threads takes it meanwhile, since each of them has it blocked too.
// ranks: 1
// not on: mpich openmpi cliques
#include "files.h"
#include <dirent.h>
#include <signal.h>

static int blocks(const char *thread, int signal)
{
    char line[512];
    unsigned long mask = 0, threads = 0;
    snprintf(line, sizeof line, "/proc/self/task/%s/status", thread);
    FILE *status = fopen(line, "r");
    if (status == NULL)
        return 1;
    while (fgets(line, sizeof line, status) && sscanf(line, "SigBlk: %lx", &mask) != 1)
        sscanf(line, "Threads: %lu", &threads);
    fclose(status);
    // A thread that has just ended shows an empty mask, and a process of no threads.
    return threads == 0 || mask >> (signal - 1) & 1;
}

int main(void)
{
    enum { LEN = 16 << 20 };
    start(1);
    MPI_File fh = open_file("data", CREATE_RDWR, "mpio_writeback=enable");
    MPI_Request request;
    char *bytes = calloc(LEN, 1);
    CHECK_OK(MPI_File_iwrite_at(fh, 0, bytes, LEN, MPI_BYTE, &request));
    CHECK_OK(MPI_Wait(&request, MPI_STATUS_IGNORE));

    int got;
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    CHECK_EQ(sigprocmask(SIG_BLOCK, &set, NULL), 0);
    DIR *threads = opendir("/proc/self/task");
    for (struct dirent *entry; (entry = readdir(threads));)
        CHECK(entry->d_name[0] == '.' || blocks(entry->d_name, SIGUSR1));
    closedir(threads);
    CHECK_EQ(kill(getpid(), SIGUSR1), 0);
    CHECK_EQ(sigwait(&set, &got), 0);
    CHECK_EQ(got, SIGUSR1);
    CHECK_OK(MPI_File_close(&fh));
    free(bytes);
    return finish();
}
