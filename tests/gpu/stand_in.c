// A stand-in for CUDA's driver library, or with -DHIP for the HIP runtime. Its device memory is
// address space that cannot be touched, and only its copy functions reach the bytes behind it.
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>

enum { SUCCESS, INVALID_VALUE, DEVICE = 2, CONTEXT = 0x77, INVALID_CONTEXT = 201, FAILED = 719 };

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

static int is_device(const char *address) { return address >= device && address < device + size; }

static char *reachable(const char *address)
{
    return is_device(address) ? bytes + (address - device) : (char *) address;
}

static int copy(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t len, size_t rows)
{
    if (is_device(to) == is_device(from) || to_pitch < len || from_pitch < len)
        return INVALID_VALUE;
    for (size_t row = 0; row < rows; row++)
        memcpy(reachable(to) + row * to_pitch, reachable(from) + row * from_pitch, len);
    largest_copy = len * rows > largest_copy ? len * rows : largest_copy;
    copies++;
    return is_broken ? FAILED : SUCCESS;
}

#ifdef HIP

int hipPointerGetAttributes(int *type, const void *address)
{
    *type = is_device(address) ? DEVICE : 0;
    return SUCCESS;
}

int hipMemcpy(void *to, const void *from, size_t len, int kind) { return copy(to, len, from, len, len, 1); }

int hipMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t len, size_t rows,
                int kind)
{
    return copy(to, to_pitch, from, from_pitch, len, rows);
}

#else

// As in CUDA, a thread copies only while it has a context.
static _Thread_local size_t context;

int cuCtxGetCurrent(size_t *current) { return *current = context, SUCCESS; }

int cuCtxSetCurrent(size_t current) { return context = current, SUCCESS; }

int cuPointerGetAttribute(void *value, int attribute, const void *address)
{
    if (!is_device(address))
        return INVALID_VALUE;
    if (attribute == 1)
        *(size_t *) value = CONTEXT;
    else
        *(int *) value = DEVICE;
    return SUCCESS;
}

int cuMemcpy(void *to, const void *from, size_t len)
{
    return context == CONTEXT ? copy(to, len, from, len, len, 1) : INVALID_CONTEXT;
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

int cuMemcpy2DUnaligned_v2(const struct copy_2d *it)
{
    if (context != CONTEXT)
        return INVALID_CONTEXT;
    return copy(it->to.device, it->to.pitch, it->from.device, it->from.pitch, it->len, it->rows);
}

#endif
