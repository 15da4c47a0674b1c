/* The procedures that no C prototype describes. build/library.rs names most of them. */
#include <stdio.h>

#include "convert.h"

static void finish(int *ierror, int code)
{
    if (ierror)
        *ierror = code;
}

/* The length leaves out the terminator, and a length of 0 only asks for the length. */
PROCEDURE void info_get_string(MPI_Info *info, char *key, int *buflen, char *value, int *flag,
                               int *ierror, size_t key_len, size_t value_len)
{
    char *key_c = text_from(key, key_len, 1), value_c[LONGEST_TEXT];
    int room = *buflen < LONGEST_TEXT ? *buflen + (*buflen > 0) : LONGEST_TEXT, needed = room;
    int code = MPI_Info_get_string(*info, key_c, &needed, value_c, flag);
    if (!code && *flag) {
        *buflen = needed - 1;
        if (room > 0)
            text_to(value, value_len, value_c);
    }
    free(key_c);
    finish(ierror, code);
}

/* The predefined callbacks. */

PROCEDURE void copy_attribute(int *object, int *keyval, MPI_Aint *state, MPI_Aint *old,
                              MPI_Aint *new, int *flag, int *ierror)
{
    *new = *old, *flag = 1, *ierror = MPI_SUCCESS;
}

PROCEDURE void copy_integer_attribute(int *comm, int *keyval, int *state, int *old, int *new,
                                      int *flag, int *ierror)
{
    *new = *old, *flag = 1, *ierror = MPI_SUCCESS;
}

PROCEDURE void drop_attribute(int *object, int *keyval, void *state, void *old, void *new,
                              int *flag, int *ierror)
{
    *flag = 0, *ierror = MPI_SUCCESS;
}

PROCEDURE void forget_attribute(int *object, int *keyval, void *value, void *state, int *ierror)
{
    *ierror = MPI_SUCCESS;
}

/* Only its address is used. */
PROCEDURE void no_conversion(void *user, int *datatype, void *count, void *file, void *position,
                             void *state, int *ierror)
{
    *ierror = MPI_ERR_CONVERSION;
}

/* Callbacks that C calls in another way than Fortran. C's extra state holds Fortran's. */

struct callbacks {
    void *first, *second, *third;
    MPI_Aint state;
};

#define CALL_BACK(callbacks, which, parameters, ...)                                               \
    int code = MPI_SUCCESS;                                                                        \
    ((void(*) parameters)(callbacks)->which)(__VA_ARGS__, &code)

static struct callbacks *keep(void *first, void *second, void *third, MPI_Aint state)
{
    struct callbacks *kept = malloc(sizeof *kept);
    if (kept)
        *kept = (struct callbacks) {first, second, third, state};
    return kept;
}

static int query_request(void *state, MPI_Status *status)
{
    struct callbacks *kept = state;
    CALL_BACK(kept, first, (MPI_Aint *, MPI_Status *, int *), &kept->state, status);
    return code;
}

static int free_request(void *state)
{
    struct callbacks *kept = state;
    CALL_BACK(kept, second, (MPI_Aint *, int *), &kept->state);
    free(kept);
    return code;
}

static int cancel_request(void *state, int is_complete)
{
    struct callbacks *kept = state;
    CALL_BACK(kept, third, (MPI_Aint *, int *, int *), &kept->state, &is_complete);
    return code;
}

PROCEDURE void grequest_start(void *query, void *release, void *cancel, MPI_Aint *state,
                              MPI_Request *request, int *ierror)
{
    struct callbacks *kept = keep(query, release, cancel, *state);
    int code = kept ? MPI_Grequest_start(query_request, free_request, cancel_request, kept, request)
                    : MPI_ERR_NO_MEM;
    if (code)
        free(kept);
    finish(ierror, code);
}

static int file_extent(MPI_Datatype datatype, MPI_Aint *extent, void *state)
{
    struct callbacks *kept = state;
    CALL_BACK(kept, third, (int *, MPI_Aint *, MPI_Aint *, int *), &datatype, extent, &kept->state);
    return code;
}

#define CONVERSION(name, which, Count)                                                             \
    static int name(void *user, int datatype, Count count, void *file, MPI_Offset at, void *state) \
    {                                                                                              \
        struct callbacks *kept = state;                                                            \
        CALL_BACK(kept, which, (void *, int *, Count *, void *, MPI_Offset *, MPI_Aint *, int *),  \
                  user, &datatype, &count, file, &at, &kept->state);                               \
        return code;                                                                               \
    }

/* A program may know a library's function by the address of its own jump table's entry. The loader
 * gives that address for an exported name, but not for a private one. */
extern void mpi_conversion_fn_null_(void), mpi_conversion_fn_null_c_(void),
    __mpi_f08_callbacks_MOD_mpi_conversion_fn_null(void),
    __mpi_f08_callbacks_MOD_mpi_conversion_fn_null_c(void);

static int converts(void *function)
{
    return function != no_conversion && function != mpi_conversion_fn_null_ &&
           function != mpi_conversion_fn_null_c_ &&
           function != __mpi_f08_callbacks_MOD_mpi_conversion_fn_null &&
           function != __mpi_f08_callbacks_MOD_mpi_conversion_fn_null_c;
}

#define REGISTER_DATAREP(suffix, Count)                                                            \
    CONVERSION(read##suffix##_items, first, Count)                                                 \
    CONVERSION(write##suffix##_items, second, Count)                                               \
    PROCEDURE void register_datarep##suffix(char *name, void *reader, void *writer, void *extent,  \
                                            MPI_Aint *state, int *ierror, size_t name_len)         \
    {                                                                                              \
        char *name_c = text_from(name, name_len, 1);                                               \
        struct callbacks *kept = keep(reader, writer, extent, *state);                             \
        int code = !kept ? MPI_ERR_NO_MEM : MPI_Register_datarep##suffix(name_c,                   \
            converts(reader) ? read##suffix##_items : NULL,                                        \
            converts(writer) ? write##suffix##_items : NULL, file_extent, kept);                   \
        if (code)                                                                                  \
            free(kept);                                                                            \
        free(name_c);                                                                              \
        finish(ierror, code);                                                                      \
    }
REGISTER_DATAREP(, int)
REGISTER_DATAREP(_c, MPI_Count)

/* What the modules declare beside MPI's functions. */

PROCEDURE void nothing(void) {}
PROCEDURE int are_equal(int *a, int *b) { return *a == *b; }
PROCEDURE int differ(int *a, int *b) { return *a != *b; }

PROCEDURE void element_size(struct gfortran_descriptor *x, int *size, int *ierror)
{
    *size = (int) x->element_len;
    finish(ierror, MPI_SUCCESS);
}
NAME(element_size, mpi_sizeof_f08ts_)

#define SIZE(n) \
    PROCEDURE void size_##n(void *x, int *size, int *ierror) { *size = n, *ierror = MPI_SUCCESS; }
SIZE(1) SIZE(2) SIZE(4) SIZE(8) SIZE(16)

/* gfortran's record of a derived type, which a class(*) variable of that type points to. */
struct type_record {
    int hash;
    size_t size;
    void *extends, *initial, *copy, *final, *deallocate;
};

#define DERIVED_TYPE(module, type, integers)                                                       \
    const int __##module##_MOD___def_init_##type[integers];                                        \
    void __##module##_MOD___copy_##type(void *from, void *to)                                      \
    {                                                                                              \
        memcpy(to, from, sizeof(int[integers]));                                                   \
    }                                                                                              \
    struct type_record __##module##_MOD___vtab_##type = {                                          \
        .size = sizeof(int[integers]),                                                             \
        .initial = (void *) __##module##_MOD___def_init_##type,                                    \
        .copy = __##module##_MOD___copy_##type,                                                    \
    };
DERIVED_TYPE(mpi_constants, mpi_constants_Mpi_status, 5)
DERIVED_TYPE(mpi_f08_types, mpi_f08_types_Mpi_status, 5)

/* The rest only has to resolve. Fortran gives no way to find the ierror of an unknown signature,
 * so such a call ends the job. */

static void unavailable(const char *name)
{
    fprintf(stderr, "mpio: %s: mpio's own MPI does not support this call in Fortran; start the "
                    "program with your MPI's mpiexec and `mpio over`\n", name);
    PMPI_Abort(MPI_COMM_WORLD, 1);
}

PROCEDURE void internal(void) { unavailable("a private procedure of MPICH's mpi_f08"); }

DERIVED_TYPE(mpi_c_interface_types, mpi_c_interface_types_C_status, 5)
DERIVED_TYPE(mpi_c_interface_types, __iso_c_binding_C_ptr, 2)
DERIVED_TYPE(mpi_c_interface_types, __iso_c_binding_C_funptr, 2)
NAME(internal, __mpi_c_interface_glue_MOD_mpir_fortran_string_c2f)
NAME(internal, __mpi_c_interface_glue_MOD_mpir_fortran_string_f2c)
NAME(internal, __mpi_f08_types_MOD_mpi_status_c2f08)
NAME(internal, __mpi_f08_types_MOD_pmpi_status_c2f08)
NAME(internal, __mpi_f08_types_MOD_mpi_status_f082c)
NAME(internal, __mpi_f08_types_MOD_pmpi_status_f082c)
NAME(internal, __mpi_f08_types_MOD_mpi_status_c_assign_f08)
NAME(internal, __mpi_f08_types_MOD_mpi_status_f08_assign_c)
NAME(nothing, mpirinitc_)
NAME(nothing, mpirinitf_)

/* The variables in which MPICH's C code finds Fortran's. */
void *MPIR_F_MPI_BOTTOM = &mpipriv1_.bottom, *MPIR_F_MPI_IN_PLACE = &mpipriv1_.in_place;
void *MPIR_F_MPI_UNWEIGHTED = &mpifcmb5_, *MPIR_F_MPI_WEIGHTS_EMPTY = &mpifcmb9_;
void *MPIR_F_MPI_BUFFER_AUTOMATIC = &mpifcmba_, *MPI_F_ERRCODES_IGNORE = &mpipriv2_.errcodes;
void *MPI_F_ARGVS_NULL = &mpiprivc_[0], *MPI_F_ARGV_NULL = &mpiprivc_[1];
void *MPIR_C_MPI_UNWEIGHTED, *MPIR_C_MPI_WEIGHTS_EMPTY;
int MPIR_F_NeedInit, MPIR_fortran_false, MPIR_fortran_true = 1;
