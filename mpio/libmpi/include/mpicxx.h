/* The C++ binding of MPI-2: all of MPI::File, and the classes that programs use around it.
 *
 * mpi.h includes this file unless MPICH_SKIP_MPICXX or OMPI_SKIP_MPICXX is defined. Each class
 * holds just its C handle and converts to and from it, so the two bindings mix freely and an
 * array of objects is an array of handles. There is nothing to link but the C library. */
#include "mpi.h"

#ifndef MPIO_MPICXX_H
#define MPIO_MPICXX_H

/* The warnings that a program asks for are about its own code. */
#pragma GCC system_header

/* MPI::SEEK_SET cannot be written while SEEK_SET is a number to the preprocessor. So the headers
 * that define these names come first, and the names become constants of the same values. */
#include <fcntl.h>
#include <stdio.h>

extern "C++" {

enum { MPIO_SEEK_SET = SEEK_SET, MPIO_SEEK_CUR = SEEK_CUR, MPIO_SEEK_END = SEEK_END };
#undef SEEK_SET
#undef SEEK_CUR
#undef SEEK_END
const int SEEK_SET = MPIO_SEEK_SET, SEEK_CUR = MPIO_SEEK_CUR, SEEK_END = MPIO_SEEK_END;
#define SEEK_SET SEEK_SET
#define SEEK_CUR SEEK_CUR
#define SEEK_END SEEK_END

/* A program and its shared libraries must see the same error handlers. */
#pragma GCC visibility push(default)
#include "mpicxx/base.h"
#include "mpicxx/errors.h"
#include "mpicxx/datatype.h"
#include "mpicxx/request.h"
#include "mpicxx/comm.h"
#include "mpicxx/file.h"
#include "mpicxx/constants.h"
#pragma GCC visibility pop

#undef MPIO_INVOKE
#undef MPIO_RETURN
}

#endif
