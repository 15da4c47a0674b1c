// Performance variables count this process's I/O, separately for each handle.
// ranks: 2
#include "check.h"
#include <fcntl.h>

#define OK(call) CHECK_EQ(call, MPI_SUCCESS)

enum { N = 1 << 18, BYTES = N * sizeof(int) };

static MPI_File file;
static int data[N];
static _Atomic int writebacks;

int sync_file_range(int fd, off_t start, off_t len, unsigned flags)
{
    writebacks++;
    return 0;
}

static MPI_T_pvar_handle variable(MPI_T_pvar_session session, const char *name, int class)
{
    int index, count, readonly, continuous, atomic;
    MPI_Datatype type;
    MPI_T_pvar_handle handle;
    OK(MPI_T_pvar_get_index(name, class, &index));
    OK(MPI_T_pvar_get_info(index, NULL, NULL, NULL, NULL, &type, NULL, NULL, NULL, NULL, &readonly, &continuous,
                           &atomic));
    CHECK(type == (class == MPI_T_PVAR_CLASS_TIMER ? MPI_DOUBLE : MPI_UNSIGNED_LONG_LONG));
    OK(MPI_T_pvar_handle_alloc(session, index, NULL, &handle, &count));
    CHECK(count == 1 && !readonly && !continuous && atomic);
    return handle;
}

static unsigned long long value(MPI_T_pvar_session session, MPI_T_pvar_handle handle)
{
    unsigned long long read;
    OK(MPI_T_pvar_read(session, handle, &read));
    return read;
}

static void write_once(void) { CHECK_OK(MPI_File_write_at_all(file, 0, data, N, MPI_INT, MPI_STATUS_IGNORE)); }

static void handles_are_independent(MPI_T_pvar_session one, MPI_T_pvar_session two)
{
    MPI_T_pvar_handle first = variable(one, "mpio_bytes_written", MPI_T_PVAR_CLASS_AGGREGATE);
    MPI_T_pvar_handle second = variable(two, "mpio_bytes_written", MPI_T_PVAR_CLASS_AGGREGATE), stale = first;
    OK(MPI_T_pvar_start(one, first));
    write_once();
    OK(MPI_T_pvar_start(one, first) || MPI_T_pvar_start(two, second));
    write_once();
    OK(MPI_T_pvar_stop(one, first));
    write_once();
    CHECK(value(one, first) == 2 * BYTES && value(two, second) == 2 * BYTES);

    unsigned long long number = 5;
    OK(MPI_T_pvar_write(one, first, &number) || MPI_T_pvar_start(one, first));
    OK(MPI_T_pvar_readreset(two, second, &number));
    write_once();
    CHECK(number == 2 * BYTES && value(one, first) == 5 + BYTES && value(two, second) == BYTES);
    OK(MPI_T_pvar_reset(one, MPI_T_PVAR_ALL_HANDLES));
    CHECK(value(one, first) == 0 && value(two, second) == BYTES);

    CHECK_EQ(MPI_T_pvar_read(two, first, &number), MPI_T_ERR_INVALID_HANDLE);
    CHECK_EQ(MPI_T_pvar_read(one, MPI_T_PVAR_ALL_HANDLES, &number), MPI_T_ERR_INVALID_HANDLE);
    CHECK_EQ(MPI_T_pvar_read(one, first, NULL), MPI_T_ERR_INVALID);
    OK(MPI_T_pvar_handle_free(one, &first));
    CHECK(first == MPI_T_PVAR_HANDLE_NULL);
    CHECK_EQ(MPI_T_pvar_start(one, stale), MPI_T_ERR_INVALID_HANDLE);
}

static void every_variable_moves(MPI_T_pvar_session session, int rank)
{
    const char *names[] = {"mpio_time_planning", "mpio_time_exchange", "mpio_time_conversion", "mpio_time_io",
                           "mpio_time_waiting"};
    MPI_T_pvar_handle timers[5], read = variable(session, "mpio_bytes_read", MPI_T_PVAR_CLASS_AGGREGATE),
                                 calls = variable(session, "mpio_system_calls", MPI_T_PVAR_CLASS_COUNTER),
                                 rounds = variable(session, "mpio_rounds", MPI_T_PVAR_CLASS_COUNTER);
    for (int i = 0; i < 5; i++)
        timers[i] = variable(session, names[i], MPI_T_PVAR_CLASS_TIMER);
    double start = MPI_Wtime(), seconds, total;
    OK(MPI_T_pvar_start(session, MPI_T_PVAR_ALL_HANDLES));
    write_once();
    CHECK_OK(MPI_File_set_view(file, rank * BYTES, MPI_INT, MPI_INT, "external32", MPI_INFO_NULL));
    CHECK_OK(MPI_File_read(file, data, N, MPI_INT, MPI_STATUS_IGNORE));
    OK(MPI_T_pvar_stop(session, MPI_T_PVAR_ALL_HANDLES));

    CHECK(value(session, read) == BYTES && value(session, calls) > 0 && value(session, rounds) > 0);
    for (int i = 0; i < 5; i++) {
        OK(MPI_T_pvar_read(session, timers[i], &seconds));
        MPI_Allreduce(&seconds, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        check_eq(__LINE__, names[i], total > 0 && seconds <= MPI_Wtime() - start, 1);
    }
    seconds = 1.5;
    OK(MPI_T_pvar_write(session, timers[0], &seconds) || MPI_T_pvar_read(session, timers[0], &total));
    CHECK(total == 1.5);
    seconds = -1;
    CHECK_EQ(MPI_T_pvar_write(session, timers[0], &seconds), MPI_T_ERR_INVALID);
}

// Ordered records take one system call for all ranks, and on request each 8 MiB start on their way to the disk.
static void small_records_are_combined_and_written_back(MPI_T_pvar_session session, int rank)
{
    enum { RECORDS = 1100, RECORD = 4096 };
    MPI_T_pvar_handle calls = variable(session, "mpio_system_calls", MPI_T_PVAR_CLASS_COUNTER);
    OK(MPI_T_pvar_start(session, calls));
    for (int writes_back = 0; writes_back < 2; writes_back++) {
        MPI_File log;
        MPI_Info info;
        MPI_Info_create(&info);
        MPI_Info_set(info, "mpio_writeback", writes_back ? "enable" : "automatic");
        CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "log", CREATE_RDWR, info, &log));
        MPI_Info_free(&info);
        OK(MPI_T_pvar_reset(session, calls));
        writebacks = 0;
        for (int i = 0; i < RECORDS; i++)
            CHECK_OK(MPI_File_write_ordered(log, data, RECORD, MPI_BYTE, MPI_STATUS_IGNORE));
        CHECK_EQ(value(session, calls), rank == 0 ? RECORDS : 0);
        while (rank == 0 && writebacks < writes_back)
            usleep(1000);
        CHECK_EQ(writebacks, rank == 0 && writes_back);
        CHECK_OK(MPI_File_close(&log));
    }
}

int main(void)
{
    setenv("MPIO_HINTS", "romio_cb_write=enable", 1);
    int provided, rank = start(2);
    MPI_Datatype alternate;
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &alternate);
    MPI_Type_commit(&alternate);
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "data", CREATE_RDWR, MPI_INFO_NULL, &file));
    CHECK_OK(MPI_File_set_view(file, rank * sizeof(int), MPI_INT, alternate, "native", MPI_INFO_NULL));

    MPI_T_pvar_session one, two, stale;
    CHECK_EQ(MPI_T_pvar_session_create(&one), MPI_T_ERR_NOT_INITIALIZED);
    OK(MPI_T_init_thread(MPI_THREAD_SINGLE, &provided));
    OK(MPI_T_pvar_session_create(&one) || MPI_T_pvar_session_create(&two));
    handles_are_independent(one, two);
    every_variable_moves(one, rank);
    small_records_are_combined_and_written_back(one, rank);
    stale = one;
    OK(MPI_T_pvar_session_free(&one));
    CHECK(one == MPI_T_PVAR_SESSION_NULL);
    CHECK_EQ(MPI_T_pvar_reset(stale, MPI_T_PVAR_ALL_HANDLES), MPI_T_ERR_INVALID_SESSION);
    OK(MPI_T_finalize());
    CHECK_OK(MPI_File_close(&file));
    return MPI_Finalize();
}
