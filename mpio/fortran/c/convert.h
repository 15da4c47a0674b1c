/* Turns Fortran's arguments into C's. Handles, statuses and logicals are alike in both. */
#include <mpi.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

/* A procedure is a private function with any number of public names. */
#define PROCEDURE static __attribute__((used))
#define NAME(target, name) __asm__(".globl " #name "\n.set " #name ", " #target);

/* What the C library has for this one. */

void *MPIO_Section_open(void **sections, void *base, long element_len, int rank, long axes[][2],
                        int is_written);
int MPIO_Section_attach(void **sections, MPI_Request request);
void MPIO_Section_close(void **sections), MPIO_Section_begin(void **sections, int file);
void MPIO_Section_end(int file);

#define ATTRIBUTE_CALLS(create, set, get)                                                          \
    int MPIO_##create(void *copy, void *delete, int *keyval, MPI_Aint state);                      \
    int MPIO_##set(int object, int keyval, MPI_Aint value);                                        \
    int MPIO_##get(int object, int keyval, MPI_Aint *value, int *flag);
ATTRIBUTE_CALLS(Comm_create_keyval, Comm_set_attr, Comm_get_attr)
ATTRIBUTE_CALLS(Type_create_keyval, Type_set_attr, Type_get_attr)
ATTRIBUTE_CALLS(Win_create_keyval, Win_set_attr, Win_get_attr)
ATTRIBUTE_CALLS(Keyval_create, Attr_put, Attr_get)

/* The variables that stand for MPI_BOTTOM and its like: first the common blocks of mpif.h and
 * `use mpi`, then those of mpi_f08. If the program defines one too, the loader takes that. */

#define COMMON __attribute__((aligned(64)))
#define LINKED(name) __mpi_f08_link_constants_MOD_mpi_##name

COMMON struct { int bottom, in_place; MPI_Status status; } mpipriv1_;
COMMON struct { MPI_Status statuses; int errcodes; } mpipriv2_;
COMMON char mpiprivc_[2];
COMMON int mpifcmb5_, mpifcmb9_, mpifcmba_;
COMMON int MPIR_F08_MPI_BOTTOM, MPIR_F08_MPI_IN_PLACE;
COMMON MPI_Status MPIR_F08_MPI_STATUS_IGNORE_OBJ, MPIR_F08_MPI_STATUSES_IGNORE_OBJ;
int LINKED(unweighted), LINKED(weights_empty), LINKED(buffer_automatic), LINKED(errcodes_ignore);
char LINKED(argv_null), LINKED(argvs_null);

__attribute__((constructor)) static void tell_c_the_addresses(void)
{
    MPI_F_STATUS_IGNORE = (MPI_Fint *) &mpipriv1_.status;
    MPI_F_STATUSES_IGNORE = (MPI_Fint *) &mpipriv2_.statuses;
    MPI_F08_STATUS_IGNORE = &MPIR_F08_MPI_STATUS_IGNORE_OBJ;
    MPI_F08_STATUSES_IGNORE = &MPIR_F08_MPI_STATUSES_IGNORE_OBJ;
}

static void *buffer_of(void *address)
{
    if (address == &mpipriv1_.in_place || address == &MPIR_F08_MPI_IN_PLACE)
        return MPI_IN_PLACE;
    if (address == &mpipriv1_.bottom || address == &MPIR_F08_MPI_BOTTOM)
        return MPI_BOTTOM;
    if (address == &mpifcmba_ || address == &LINKED(buffer_automatic))
        return MPI_BUFFER_AUTOMATIC;
    return address;
}

/* Programs mix up MPI_STATUS_IGNORE and MPI_STATUSES_IGNORE, which are the same in C. */
static MPI_Status *status_of(MPI_Status *status)
{
    int is_ignored = status == &mpipriv1_.status || status == &mpipriv2_.statuses ||
                     status == &MPIR_F08_MPI_STATUS_IGNORE_OBJ ||
                     status == &MPIR_F08_MPI_STATUSES_IGNORE_OBJ;
    return is_ignored ? MPI_STATUS_IGNORE : status;
}

static int *weights_of(int *weights)
{
    if (weights == &mpifcmb5_ || weights == &LINKED(unweighted))
        return MPI_UNWEIGHTED;
    return weights == &mpifcmb9_ || weights == &LINKED(weights_empty) ? MPI_WEIGHTS_EMPTY : weights;
}

/* Strings. Where there is no memory, these functions give NULL, and the C call fails. */

#define LONGEST_TEXT MPI_MAX_LIBRARY_VERSION_STRING

static char *text_from(const char *text, size_t len, int skips_indent)
{
    while (len > 0 && text[len - 1] == ' ')
        len--;
    while (skips_indent && len > 0 && *text == ' ')
        text++, len--;
    return strndup(text, len);
}

static void text_to(char *text, size_t len, const char *from)
{
    size_t used = strnlen(from, len);
    memcpy(text, from, used);
    memset(text + used, ' ', len - used);
}

static MPI_Aint *widened(const int *values, int count)
{
    MPI_Aint *wide = calloc(count > 0 ? count : 1, sizeof *wide);
    for (int i = 0; wide && i < count; i++)
        wide[i] = values[i];
    return wide;
}

/* The indices of requests, unless they are MPI_UNDEFINED. */
static void count_from_one(int *indices, int count)
{
    for (int i = 0; i < count; i++)
        indices[i] += indices[i] >= 0;
}

/* Array descriptors. Both kinds start with the address of the first element. */

#define MAX_RANK 15

/* The layout since gfortran 8. Strides count elements. */
struct gfortran_descriptor {
    void *base;
    size_t offset, element_len;
    int version;
    signed char rank, type;
    short attribute;
    long span;
    struct { long stride, lower, upper; } axes[];
};

/* CFI_cdesc_t as gfortran lays it out. Strides count bytes. */
struct standard_descriptor {
    void *base;
    size_t element_len;
    int version;
    signed char rank, attribute;
    short type;
    struct { long lower, extent, stride; } axes[];
};

/* The address to pass to C: the array's own if it is contiguous, or else that of a copy. Each axis
 * is an extent and a stride in bytes. */
static void *open_array(void **sections, void *base, long element_len, int rank, long axes[][2],
                        int is_written)
{
    long len = element_len;
    int is_contiguous = 1;
    for (int i = 0; i < rank; len *= axes[i++][0])
        is_contiguous &= axes[i][0] == 1 || axes[i][1] == len;
    /* An assumed-size array, which is contiguous, comes here with a last extent of 0. */
    if (is_contiguous || len == 0)
        return buffer_of(base);
    return MPIO_Section_open(sections, base, element_len, rank, axes, is_written);
}

static void *open_gfortran(void **sections, const struct gfortran_descriptor *array, int is_written)
{
    long axes[MAX_RANK][2];
    for (int i = 0; i < array->rank; i++) {
        long extent = array->axes[i].upper - array->axes[i].lower + 1;
        axes[i][0] = extent > 0 ? extent : 0;
        axes[i][1] = array->axes[i].stride * (long) array->element_len;
    }
    return open_array(sections, array->base, array->element_len, array->rank, axes, is_written);
}

static void *open_standard(void **sections, const struct standard_descriptor *array, int is_written)
{
    long axes[MAX_RANK][2];
    for (int i = 0; i < array->rank; i++) {
        axes[i][0] = array->axes[i].extent > 0 ? array->axes[i].extent : 0;
        axes[i][1] = array->axes[i].stride;
    }
    return open_array(sections, array->base, array->element_len, array->rank, axes, is_written);
}

/* Waits for the request of a call, unless the call has failed. */
static int completed(int code, MPI_Request *request)
{
    return code ? code : PMPI_Wait(request, MPI_STATUS_IGNORE);
}
