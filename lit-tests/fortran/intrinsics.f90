! Array intrinsics, masks and elemental functions lift in the order of operations that flang gives them.
! RUN: %fortran_output %s --enters=shifts,periodic,spreads,masked -sluice-only=_QM --remarks=%t
! RUN: FileCheck %s < %t
module kernels
  implicit none
contains
  elemental real(8) function squashed(x)
    real(8), intent(in) :: x
    squashed = x / (1 + abs(x))
  end function

  ! CHECK: loops in 'shifts': {{.*}} 0 opaque
  subroutine shifts(a, b, by)
    real(8), intent(in) :: a(:, :)
    real(8), intent(out) :: b(:, :)
    integer, intent(in) :: by
    b = cshift(a, by, 1) - cshift(a, 1, 2) + eoshift(a, -1, 2d0, 1)
  end subroutine

  ! CHECK: loops in 'periodic': {{.*}} 0 approximated, 0 opaque
  subroutine periodic(a, b)
    real(8), intent(in) :: a(:, :)
    real(8), intent(out) :: b(:, :)
    integer :: i, j, n, m
    n = size(a, 1); m = size(a, 2)
    do j = 1, m
      do i = 1, n
        b(i, j) = a(modulo(i - 2, n) + 1, j) - a(i, modulo(j, m) + 1)
      end do
    end do
  end subroutine

  ! The remainder has the sign of the divisor.
  subroutine periodic_twin(a, b)
    real(8), intent(in) :: a(:, :)
    real(8), intent(out) :: b(:, :)
    integer :: i, n
    n = size(a, 1)
    do i = 1, n
      b(i, :) = a(modulo(i, -n) + n, :)
    end do
  end subroutine

  ! CHECK: loops in 'spreads': {{.*}} 0 opaque
  subroutine spreads(a)
    real(8), intent(inout) :: a(:, :)
    a = squashed(a * spread(maxval(a, 1), 1, size(a, 1)))
  end subroutine

  ! CHECK: loops in 'masked': {{.*}} 0 opaque
  subroutine masked(a, b)
    real(8), intent(inout) :: a(:, :), b(:, :)
    real(8) :: half(size(a, 1), size(a, 2))
    half = a / 2
    where (half > 0.1d0)
      b = half
    elsewhere
      b = -half
    end where
  end subroutine

  ! CHECK: loops in 'products': {{.*}} 0 opaque
  subroutine products(a, b, c)
    real(8), intent(in) :: a(:, :), b(:, :)
    real(8), intent(out) :: c(:, :)
    c = matmul(transpose(a), b) + sum(a) + dot_product(sum(a, 2), sum(b, 2))
  end subroutine
end module

program main
  use kernels
  implicit none
  real(8), allocatable :: a(:, :), b(:, :), c(:, :)
  integer :: trial, sizes(2, 5) = reshape([190, 180, 0, 4, 3, 0, 1, 1, 2, 6], [2, 5])
  do trial = 1, 5
    a = ramp(sizes(1, trial), sizes(2, trial)); b = a; c = ramp(sizes(2, trial), sizes(2, trial))
    call shifts(a, b, 3); call show(b)
    call periodic(a, b); call show(b)
    call periodic_twin(a, b); call show(b)
    call spreads(b); call show(b)
    call masked(a, b); call show(b)
    call products(a, b, c); call show(c)
  end do
contains
  include 'Inputs/show.inc'
end program
