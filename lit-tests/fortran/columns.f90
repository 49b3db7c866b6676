! Calls on strided columns run in lanes, and statements over a few species become one loop over the cells.
! RUN: %fortran_output %s --enters=by_shape,by_copy,react -sluice-only=_QM --remarks=%t
! RUN: FileCheck %s < %t
module kernels
  implicit none
contains
  subroutine sweep(x)
    real(8), intent(inout) :: x(:)
    real(8) :: carried(0:size(x))
    integer :: k
    carried(0) = 0
    do k = 1, size(x)
      carried(k) = x(k) / (2 + carried(k - 1))
    end do
    x = carried(size(x):1:-1)
  end subroutine

  subroutine sweep_explicit(n, x)
    integer, intent(in) :: n
    real(8), intent(inout) :: x(n)
    integer :: k
    do k = 2, n
      x(k) = x(k) / (2 + x(k - 1))
    end do
  end subroutine

  ! CHECK: in the lanes of vectors
  ! CHECK: loops in 'by_shape': {{.*}} 0 opaque
  subroutine by_shape(a)
    real(8), intent(inout) :: a(:, :)
    integer :: i
    do i = 1, size(a, 1)
      call sweep(a(i, :))
    end do
  end subroutine

  ! CHECK: loops in 'by_copy': {{.*}} 0 opaque
  subroutine by_copy(n, m, a)
    integer, intent(in) :: n, m
    real(8), intent(inout) :: a(n, m)
    integer :: i
    do i = 1, n
      call sweep_explicit(m, a(i, :))
    end do
  end subroutine

  pure function rates(c) result(change)
    real(8), intent(in) :: c(:, :)
    real(8) :: change(size(c, 1), 2)
    change(:, 1) = c(:, 1) * c(:, 2)
    change(:, 2) = c(:, 2) - change(:, 1)
  end function

  ! CHECK: fused the loop
  ! CHECK: loops in 'react': {{.*}} 0 opaque
  subroutine react(c)
    real(8), intent(inout) :: c(:, :)
    real(8) :: first(size(c, 1), 2)
    first = rates(c)
    c = c + rates(c + first / 2)
  end subroutine
end module

program main
  use kernels
  implicit none
  real(8), allocatable :: a(:, :)
  integer :: trial, sizes(2, 5) = reshape([1900, 80, 0, 4, 3, 0, 1, 5, 7, 2], [2, 5])
  do trial = 1, 5
    a = ramp(sizes(1, trial), sizes(2, trial))
    call by_shape(a); call show(a)
    call by_copy(size(a, 1), size(a, 2), a); call show(a)
    a = ramp(9 * sizes(1, trial), 3)
    call react(a(:, :2)); call react(a(:, 3:2:-1)); call show(a)
  end do
contains
  include 'Inputs/show.inc'
end program
