// A stand-in for CUDA's driver library, or with -DHIP for the HIP runtime. Its device memory is
// address space that cannot be touched, and only its copy functions reach the bytes behind it.
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { SUCCESS, INVALID_VALUE, DEVICE = 2, NON_BLOCKING = 1, STREAM = 0x55, CONTEXT = 0x77, INVALID_CONTEXT = 201, FAILED = 719 };

static char *device, *bytes;
static size_t size;
size_t largest_copy, copies;
int is_broken;

// Gives the device address, and in `behind` the place where the test can see its bytes.
void *allocate(size_t len, void **behind)
{
    size = len;
    *behind = bytes = mmap(NULL, len, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return device = mmap(NULL, len, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

// The test sees the bytes themselves.
void upload(size_t len) {}
void download(size_t len) {}

static int is_device(const char *address) { return address >= device && address < device + size; }

static char *reachable(const char *address)
{
    return is_device(address) ? bytes + (address - device) : (char *) address;
}

static int new_stream(size_t *stream, unsigned flags) { return *stream = STREAM, flags != NON_BLOCKING; }

// The default stream is refused, since it would wait for the program's work.
static int copy(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t len, size_t rows,
                size_t stream)
{
    if (stream != STREAM || is_device(to) == is_device(from) || to_pitch < len || from_pitch < len)
        return INVALID_VALUE;
    for (size_t row = 0; row < rows; row++)
        memcpy(reachable(to) + row * to_pitch, reachable(from) + row * from_pitch, len);
    largest_copy = len * rows > largest_copy ? len * rows : largest_copy;
    copies++;
    return SUCCESS;
}

static int synchronize(size_t stream) { return is_broken || stream != STREAM ? FAILED : SUCCESS; }

#ifdef HIP

struct pointer_info {
    unsigned size;
    int type;
    void *agent_base, *host_base;
    size_t len;
    void *data;
    size_t owner;
};

int hsa_amd_pointer_info(const void *address, struct pointer_info *info, void *a, void *b, void *c)
{
    info->type = info->owner = is_device(address);
    return info->size < sizeof *info;
}

int hsa_agent_get_info(size_t agent, int attribute, int *kind) { return *kind = agent, attribute != 17; }

// Any call of HIP's starts its runtime, which a program with no memory on a GPU must be spared.
int hipGetDevice(int *current)
{
    if (device == NULL)
        abort();
    return *current = 0, SUCCESS;
}

int hipSetDevice(int current) { return current; }

int hipGetLastError(void) { return SUCCESS; }

int hipStreamCreateWithFlags(size_t *stream, unsigned flags) { return new_stream(stream, flags); }

int hipStreamSynchronize(size_t stream) { return synchronize(stream); }

int hipHostMalloc(void **memory, size_t len, unsigned flags) { return !(*memory = malloc(len)); }

int hipMemcpyAsync(void *to, const void *from, size_t len, int kind, size_t stream)
{
    return copy(to, len, from, len, len, 1, stream);
}

int hipMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t len, size_t rows,
                     int kind, size_t stream)
{
    return copy(to, to_pitch, from, from_pitch, len, rows, stream);
}

#else

// As in CUDA, a thread copies only while it has a context.
static _Thread_local size_t context;

int cuCtxGetCurrent(size_t *current) { return *current = context, SUCCESS; }

int cuCtxSetCurrent(size_t current) { return context = current, SUCCESS; }

int cuDevicePrimaryCtxRetain(size_t *primary, int ordinal) { return *primary = CONTEXT, ordinal; }

// The memory is a pool's, which has no context.
int cuPointerGetAttributes(unsigned count, const int *attributes, void **values, const void *address)
{
    for (unsigned i = 0; i < count; i++)
        if (attributes[i] == 2)
            *(int *) values[i] = is_device(address) ? DEVICE : 0;
    return SUCCESS;
}

int cuStreamCreate(size_t *stream, unsigned flags)
{
    return context == CONTEXT ? new_stream(stream, flags) : INVALID_CONTEXT;
}

int cuStreamSynchronize(size_t stream) { return synchronize(stream); }

int cuMemHostAlloc(void **memory, size_t len, unsigned flags) { return !(*memory = malloc(len)); }

int cuMemcpyAsync(void *to, const void *from, size_t len, size_t stream)
{
    return context == CONTEXT ? copy(to, len, from, len, len, 1, stream) : INVALID_CONTEXT;
}

struct copy_2d {
    struct {
        size_t x, y;
        int type;
        void *host, *device, *array;
        size_t pitch;
    } from, to;
    size_t len, rows;
};

int cuMemcpy2DAsync_v2(const struct copy_2d *it, size_t stream)
{
    if (context != CONTEXT)
        return INVALID_CONTEXT;
    return copy(it->to.device, it->to.pitch, it->from.device, it->from.pitch, it->len, it->rows, stream);
}

#endif
