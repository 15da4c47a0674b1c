// A sync that another thread makes in the middle of a write does not count for that write, so the
// next one goes to the device again. A conversion function marks the middle.
// ranks: 1
// on: core
#include "files.h"
#include <pthread.h>

static MPI_File fh;

static void *sync_file(void *unused)
{
    CHECK_OK(MPI_File_sync(fh));
    return unused;
}

static int convert(void *memory, MPI_Datatype type, int count, void *file, MPI_Offset at, void *state)
{
    pthread_t other;
    pthread_create(&other, NULL, sync_file, NULL);
    pthread_join(other, NULL);
    memcpy(file, (char *) memory + at, count);
    return MPI_SUCCESS;
}

static int one_byte(MPI_Datatype type, MPI_Aint *extent, void *state)
{
    *extent = 1;
    return MPI_SUCCESS;
}

static long long system_calls_of_sync(void)
{
    MPI_T_pvar_session session;
    MPI_T_pvar_handle handle;
    unsigned long long calls;
    int index, count;
    CHECK_OK(MPI_T_pvar_get_index("mpio_system_calls", MPI_T_PVAR_CLASS_COUNTER, &index));
    CHECK_OK(MPI_T_pvar_session_create(&session));
    CHECK_OK(MPI_T_pvar_handle_alloc(session, index, NULL, &handle, &count));
    CHECK_OK(MPI_T_pvar_start(session, handle));
    sync_file(NULL);
    CHECK_OK(MPI_T_pvar_read(session, handle, &calls));
    CHECK_OK(MPI_T_pvar_session_free(&session));
    return calls;
}

int main(void)
{
    int level;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
    CHECK_OK(MPI_T_init_thread(MPI_THREAD_MULTIPLE, &level));
    CHECK_OK(MPI_Register_datarep("interrupted", MPI_CONVERSION_FN_NULL, convert, one_byte, NULL));
    fh = open_file("data", CREATE_RDWR, "");
    byte_view(fh, "interrupted");
    CHECK_OK(MPI_File_write_at(fh, 0, "12345678", 8, MPI_BYTE, MPI_STATUS_IGNORE));
    CHECK_EQ(system_calls_of_sync(), 1);
    CHECK_EQ(system_calls_of_sync(), 0);
    CHECK_OK(MPI_File_close(&fh));
    CHECK_OK(MPI_T_finalize());
    return finish();
}
