// The C program, with a use of the C++ binding.
#include "hello.c"

bool is_running() { return MPI::Is_initialized(); }
