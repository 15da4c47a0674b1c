// Another process truncates a file again and again while ranks read and write it
// through mappings. No rank dies, and a read gives nothing that was never there.
// ranks: 3
// not on: stripe
#include "files.h"

enum { N = 1 << 18, BLOCK = 16, ROUNDS = 12, MARK = 0x5a5a5a5a };

static int buffer[N];

static void truncate_until_told(void)
{
    for (int told = 0, turn = 0; !told; turn++) {
        CHECK_EQ(truncate("data", turn % 2 ? 2 * sizeof buffer : turn % 7 * 100000), 0);
        usleep(turn % 5 * 100);
        MPI_Iprobe(0, 0, MPI_COMM_WORLD, &told, MPI_STATUS_IGNORE);
    }
    MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void check_outcome(int code)
{
    if (code != MPI_SUCCESS)
        CHECK_CLASS(code, MPI_ERR_IO);
}

static void write_and_read(MPI_File fh, int together)
{
    MPI_Status status;
    for (int i = 0; i < N; i++)
        buffer[i] = MARK;
    check_outcome((together ? MPI_File_write_at_all : MPI_File_write_at)(fh, 0, buffer, N, MPI_INT,
                                                                         &status));
    memset(buffer, 0xff, sizeof buffer);
    int code = (together ? MPI_File_read_at_all : MPI_File_read_at)(fh, 0, buffer, N, MPI_INT, &status);
    check_outcome(code);
    int bytes = code == MPI_SUCCESS ? count_of(&status, MPI_BYTE) : 0;
    CHECK(bytes >= 0 && bytes <= sizeof buffer);
    for (int i = 0; i < bytes / 4; i++)
        CHECK_EQ(buffer[i] & ~MARK, 0);
}

int main(void)
{
    int rank = start(3);
    MPI_Comm comm;
    make_int_file("data", 2 * N, MARK, 0);
    MPI_Comm_split(MPI_COMM_WORLD, rank == 2, rank, &comm);
    const char *hints[] = {"", "romio_ds_read=enable romio_ds_write=enable mpio_mapping=enable",
                           "romio_cb_read=enable romio_cb_write=enable mpio_mapping=disable"};
    for (int h = 0; rank < 2 && h < COUNT_OF(hints); h++) {
        MPI_File fh;
        CHECK_OK(try_open(comm, "data", MPI_MODE_RDWR, hints[h], &fh));
        strided_view(fh, rank * BLOCK, BLOCK, 2 * BLOCK);
        for (int round = 0; round < ROUNDS; round++)
            write_and_read(fh, round % 2);
        CHECK_OK(MPI_File_close(&fh));
    }
    if (rank == 0)
        MPI_Send(NULL, 0, MPI_INT, 2, 0, MPI_COMM_WORLD);
    if (rank == 2)
        truncate_until_told();
    MPI_Comm_free(&comm);
    return finish();
}
