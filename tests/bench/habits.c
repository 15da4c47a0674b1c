// Programs for `advise`. `habits NAME faulty` has the fault of that name, and `habits NAME cured`
// moves the same kind of data without it. A third argument names the file. A finding needs a share of
// the time, so each fault is large enough to outweigh the open and the close on a busy machine.
#include "files.h"
#include <unistd.h>

enum { KIB = 1 << 10, MIB = 1 << 20, RECORDS = 4096, RECORD = 64 };

static char data[8 * MIB];
static const char *name = "data";
static int rank, ranks, faulty;

static MPI_File create(const char *hints)
{
    return open_file(name, CREATE_RDWR, hints);
}

static void put(MPI_File file, MPI_Offset offset, int bytes)
{
    CHECK_OK(MPI_File_write_at(file, offset, data, bytes, MPI_BYTE, MPI_STATUS_IGNORE));
}

// Records of the ranks in turn, in one collective call.
static void put_in_turn(MPI_File file, MPI_Offset start, int records)
{
    MPI_Datatype turns;
    MPI_Type_vector(records, RECORD, RECORD * ranks, MPI_BYTE, &turns);
    MPI_Type_commit(&turns);
    CHECK_OK(MPI_File_set_view(file, start + rank * RECORD, MPI_BYTE, turns, "native", MPI_INFO_NULL));
    CHECK_OK(MPI_File_write_all(file, data, records * RECORD, MPI_BYTE, MPI_STATUS_IGNORE));
    MPI_Type_free(&turns);
}

static MPI_File interleaved(void)
{
    MPI_File file = create("");
    for (int i = 0; faulty && i < RECORDS; i++)
        put(file, (i * ranks + rank) * RECORD, RECORD);
    if (!faulty)
        put_in_turn(file, 0, RECORDS);
    return file;
}

static MPI_File small_calls(void)
{
    MPI_File file = create("");
    for (int done = 0, step = faulty ? RECORD : MIB; done < MIB; done += step)
        put(file, rank * MIB + done, step);
    return file;
}

static MPI_File unaligned(void)
{
    MPI_File file = create("striping_unit=262144");
    for (int i = 0; i < 256; i++)
        put(file, (faulty ? 512 : 0) + (i * ranks + rank) * 256 * KIB, 256 * KIB);
    return file;
}

static MPI_File imbalance(void)
{
    MPI_File file = create("");
    for (int i = 0; i < 16; i++)
        put(file, (rank * 16 + i) * 8 * MIB, faulty && rank != 1 ? 64 * KIB : 8 * MIB);
    return file;
}

static MPI_File repeated_reads(void)
{
    MPI_File file = create("mpio_writeback=disable");
    put(file, rank * 2 * MIB, 2 * MIB);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Offset offset = faulty ? 0 : rank * 2 * MIB;
    for (int i = 0; i < 512; i++)
        CHECK_OK(MPI_File_read_at(file, offset, data, 2 * MIB, MPI_BYTE, MPI_STATUS_IGNORE));
    return file;
}

static MPI_File many_opens(void)
{
    MPI_File file = create("");
    for (int i = 0; i < 200; i++) {
        put(file, (rank * 200 + i) * 16 * KIB, 16 * KIB);
        if (faulty && i < 199) {
            CHECK_OK(MPI_File_close(&file));
            file = create("");
        }
    }
    return file;
}

static MPI_File many_views(void)
{
    MPI_File file = create("");
    for (int i = 0; i < 200; i++) {
        MPI_Offset offset = (rank * 200 + i) * 16 * KIB;
        if (faulty)
            CHECK_OK(MPI_File_set_view(file, offset, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL));
        put(file, faulty ? 0 : offset, 16 * KIB);
    }
    return file;
}

static MPI_File many_syncs(void)
{
    MPI_File file = create("");
    for (int i = 0; i < 20; i++) {
        put(file, (rank * 20 + i) * 16 * KIB, 16 * KIB);
        if (faulty || i == 19)
            CHECK_OK(MPI_File_sync(file));
    }
    return file;
}

static MPI_File many_resizes(void)
{
    MPI_File file = create("");
    for (int i = 1; i <= 1000; i++)
        if (faulty || i == 1000)
            CHECK_OK(MPI_File_set_size(file, i * KIB));
    put(file, rank * KIB, KIB);
    return file;
}

static MPI_File late_rank(void)
{
    MPI_File file = create("");
    for (int i = 0; i < (faulty ? 130 : 1); i++) {
        if (faulty && rank == 1)
            usleep(20000);
        put_in_turn(file, i * ranks * RECORD, 1);
    }
    return file;
}

// Blocks of the given length and distance.
static void scatter(MPI_File file, int count, int len, int stride, int collectively)
{
    MPI_Datatype spaced;
    MPI_Type_vector(count, len, stride * ranks, MPI_BYTE, &spaced);
    MPI_Type_commit(&spaced);
    CHECK_OK(MPI_File_set_view(file, rank * (collectively ? stride : count * stride * ranks), MPI_BYTE, spaced,
                               "native", MPI_INFO_NULL));
    CHECK_OK((collectively ? MPI_File_write_all : MPI_File_write)(file, data, count * len, MPI_BYTE, MPI_STATUS_IGNORE));
    MPI_Type_free(&spaced);
}

static MPI_File many_requests(void)
{
    MPI_File file = create("");
    scatter(file, 2048, RECORD, faulty ? 64 * KIB : RECORD, 1);
    return file;
}

static MPI_File excess_bytes(void)
{
    MPI_File file = create("mpio_driver=nfs");
    scatter(file, 32 * KIB, RECORD, faulty ? 4 * RECORD : RECORD, !faulty);
    return file;
}

static MPI_File overwritten(void)
{
    MPI_File file = create("");
    for (int i = 0; i < (faulty ? 8 : 4); i++)
        put(file, (rank * 4 + i % 4) * 8 * MIB, 8 * MIB);
    return file;
}

static MPI_File narrow_striping(void)
{
    MPI_File file = create(faulty ? "mpio_driver=stripe mpio_ranks_per_node=1 striping_factor=1"
                                  : "mpio_driver=stripe mpio_ranks_per_node=1 striping_factor=2");
    for (int i = 0; i < 4; i++)
        put(file, (rank * 4 + i) * 8 * MIB, 8 * MIB);
    return file;
}

static MPI_File harmful_hint(void)
{
    MPI_File file = create(faulty ? "cb_buffer_size=1024" : "cb_buffer_size=1048576");
    put_in_turn(file, 0, 4 * RECORDS);
    return file;
}

// Passing on what MPI_File_get_info has returned, as HDF5 does, is no fault.
static MPI_File ignored_hint(void)
{
    MPI_Info own;
    MPI_File file = create(faulty ? "cb_bufer_size=1048576" : "cb_buffer_size=1048576");
    CHECK_OK(MPI_File_get_info(file, &own));
    CHECK_OK(MPI_File_set_info(file, own));
    MPI_Info_free(&own);
    put_in_turn(file, 0, RECORDS);
    return file;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        MPI_File (*run)(void);
    } habits[] = {
        {"interleaved", interleaved},       {"small-calls", small_calls},
        {"unaligned", unaligned},           {"imbalance", imbalance},
        {"repeated-reads", repeated_reads}, {"many-opens", many_opens},
        {"many-views", many_views},         {"many-syncs", many_syncs},
        {"harmful-hint", harmful_hint},     {"ignored-hint", ignored_hint},
        {"many-resizes", many_resizes},     {"late-rank", late_rank},
        {"many-requests", many_requests},   {"excess-bytes", excess_bytes},
        {"overwritten", overwritten},       {"narrow-striping", narrow_striping},
    };
    CHECK(argc >= 3);
    rank = start_any();
    ranks = world_size();
    faulty = !strcmp(argv[2], "faulty");
    name = argc > 3 ? argv[3] : name;
    memcpy(data, "a user's secret", 15);
    int index = 0;
    while (strcmp(habits[index].name, argv[1]))
        CHECK(++index < COUNT_OF(habits));
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File file = habits[index].run();
    CHECK_OK(MPI_File_close(&file));
    return MPI_Finalize();
}
