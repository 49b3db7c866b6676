! A derived type, assumed shapes and indices from 1. The loop prints, and changes a value midway.
! REQUIRES: flang
! RUN: %fortran_output %s --enters=solve -sluice-only=_QM --remarks=%t
! RUN: FileCheck %s < %t
module solver
  implicit none
  type matrix
    integer :: rows
    integer, allocatable :: start(:), column(:)
    real(8), allocatable :: value(:)
  end type
contains
  subroutine multiply(a, x, y)
    type(matrix), intent(in) :: a
    real(8), intent(in) :: x(:)
    real(8), intent(out) :: y(:)
    integer :: i, k
    ! CHECK: fortran.f90:[[@LINE+1]]:{{.*}} run side by side from a copy
    do i = 1, a%rows
      y(i) = 0
      do k = a%start(i), a%start(i + 1) - 1
        y(i) = y(i) + a%value(k) * x(a%column(k))
      end do
    end do
  end subroutine

  subroutine solve(a, x, y, steps)
    type(matrix), intent(inout) :: a
    real(8), intent(inout) :: x(:), y(:)
    integer, intent(in) :: steps
    integer :: s
    do s = 1, steps
      call multiply(a, x, y)
      x = 0.99d0 * x + 0.01d0 * y
      if (s == 100) a%value(7) = 3
      if (mod(s, 50) == 0) print *, s, x(1)
    end do
  end subroutine
end module

program main
  use solver
  implicit none
  integer, parameter :: n = 3000
  type(matrix) :: a
  real(8) :: x(n), y(n)
  integer :: i, k
  a%rows = n
  allocate (a%start(n + 1), a%column(9 * n), a%value(9 * n))
  a%start = [(9 * i + 1, i=0, n)]
  a%column = [((mod(i + 37 * k, n) + 1, k=1, 9), i=1, n)]
  a%value = [(mod(i, 23) / 100d0, i=1, 9 * n)]
  x = [(mod(i, 7), i=1, n)]
  call solve(a, x, y, 200)
  print *, sum(x), sum(y)
end program
