  type, bind(C) :: MPI_@
    integer :: MPI_VAL
  end type
  interface operator(==)
    module procedure MPI_@_eq
  end interface
  interface operator(/=)
    module procedure MPI_@_neq
  end interface
  private :: MPI_@_eq, MPI_@_neq
