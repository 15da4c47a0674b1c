// MPI_Register_datarep accepts MPI_CONVERSION_FN_NULL. A name registered twice
// raises MPI_ERR_DUP_DATAREP on the default file error handler, which returns.
// ranks: 1
#include "check.h"

static int file_extent(MPI_Datatype type, MPI_Aint *extent, void *state)
{
    MPI_Aint lower;
    return MPI_Type_get_extent(type, &lower, extent);
}

static int register_plain(const char *name)
{
    return MPI_Register_datarep(name, MPI_CONVERSION_FN_NULL, MPI_CONVERSION_FN_NULL, file_extent,
                                NULL);
}

int main(void)
{
    start(1);
    CHECK_OK(register_plain("first"));
    CHECK_OK(register_plain("second"));
    CHECK_CLASS(register_plain("first"), MPI_ERR_DUP_DATAREP);
    return finish();
}
