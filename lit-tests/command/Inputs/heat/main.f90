program heat
  use fields
  implicit none
  integer, parameter :: n = 400
  real(8), allocatable :: source(:, :), field(:, :)
  integer :: step
  allocate(source(n, n), field(n, n))
  source = 2
  field = 1
  do step = 1, 200
    call sweep(n, source, field)
  end do
  print *, 'total', sum(field)
end program
