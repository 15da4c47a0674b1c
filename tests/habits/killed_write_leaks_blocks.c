// A write that is killed, as by a batch system, leaves few blocks allocated beyond the end of the
// file. The writer is this program, started again. It stops at a page that it may not read.
// ranks: 1
// on: core
#include "files.h"
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum { LEN = 1 << 30, WRITTEN = 4 << 20, SLACK = 64 << 20 };

static int write_part(void)
{
    start(1);
    char *data = mmap(NULL, LEN, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK_EQ(mprotect(data, WRITTEN, PROT_READ), 0);
    MPI_File fh = open_file("data", CREATE_RDWR, "");
    MPI_File_write_at(fh, 0, data, LEN, MPI_BYTE, MPI_STATUS_IGNORE);
    return raise(SIGKILL);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return write_part();
    pid_t writer = fork();
    if (writer == 0) {
        // Without the launcher's variables, the writer is a job of its own.
        char libraries[4096];
        snprintf(libraries, sizeof libraries, "LD_LIBRARY_PATH=%s", getenv("LD_LIBRARY_PATH") ?: "");
        execle("/proc/self/exe", argv[0], "writer", NULL, (char *[]) {libraries, NULL});
        _exit(1);
    }
    start(1);
    struct stat file;
    CHECK_EQ(waitpid(writer, NULL, 0), writer);
    CHECK_EQ(stat("data", &file), 0);
    CHECK(file.st_size > 0 && file.st_size <= WRITTEN);
    CHECK(file.st_blocks * 512 < file.st_size + SLACK);
    return finish();
}
