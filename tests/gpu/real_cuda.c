// Takes the stand-in's place on a machine with an NVIDIA GPU. While mpio has the buffer, a stream of
// the program is held up, so a copy that waited for the program's work would never end.
#include <assert.h>
#include <cuda.h>
#include <semaphore.h>
#include <stdlib.h>

static CUdeviceptr device;
static CUstream held;
static void *mirror;
static sem_t release;

static void hold(void *unused) { sem_wait(&release); }

void *allocate(size_t len, void **behind)
{
    CUcontext context;
    // A second allocation follows a reset, which frees all that mpio has made on the device.
    assert(!cuInit(0) && (!mirror || !cuDevicePrimaryCtxReset(0)));
    assert(!cuDevicePrimaryCtxRetain(&context, 0) && !cuCtxSetCurrent(context));
    assert(!cuMemAlloc(&device, len) && !cuStreamCreate(&held, 0) && !sem_init(&release, 0, 0));
    *behind = mirror = calloc(len, 1);
    return (void *) device;
}

void upload(size_t len)
{
    assert(!cuMemcpyHtoD(device, mirror, len) && !cuCtxSynchronize());
    assert(!cuLaunchHostFunc(held, hold, NULL));
}

void download(size_t len)
{
    assert(!sem_post(&release) && !cuMemcpyDtoH(mirror, device, len));
}
