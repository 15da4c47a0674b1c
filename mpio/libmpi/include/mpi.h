/* MPI as mpio provides it, with the binary interface of MPICH. */
#ifndef MPI_INCLUDED
#define MPI_INCLUDED

#include <stdint.h>

#define MPI_VERSION 4
#define MPI_SUBVERSION 1

#ifdef __cplusplus
extern "C" {
#endif

typedef int MPI_Comm;
typedef int MPI_Datatype;
typedef int MPI_Errhandler;
typedef int MPI_Group;
typedef int MPI_Info;
typedef int MPI_Message;
typedef int MPI_Op;
typedef int MPI_Request;
typedef int MPI_Session;
typedef int MPI_Win;
/* The tag is part of the names of C++ functions that take a file. */
typedef struct ADIOI_FileD *MPI_File;

typedef int MPI_Fint;
typedef long MPI_Aint;
typedef long long MPI_Count;
typedef long long MPI_Offset;

typedef struct MPI_Status {
    int mpio_count[2];
    int MPI_SOURCE;
    int MPI_TAG;
    int MPI_ERROR;
} MPI_Status;

typedef MPI_Status MPI_F08_status;

/* Functions that a program supplies */

typedef void MPI_Comm_errhandler_function(MPI_Comm *comm, int *code, ...);
typedef void MPI_File_errhandler_function(MPI_File *fh, int *code, ...);
typedef void MPI_Session_errhandler_function(MPI_Session *session, int *code, ...);
typedef void MPI_Win_errhandler_function(MPI_Win *win, int *code, ...);

typedef int MPI_Comm_copy_attr_function(MPI_Comm comm, int keyval, void *state, void *value,
                                        void *copy, int *keep);
typedef int MPI_Type_copy_attr_function(MPI_Datatype datatype, int keyval, void *state, void *value,
                                        void *copy, int *keep);
typedef int MPI_Win_copy_attr_function(MPI_Win win, int keyval, void *state, void *value,
                                       void *copy, int *keep);
typedef int MPI_Comm_delete_attr_function(MPI_Comm comm, int keyval, void *value, void *state);
typedef int MPI_Type_delete_attr_function(MPI_Datatype type, int keyval, void *value, void *state);
typedef int MPI_Win_delete_attr_function(MPI_Win win, int keyval, void *value, void *state);

typedef void MPI_User_function(void *in, void *inout, int *len, MPI_Datatype *datatype);
typedef void MPI_User_function_c(void *in, void *inout, MPI_Count *len, MPI_Datatype *datatype);

typedef int MPI_Grequest_query_function(void *state, MPI_Status *status);
typedef int MPI_Grequest_free_function(void *state);
typedef int MPI_Grequest_cancel_function(void *state, int complete);

typedef int MPI_Datarep_extent_function(MPI_Datatype datatype, MPI_Aint *extent, void *state);
typedef int MPI_Datarep_conversion_function(void *userbuf, MPI_Datatype datatype, int count,
                                            void *filebuf, MPI_Offset position, void *state);
typedef int MPI_Datarep_conversion_function_c(void *userbuf, MPI_Datatype datatype, MPI_Count count,
                                              void *filebuf, MPI_Offset position, void *state);

/* Their names in earlier versions of MPI */

typedef MPI_Comm_errhandler_function MPI_Handler_function, MPI_Comm_errhandler_fn;
typedef MPI_File_errhandler_function MPI_File_errhandler_fn;
typedef MPI_Win_errhandler_function MPI_Win_errhandler_fn;
typedef MPI_Comm_copy_attr_function MPI_Copy_function;
typedef MPI_Comm_delete_attr_function MPI_Delete_function;

/* Constants that the library holds */

extern MPI_Comm_copy_attr_function MPIR_Dup_fn;
extern MPI_Fint *MPI_F_STATUS_IGNORE, *MPI_F_STATUSES_IGNORE;
extern MPI_F08_status *MPI_F08_STATUS_IGNORE, *MPI_F08_STATUSES_IGNORE;
extern int *const MPI_UNWEIGHTED, *const MPI_WEIGHTS_EMPTY;

/* Each function is declared twice: as MPI_x, and as PMPI_x for profilers. */
#define MPIO_FUNCTION(result, name, parameters) result name parameters, P##name parameters
#define MPIO_CALL(name, parameters) int name parameters, P##name parameters

#include "mpio_collectives.h"
#include "mpio_constants.h"
#include "mpio_files.h"
#include "mpio_messages.h"
#include "mpio_objects.h"
#include "mpio_tool.h"
#include "mpio_topologies.h"
#include "mpio_unsupported.h"

#ifdef __cplusplus
}
#endif

#include "mpio.h"

#if defined(__cpp_exceptions) && !defined(MPICH_SKIP_MPICXX) && !defined(OMPI_SKIP_MPICXX)
#include "mpicxx.h"
#endif

#endif
