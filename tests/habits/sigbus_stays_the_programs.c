// While a write goes through a mapping, mpio's SIGBUS handler and the program's both keep working.
// A protected page in the buffer lets the program act in the middle of that write.
// ranks: 1
// on: core mpich
#include "files.h"
#include <signal.h>
#include <sys/mman.h>

enum { PAGE = 4096, LEN = 16 * PAGE };

static char *buffer;
static void (*meanwhile)(void);
static volatile sig_atomic_t was_mapped, programs_signals;

static void on_bus(int signal) { programs_signals++; }

static void (*bus_handler(void))(int)
{
    struct sigaction action;
    sigaction(SIGBUS, NULL, &action);
    return action.sa_handler;
}

static void on_segv(int signal)
{
    was_mapped = bus_handler() != SIG_DFL && bus_handler() != on_bus;
    meanwhile();
    mprotect(buffer, LEN, PROT_READ);
}

static int write_with(MPI_File fh, void (*action)(void))
{
    MPI_Request request;
    meanwhile = action;
    was_mapped = 0;
    CHECK_EQ(mprotect(buffer + LEN / 2, PAGE, PROT_NONE), 0);
    CHECK_OK(MPI_File_iwrite_at(fh, 0, buffer, LEN / 4, MPI_INT, &request));
    int code = MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(was_mapped);
    return code;
}

static void install(void) { signal(SIGBUS, on_bus); }

static void raise_and_truncate(void)
{
    raise(SIGBUS);
    CHECK_EQ(truncate("data", 0), 0);
}

int main(void)
{
    start_any();
    buffer = mmap(NULL, LEN, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    make_int_file("data", LEN, 1, 0);
    MPI_File fh = open_file("data", MPI_MODE_RDWR, "romio_ds_write=enable mpio_mapping=enable");
    strided_view(fh, 0, 1, 2);
    signal(SIGSEGV, on_segv);
    signal(SIGBUS, SIG_DFL);

    CHECK_OK(write_with(fh, install));
    CHECK(bus_handler() == on_bus);

    // The program gets the signal that it has sent, and not the one of the truncated mapping.
    int code = write_with(fh, raise_and_truncate);
    if (code != MPI_SUCCESS)
        CHECK_CLASS(code, MPI_ERR_IO);
    CHECK(programs_signals == 1 && bus_handler() == on_bus);
    CHECK_OK(MPI_File_close(&fh));
    return finish();
}
