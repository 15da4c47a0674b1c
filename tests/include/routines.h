// Every routine that reads or writes a file, behind one signature. Included
// before check.h, it makes a failed check name the routine.
#ifndef ROUTINES_H
#define ROUTINES_H

#include <mpi.h>
#include <stdio.h>

enum direction { READS, WRITES };
enum positioning { EXPLICIT, INDIVIDUAL, SHARED };
enum coordination { ALONE, TOGETHER };
enum timing { BLOCKING, NONBLOCKING, SPLIT };

struct call {
    MPI_File fh;
    MPI_Offset offset;
    void *buffer;
    MPI_Count count;
    MPI_Datatype type;
    MPI_Request request;
    MPI_Status status;
};

// A call is complete, with its status set, after both begin and end.
struct routine {
    const char *name;
    enum direction direction;
    enum positioning positioning;
    enum coordination coordination;
    enum timing timing;
    int (*begin)(struct call *), (*end)(struct call *);
};

#define ROUTINES_OF(X, verb, direction, c)                                  \
    X(verb##_at, c, direction, EXPLICIT, ALONE, BLOCKING)                   \
    X(verb##_at_all, c, direction, EXPLICIT, TOGETHER, BLOCKING)            \
    X(i##verb##_at, c, direction, EXPLICIT, ALONE, NONBLOCKING)             \
    X(i##verb##_at_all, c, direction, EXPLICIT, TOGETHER, NONBLOCKING)      \
    X(verb##_at_all, _begin##c, direction, EXPLICIT, TOGETHER, SPLIT)       \
    X(verb, c, direction, INDIVIDUAL, ALONE, BLOCKING)                      \
    X(verb##_all, c, direction, INDIVIDUAL, TOGETHER, BLOCKING)             \
    X(i##verb, c, direction, INDIVIDUAL, ALONE, NONBLOCKING)                \
    X(i##verb##_all, c, direction, INDIVIDUAL, TOGETHER, NONBLOCKING)       \
    X(verb##_all, _begin##c, direction, INDIVIDUAL, TOGETHER, SPLIT)        \
    X(verb##_shared, c, direction, SHARED, ALONE, BLOCKING)                 \
    X(verb##_ordered, c, direction, SHARED, TOGETHER, BLOCKING)             \
    X(i##verb##_shared, c, direction, SHARED, ALONE, NONBLOCKING)           \
    X(verb##_ordered, _begin##c, direction, SHARED, TOGETHER, SPLIT)

#define ROUTINES_WITH(X, c) ROUTINES_OF(X, read, READS, c) ROUTINES_OF(X, write, WRITES, c)
#if MPI_VERSION >= 4
#define ROUTINES(X) ROUTINES_WITH(X, ) ROUTINES_WITH(X, _c)
#else
#define ROUTINES(X) ROUTINES_WITH(X, )
#endif

#define WHERE_EXPLICIT call->fh, call->offset
#define WHERE_INDIVIDUAL call->fh
#define WHERE_SHARED call->fh
#define RESULT_BLOCKING , &call->status
#define RESULT_NONBLOCKING , &call->request
#define RESULT_SPLIT
#define END_BLOCKING(stem) MPI_SUCCESS
#define END_NONBLOCKING(stem) MPI_Wait(&call->request, &call->status)
#define END_SPLIT(stem) MPI_File_##stem##_end(call->fh, call->buffer, &call->status)

#define DEFINE_ROUTINE(stem, suffix, direction, positioning, coordination, timing)     \
    static inline int begin_##stem##suffix(struct call *call)                          \
    {                                                                                  \
        return MPI_File_##stem##suffix(WHERE_##positioning, call->buffer, call->count, \
                                       call->type RESULT_##timing);                    \
    }                                                                                  \
    static inline int end_##stem##suffix(struct call *call)                            \
    {                                                                                  \
        return END_##timing(stem);                                                     \
    }
ROUTINES(DEFINE_ROUTINE)

#define LIST_ROUTINE(stem, suffix, ...) \
    {#stem #suffix, __VA_ARGS__, begin_##stem##suffix, end_##stem##suffix},
static const struct routine routines[] = {ROUTINES(LIST_ROUTINE)};

enum { ROUTINE_COUNT = sizeof routines / sizeof *routines };

// The routine that a loop has reached, for the message of a failed check.
static const struct routine *current_routine;

#define EACH_ROUTINE(r) \
    for (const struct routine *r = routines; (current_routine = r) < routines + ROUTINE_COUNT; r++)

static inline void name_routine(void)
{
    if (current_routine && current_routine < routines + ROUTINE_COUNT)
        fprintf(stderr, "in MPI_File_%s\n", current_routine->name);
}

#ifndef CHECK_H
#define ON_FAILURE name_routine
#endif

// Makes the whole call. An error may come from either half.
static inline int perform(const struct routine *routine, struct call *call)
{
    int code = routine->begin(call);
    return code == MPI_SUCCESS ? routine->end(call) : code;
}

#endif
