// Times a collective write and read from a GPU's memory, beside the same from ordinary memory.
//
//   nvcc -O2 -c checkpoint.cu $(mpio cc -show | grep -o -- '-I[^ ]*') && mpio c++ checkpoint.o -lcudart -o checkpoint
//   mpio run -n 4 ./checkpoint FILE
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda_runtime.h>
#include <vector>
#define MPICH_SKIP_MPICXX
#include <mpi.h>

const int BYTES = 128 << 20, RUNS = 7;

static int rank, ranks;

// From the open of a new file to its close, with the ranks' blocks in turn.
static double seconds(const char *name, int block, bool is_write, void *buffer)
{
    MPI_Datatype filetype;
    MPI_Type_vector(BYTES / block, block, block * ranks, MPI_BYTE, &filetype);
    MPI_Type_commit(&filetype);
    if (is_write && rank == 0)
        remove(name);
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    MPI_File fh;
    MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &fh);
    MPI_File_set_view(fh, (MPI_Offset) block * rank, MPI_BYTE, filetype, "native", MPI_INFO_NULL);
    if (is_write)
        MPI_File_write_all(fh, buffer, BYTES, MPI_BYTE, MPI_STATUS_IGNORE);
    else
        MPI_File_read_all(fh, buffer, BYTES, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_close(&fh);
    MPI_Type_free(&filetype);
    return MPI_Wtime() - start;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    std::vector<char> wanted(BYTES), host(BYTES);
    srand(rank + 1);
    std::generate(wanted.begin(), wanted.end(), rand);
    void *device;
    if (argc != 2 || cudaMalloc(&device, BYTES) != cudaSuccess) {
        fputs("usage: checkpoint FILE, on a machine with a GPU\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, 2);
    }
    for (int block : {BYTES, 1 << 20, 4096, 64}) {
        // Writes from the host and from the device, and then reads.
        std::vector<double> times[4];
        for (int run = 0; run < RUNS; run++) {
            cudaMemcpy(device, wanted.data(), BYTES, cudaMemcpyDefault);
            cudaDeviceSynchronize();
            times[0].push_back(seconds(argv[1], block, true, wanted.data()));
            times[1].push_back(seconds(argv[1], block, true, device));
            cudaMemset(device, 0, BYTES);
            cudaDeviceSynchronize();
            times[2].push_back(seconds(argv[1], block, false, host.data()));
            times[3].push_back(seconds(argv[1], block, false, device));
            bool is_right = host == wanted;
            cudaMemcpy(host.data(), device, BYTES, cudaMemcpyDefault);
            if (!is_right || host != wanted) {
                fputs("wrong bytes\n", stderr);
                MPI_Abort(MPI_COMM_WORLD, 1);
            }
        }
        double ms[4];
        for (int i = 0; i < 4; i++)
            std::sort(times[i].begin(), times[i].end()), ms[i] = 1000 * times[i][RUNS / 2];
        if (rank == 0)
            printf("blocks of %9d: write %6.1f ms, from the GPU %6.1f (%.2fx); read %6.1f ms, to the GPU %6.1f (%.2fx)\n",
                   block, ms[0], ms[1], ms[1] / ms[0], ms[2], ms[3], ms[3] / ms[2]);
    }
    if (rank == 0)
        remove(argv[1]);
    return MPI_Finalize();
}
