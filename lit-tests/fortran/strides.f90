! Assumed shapes lift like C arrays. Other strides, overlaps and empty arrays get the same results.
! RUN: %fortran_output %s --enters=smooth,relax,ranged,aimed -sluice-only=_QM --remarks=%t
! RUN: FileCheck %s < %t
module kernels
  implicit none
  real(8), allocatable :: field(:, :), next(:, :)
contains
  ! CHECK: {{removed 'flux'|'flux' .* became}}
  ! CHECK-SAME: size(b,1)
  ! CHECK: loops in 'smooth': 4 exact, 0 approximated, 0 opaque
  subroutine smooth(a, b)
    real(8), intent(in) :: a(0:, -1:)
    real(8), intent(out) :: b(:, :)
    real(8), allocatable :: flux(:, :)
    integer :: i, j
    allocate (flux(0:size(b, 1), size(b, 2)))
    do concurrent (j = 1:size(b, 2), i = 0:size(b, 1))
      flux(i, j) = a(i + 1, j) - a(i, j - 2)
    end do
    b = flux(1:, :) - flux(:size(b, 1) - 1, :)
  end subroutine

  ! CHECK: loops in 'relax': {{.*}} 0 approximated, 0 opaque
  subroutine relax(n, m)
    integer, intent(in) :: n, m
    real(8) :: work(n, m)
    integer :: i, j
    forall (i = 1:n, j = 1:m) work(i, j) = field(i + 1, j) + field(i - 1, j)
    do j = 1, m
      do i = 1, n
        next(i, j) = work(i, j) / 2
      end do
    end do
  end subroutine

  ! CHECK: loops in 'ranged': 4 exact, 0 approximated, 0 opaque
  subroutine ranged(first, last, m, a)
    integer, intent(in) :: first, last, m
    real(8), intent(inout) :: a(first - 1:last + 1, m)
    real(8) :: work(first:last, m)
    work = a(first - 1:last - 1, :) + a(first + 1:last + 1, :)
    a(first:last, :) = work / 2
  end subroutine

  ! CHECK: loops in 'aimed': {{.*}} 0 approximated, 0 opaque
  subroutine aimed(p, q)
    real(8), pointer :: p(:, :), q(:, :)
    p = q * 2 + 1
  end subroutine
end module

program main
  use kernels
  implicit none
  real(8), target :: x(400, 400), y(400, 400)
  real(8), pointer :: p(:, :), q(:, :)
  integer :: trial, n, m, sizes(2, 4) = reshape([190, 180, 0, 4, 3, 0, 1, 1], [2, 4])
  do trial = 1, 4
    n = sizes(1, trial); m = sizes(2, trial)
    x = ramp(400, 400); y = 0
    call smooth(x(:n + 2, :m + 2), y(2:n + 1, :m)); call show(y)
    call smooth(x(:2 * n + 4:2, :m + 2), y(:n, :m)); call show(y)
    call smooth(x(:n + 2, m + 2:1:-1), y(n:1:-1, :m)); call show(y)
    call smooth(transpose(x), y(:n, :2 * m:2)); call show(y)
    allocate (field(0:n + 1, m), next(n, 0:m))
    field = x(:n + 2, :m); next = 0
    call relax(n, m); call show(next)
    call ranged(-4, n - 5, m, field); call show(field)
    deallocate (field, next)
    p => y(:n, :m); q => x(:n, :m); call aimed(p, q); call show(y)
    p => x(2:n + 1, :m); call aimed(p, q); call show(x)
    p => x(n:1:-1, :m); call aimed(p, q); call show(x)
  end do
contains
  include 'Inputs/show.inc'
end program
