  elemental logical function MPI_@_eq(a, b)
    type(MPI_@), intent(in) :: a, b
    MPI_@_eq = a%MPI_VAL == b%MPI_VAL
  end function
  elemental logical function MPI_@_neq(a, b)
    type(MPI_@), intent(in) :: a, b
    MPI_@_neq = a%MPI_VAL /= b%MPI_VAL
  end function
