! An extent that is known to equal a default integer may still give the length of the rows.
! RUN: %fortran_output %s -sluice-only=_QM
module kernels
  implicit none
  type field_set
    real(8), allocatable :: a(:, :), b(:, :), c(:, :)
  end type
contains
  subroutine moved(f, n, m)
    type(field_set) :: f
    integer, intent(in) :: n, m
    real(8) :: t(size(f%a, 1), size(f%a, 2))
    integer :: step
    t = f%b + spread(maxval(f%b, 1), 1, n) - f%a
    f%c(1:n, :m - 1) = f%c(:, 2:m)
    do step = 1, m
      f%b = t - doubled(f%c) + doubled(f%b)
    end do
  end subroutine

  pure function doubled(x) result(y)
    real(8), intent(in) :: x(:, :)
    real(8), allocatable :: y(:, :)
    y = 2 * x
  end function
end module

program main
  use kernels
  implicit none
  type(field_set) :: f
  integer :: i
  f%a = reshape([(mod(7 * i, 11) / 11d0, i = 1, 90 * 20)], [90, 20])
  f%b = 1 - f%a
  f%c = f%a * f%a
  call moved(f, 90, 20)
  print '(2z17)', sum(f%b), sum(f%c)
end program
