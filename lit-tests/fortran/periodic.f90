! MODULO wraps a subscript around, if its period is positive.
! RUN: %fortran_output %s %wide --enters=stream -sluice-only=_QM --remarks=%t
! RUN: FileCheck %s < %t
module kernels
  implicit none
  integer :: period
contains
  ! CHECK: into its borders and its interior
  subroutine stream(n, m, a, b)
    integer, intent(in) :: n, m
    real(8), intent(in) :: a(n, m)
    real(8), intent(out) :: b(n, m)
    integer :: i, j
    do j = 1, m
      do i = 1, n
        b(i, j) = a(modulo(i - 2, n) + 1, j) - a(modulo(i, n) + 1, j)
      end do
    end do
  end subroutine

  subroutine any_period(n, m, a, b)
    integer, intent(in) :: n, m
    real(8), intent(in) :: a(-400:400, m)
    real(8), intent(inout) :: b(n, m)
    integer :: i, j
    do j = 1, m
      do i = 1, n
        b(i, j) = a(modulo(i - 2, period) + 1, j) - a(modulo(i, period) + 1, j)
      end do
    end do
  end subroutine

  ! The rows are sections with gaps.
  subroutine swap_rows(n, a)
    integer, intent(in) :: n
    real(8), intent(inout) :: a(:, :)
    real(8) :: row(size(a, 2))
    integer :: i
    do i = 2, n
      row = a(i, :)
      a(i, :) = a(i - 1, :) * 2
      a(i - 1, :) = row
    end do
  end subroutine
end module

program main
  use kernels
  implicit none
  real(8) :: x(801, 200), y(400, 200)
  integer :: trial, periods(5) = [400, 399, 7, 1, -400]
  x = ramp(801, 200)
  do trial = 1, 5
    y = 0; period = periods(trial)
    call any_period(400, 200, x, y); call show(y)
    call stream(periods(trial), 200, x, y); call show(y)
  end do
  call swap_rows(100, x); call show(x)
  call swap_rows(50, x(::3, 200:1:-2)); call show(x)
contains
  include 'Inputs/show.inc'
end program
