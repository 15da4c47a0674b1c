// Shorthands for tests of files.
#ifndef FILES_H
#define FILES_H

#include "check.h"

#define COUNT_OF(array) ((int) (sizeof(array) / sizeof *(array)))
#define CHECK_FAILS(call) CHECK((call) != MPI_SUCCESS)
#define CHECK_SAYS(code, text) check_says(__LINE__, (code), (text))
#define CHECK_HINT(fh, key, want) check_text(__LINE__, hint_of((fh), (key)), (want))
#define CHECK_TEXT(got, want) check_text(__LINE__, (got), (want))

static inline int world_size(void)
{
    int ranks;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    return ranks;
}

// Whether the MPI beneath is mpio's own.
static inline int is_on_core(void)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(version, &length);
    return strncmp(version, "mpio", 4) == 0;
}

// Initializes MPI for any number of ranks, and returns the caller's rank. Errors return, also
// those of requests, which some MPIs raise on a communicator.
static inline int start_any(void)
{
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

// An info object from "key=value key=value".
static inline MPI_Info info_of(const char *hints)
{
    MPI_Info info;
    CHECK_OK(MPI_Info_create(&info));
    char key[64], value[256];
    for (int used; sscanf(hints, " %63[^=]=%255s%n", key, value, &used) == 2; hints += used)
        CHECK_OK(MPI_Info_set(info, key, value));
    return info;
}

static inline int try_open(MPI_Comm comm, const char *name, int amode, const char *hints,
                           MPI_File *fh)
{
    MPI_Info info = info_of(hints);
    int code = MPI_File_open(comm, name, amode, info, fh);
    MPI_Info_free(&info);
    return code;
}

static inline MPI_File open_file(const char *name, int amode, const char *hints)
{
    MPI_File fh;
    CHECK_OK(try_open(MPI_COMM_WORLD, name, amode, hints, &fh));
    return fh;
}

// A view of `length` ints in every `stride`, from the int `first` on.
static inline int try_strided_view(MPI_File fh, MPI_Offset first, int length, int stride)
{
    MPI_Datatype block, filetype;
    CHECK_OK(MPI_Type_contiguous(length, MPI_INT, &block));
    CHECK_OK(MPI_Type_create_resized(block, 0, stride * sizeof(int), &filetype));
    CHECK_OK(MPI_Type_commit(&filetype));
    int code = MPI_File_set_view(fh, first * sizeof(int), MPI_INT, filetype, "native", MPI_INFO_NULL);
    CHECK_OK(MPI_Type_free(&block));
    CHECK_OK(MPI_Type_free(&filetype));
    return code;
}

static inline void strided_view(MPI_File fh, MPI_Offset first, int length, int stride)
{
    CHECK_OK(try_strided_view(fh, first, length, stride));
}

// A view of bytes in a data representation.
static inline void byte_view(MPI_File fh, const char *datarep)
{
    CHECK_OK(MPI_File_set_view(fh, 0, MPI_BYTE, MPI_BYTE, datarep, MPI_INFO_NULL));
}

static inline MPI_Offset offset_from(int (*get)(MPI_File, MPI_Offset *), MPI_File fh)
{
    MPI_Offset offset = -1;
    CHECK_OK(get(fh, &offset));
    return offset;
}

#define SIZE_OF(fh) offset_from(MPI_File_get_size, fh)
#define POSITION_OF(fh) offset_from(MPI_File_get_position, fh)
#define SHARED_POSITION_OF(fh) offset_from(MPI_File_get_position_shared, fh)

// Collective. Makes every rank's writes visible to all, as the standard prescribes.
static inline void settle(MPI_File fh)
{
    CHECK_OK(MPI_File_sync(fh));
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK_OK(MPI_File_sync(fh));
}

// Collective. Checks that a closed file holds the ints 0 to n - 1 and no more.
static inline void check_counting_file(const char *name, int n)
{
    int *file = (int *) calloc(n + 1, sizeof(int));
    CHECK_EQ(load_file(name, file, n * sizeof(int)), n * sizeof(int));
    for (int i = 0; i < n; i++)
        CHECK_EQ(file[i], i);
    free(file);
}

// The value is good until the next call. It is empty if the hint is not reported.
static inline const char *hint_of(MPI_File fh, const char *key)
{
    static char value[256];
    int found;
    MPI_Info info;
    CHECK_OK(MPI_File_get_info(fh, &info));
    CHECK_OK(MPI_Info_get(info, key, sizeof value - 1, value, &found));
    CHECK_OK(MPI_Info_free(&info));
    return found ? value : "";
}

static inline void check_text(int line, const char *got, const char *want)
{
    if (strcmp(got, want) != 0)
        fprintf(stderr, "got \"%s\", want \"%s\"\n", got, want);
    check_eq(line, "the text is right", strcmp(got, want) == 0, 1);
}

static inline void check_says(int line, int code, const char *part)
{
    char text[MPI_MAX_ERROR_STRING];
    int length;
    MPI_Error_string(code, text, &length);
    if (strcasestr(text, part) == NULL)
        check_text(line, text, part);
}

// Collective. The class of an error code, which must be the same on all ranks.
static inline int common_class(int code)
{
    int mine, first;
    MPI_Error_class(code, &mine);
    first = mine;
    MPI_Bcast(&first, 1, MPI_INT, 0, MPI_COMM_WORLD);
    CHECK_CLASS(code, first);
    return mine;
}

#endif
