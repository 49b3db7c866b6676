! The branch that reallocates a saved array is cold until a later loop is rewritten. Its loops must still be left alone.
! RUN: %fortran_output %s -march=native
module kernels
  implicit none
contains
  subroutine smooth(n, m, a, b, c)
    integer, intent(in) :: n, m
    real(8) :: a(:, :), b(:, :), c(:, :)
    real(8), allocatable, save :: t(:, :)
    real(8), allocatable :: u(:, :)
    integer :: i, j
    t = max(b, 0.25d0 * (a - c))
    allocate(u(n, m))
    u = 0.5d0 * (t + t) + transpose(transpose(t) * 0.5d0)
    do j = 2, m
      do i = n - 1, 2, -1
        c(i, j) = 0.5d0 * (c(i - 1, j) + u(i - 1, j - 1)) + max(u(i, j), c(i - 1, j))
      end do
    end do
    where (t > 0.3d0) a = max(c, u)
    t = transpose(transpose(t) * 0.5d0)
  end subroutine
end module

program main
  use kernels
  implicit none
  real(8), allocatable :: a(:, :), b(:, :), c(:, :)
  integer :: n, i
  do n = 3, 123, 60
    a = reshape([(mod(7 * i, 11) / 11d0, i = 1, n * (n + 1))], [n, n + 1])
    b = 1 - a
    c = a * a
    call smooth(n, n + 1, a, b, c)
    call smooth(n, n + 1, b, a, c)
    print '(3z17)', sum(a), sum(b), sum(c)
  end do
end program
