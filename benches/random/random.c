// Times programs of one regular access pattern each, and checks their bytes. Each argument is a program:
//
//   ROUTINE,read|write,BLOCK,GAP,BLOCKS,CALLS,dealt|apart,new|old
//
// Each of CALLS calls moves BLOCKS blocks of BLOCK bytes. The ranks' blocks are dealt in turn with a hole of GAP bytes after
// each round, or lie apart with such a hole after each block. An old file is on the disk already. A time is from the
// open until after the close.
#include "check.h"
#include <fcntl.h>

struct program {
    char routine[32], direction[8], layout[8], file[8];
    long block, gap, blocks, calls;
};

static int rank, ranks;

static char byte_at(long offset)
{
    return (char) (1 + offset % 251);
}

static void access_once(MPI_File file, const char *routine, int writes, char *data, int len)
{
    MPI_Status *none = MPI_STATUS_IGNORE;
    MPI_Request request = MPI_REQUEST_NULL;
    if (!strcmp(routine, "independent"))
        CHECK_OK(writes ? MPI_File_write(file, data, len, MPI_BYTE, none) : MPI_File_read(file, data, len, MPI_BYTE, none));
    else if (!strcmp(routine, "collective"))
        CHECK_OK(writes ? MPI_File_write_all(file, data, len, MPI_BYTE, none) : MPI_File_read_all(file, data, len, MPI_BYTE, none));
    else if (!strcmp(routine, "nonblocking"))
        CHECK_OK(writes ? MPI_File_iwrite(file, data, len, MPI_BYTE, &request) : MPI_File_iread(file, data, len, MPI_BYTE, &request));
    else if (!strcmp(routine, "nonblocking-collective"))
        CHECK_OK(writes ? MPI_File_iwrite_all(file, data, len, MPI_BYTE, &request) : MPI_File_iread_all(file, data, len, MPI_BYTE, &request));
    else {
        CHECK(!strcmp(routine, "split"));
        CHECK_OK(writes ? MPI_File_write_all_begin(file, data, len, MPI_BYTE) : MPI_File_read_all_begin(file, data, len, MPI_BYTE));
        CHECK_OK(writes ? MPI_File_write_all_end(file, data, none) : MPI_File_read_all_end(file, data, none));
    }
    CHECK_OK(MPI_Wait(&request, none));
}

static double run(const struct program *it)
{
    int is_dealt = !strcmp(it->layout, "dealt"), writes = !strcmp(it->direction, "write");
    long count = it->blocks * it->calls, len = count * it->block, stride = (is_dealt ? ranks : 1) * it->block + it->gap;
    long first = rank * (is_dealt ? it->block : count * stride), size = count * stride * (is_dealt ? 1 : ranks);
    char *data = malloc(len), *image = malloc(size);
    for (long i = 0; i < size; i++)
        image[i] = writes ? 0 : byte_at(i);
    for (long i = 0; i < len; i++)
        data[i] = writes ? byte_at(first + i / it->block * stride + i % it->block) : 0;
    if (rank == 0 && !strcmp(it->file, "old")) {
        int fd = open("data", O_WRONLY | O_CREAT, 0666);
        CHECK(write(fd, image, size) == size && fsync(fd) == 0 && close(fd) == 0);
    }
    MPI_File file;
    MPI_Datatype block, tile;
    MPI_Type_contiguous(it->block, MPI_BYTE, &block);
    MPI_Type_create_resized(block, 0, stride, &tile);
    MPI_Type_commit(&tile);
    MPI_Barrier(MPI_COMM_WORLD);
    double seconds = -MPI_Wtime();
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "data", writes ? CREATE_RDWR : MPI_MODE_RDONLY, MPI_INFO_NULL, &file));
    CHECK_OK(MPI_File_set_view(file, first, MPI_BYTE, tile, "native", MPI_INFO_NULL));
    for (long call = 0; call < it->calls; call++)
        access_once(file, it->routine, writes, data + call * it->blocks * it->block, it->blocks * it->block);
    CHECK_OK(MPI_File_close(&file));
    MPI_Barrier(MPI_COMM_WORLD);
    seconds += MPI_Wtime();
    if (writes)
        load_file("data", image, size);
    int is_right = 1;
    for (long i = 0; i < count; i++)
        is_right &= !memcmp(data + i * it->block, image + first + i * stride, it->block);
    MPI_Allreduce(MPI_IN_PLACE, &is_right, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    CHECK(rank > 0 || unlink("data") == 0);
    MPI_Type_free(&block), MPI_Type_free(&tile), free(data), free(image);
    return is_right ? seconds : -1;
}

int main(int argc, char **argv)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int i = 1; i < argc; i++) {
        struct program it;
        CHECK_EQ(sscanf(argv[i], "%31[^,],%7[^,],%ld,%ld,%ld,%ld,%7[^,],%7s", it.routine, it.direction, &it.block, &it.gap,
                        &it.blocks, &it.calls, it.layout, it.file), 8);
        double seconds = run(&it);
        if (rank == 0)
            seconds < 0 ? puts("wrong") : printf("%g\n", seconds);
    }
    return MPI_Finalize();
}
