// With the cache, a rank that hears from a writer by any kind of call sees the write and the new
// size, through any handle, and its own write over those bytes is the one that stays.
// ranks: 2
#include "files.h"

enum way { BARRIER, BCAST, ALLREDUCE, GATHER, SPLIT, SEND, PROBE, RECEIPT, PERSISTENT, LARGE, FENCE, POINTER, SIZE, WAYS };
enum { SLOTS = 8 * WAYS, FIRST_NEW = SLOTS / 2 };

static int rank, token;
static MPI_Win window;
static MPI_File log_file, atomic_file;

static void tell_by_request(int from)
{
    MPI_Request request;
    if (rank == from)
        MPI_Send_init(&token, 1, MPI_INT, 1 - from, 0, MPI_COMM_WORLD, &request);
    else
        MPI_Recv_init(&token, 1, MPI_INT, from, 0, MPI_COMM_WORLD, &request);
    MPI_Start(&request);
    for (int done = 0; !done;)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
}

static void tell(enum way way, int from)
{
    static int records, bytes;
    int to = 1 - from, pair[2];
    MPI_Comm world = MPI_COMM_WORLD, copy;
    MPI_Message message;
    switch (way) {
    case BARRIER:
        MPI_Barrier(world);
        break;
    case BCAST:
        MPI_Bcast(&token, 1, MPI_INT, from, world);
        break;
    case ALLREDUCE:
        MPI_Allreduce(&token, pair, 1, MPI_INT, MPI_SUM, world);
        break;
    case GATHER:
        MPI_Gather(&token, 1, MPI_INT, pair, 1, MPI_INT, to, world);
        break;
    case SPLIT:
        MPI_Comm_split(world, 0, 0, &copy);
        MPI_Comm_free(&copy);
        break;
    case RECEIPT:
        rank == from ? MPI_Recv(&token, 1, MPI_INT, to, 0, world, MPI_STATUS_IGNORE)
                     : MPI_Ssend(&token, 1, MPI_INT, from, 0, world);
        break;
    case PERSISTENT:
        tell_by_request(from);
        break;
    case FENCE:
        MPI_Put(&token, rank == from, MPI_INT, to, 0, rank == from, MPI_INT, window);
        MPI_Win_fence(0, window);
        break;
    case POINTER:
        records++;
        if (rank == from)
            CHECK_OK(MPI_File_write_shared(log_file, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE));
        while (SHARED_POSITION_OF(log_file) < records)
            ;
        break;
    case SIZE:
        if (rank == from)
            CHECK_OK(MPI_File_write_at(atomic_file, bytes, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE));
        for (bytes++; SIZE_OF(atomic_file) < bytes;)
            ;
        break;
#if MPI_VERSION >= 4
    case LARGE:
        rank == from ? MPI_Send_c(&token, 1, MPI_INT, to, 0, world)
                     : MPI_Recv_c(&token, 1, MPI_INT, from, 0, world, MPI_STATUS_IGNORE);
        break;
#endif
    default:
        if (rank == from) {
            MPI_Send(&token, 1, MPI_INT, to, 0, world);
        } else if (way == PROBE) {
            MPI_Mprobe(from, 0, world, &message, MPI_STATUS_IGNORE);
            MPI_Mrecv(&token, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
        } else {
            MPI_Recv(&token, 1, MPI_INT, from, 0, world, MPI_STATUS_IGNORE);
        }
    }
}

static int get(MPI_File fh, int slot)
{
    int value = 0;
    CHECK_OK(MPI_File_read_at(fh, slot * sizeof value, &value, 1, MPI_INT, MPI_STATUS_IGNORE));
    return value;
}

// The first slots exist, so that the reader has read them ahead. The others make the file longer.
static void pass_slots(const char *hints)
{
    make_int_file("data", FIRST_NEW, 1000, 0);
    MPI_File own, all = open_file("data", MPI_MODE_RDWR, hints);
    CHECK_OK(try_open(MPI_COMM_SELF, "data", MPI_MODE_RDWR, "mpio_read_ahead=64k", &own));
    for (int slot = 0; slot < SLOTS; slot++) {
        int way = slot % WAYS, round = slot / WAYS, writer = slot / 5 % 2, value = -1 - slot;
        MPI_File reading = round & 2 ? own : all;
        MPI_Offset at = slot * sizeof value;
        MPI_Barrier(MPI_COMM_WORLD);
        for (int earlier = 0; earlier < slot; earlier++)
            CHECK_EQ(get(reading, earlier), earlier);
        if (round & 1)
            CHECK_OK(MPI_File_write_at_all(all, at, &value, rank == writer, MPI_INT, MPI_STATUS_IGNORE));
        else if (rank == writer)
            CHECK_OK(MPI_File_write_at(all, at, &value, 1, MPI_INT, MPI_STATUS_IGNORE));
        tell(way, writer);
        if (rank != writer) {
            CHECK_EQ(SIZE_OF(reading), (slot < FIRST_NEW ? FIRST_NEW : slot + 1) * sizeof value);
            CHECK_EQ(get(reading, slot), value);
            CHECK_OK(MPI_File_write_at(reading, at, &slot, 1, MPI_INT, MPI_STATUS_IGNORE));
        }
    }
    CHECK_OK(MPI_File_close(&own));
    CHECK_OK(MPI_File_close(&all));
    check_counting_file("data", SLOTS);
}

// All ranks have it open for reading alone, until one opens it again.
static void a_new_writer_ends_what_readers_keep(const char *hints)
{
    make_int_file("input", SLOTS, 0, 1);
    MPI_File own, all = open_file("input", MPI_MODE_RDONLY, hints);
    for (int slot = 0; slot < SLOTS / 2; slot++)
        CHECK_EQ(get(all, slot), slot);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1) {
        int value = -1;
        CHECK_OK(try_open(MPI_COMM_SELF, "input", MPI_MODE_WRONLY, "", &own));
        CHECK_OK(MPI_File_write_at(own, (SLOTS - 1) * sizeof value, &value, 1, MPI_INT, MPI_STATUS_IGNORE));
        CHECK_OK(MPI_File_close(&own));
    }
    tell(SEND, 1);
    CHECK_EQ(get(all, SLOTS - 1), -1);
    CHECK_OK(MPI_File_close(&all));
}

int main(void)
{
    int target;
    rank = start(2);
    MPI_Win_create(&target, sizeof target, sizeof target, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_fence(0, window);
    log_file = open_file("log", CREATE_RDWR, "");
    atomic_file = open_file("atomic", CREATE_RDWR, "");
    CHECK_OK(MPI_File_set_atomicity(atomic_file, 1));
    pass_slots("mpio_write_behind=8k mpio_read_ahead=8k");
    pass_slots("mpio_write_behind=4m mpio_read_ahead=4m");
    a_new_writer_ends_what_readers_keep("mpio_read_ahead=1m");
    CHECK_OK(MPI_File_close(&log_file));
    CHECK_OK(MPI_File_close(&atomic_file));
    MPI_Win_free(&window);
    return finish();
}
