! A caller leaves a procedure alone that gains more by itself than it would inlined.
! RUN: %fortran_output %s %wide --enters=sweep --remarks=%t
! RUN: FileCheck %s < %t
! CHECK: at once, in the lanes of vectors
! CHECK: loops in 'sweep':
! CHECK-NOT: callees.f90:1{{[0-9]:.*}} removed
module kernels
  implicit none
contains
  subroutine sweep(t, depth, up, down)
    real(8), intent(in) :: t(:, :), depth(:, :)
    real(8), intent(out) :: up(:, :), down(:, :)
    real(8) :: through(size(t, 1))
    integer :: c, k, n
    n = size(t, 1)
    do concurrent (c = 1:size(t, 2)) local(through, k)
      through = 1 / (1 + depth(:, c)**2)
      down(1, c) = 0
      do k = 2, n
        down(k, c) = down(k - 1, c) * through(k) + t(k, c) * (1 - through(k))
      end do
      up(n, c) = t(n, c)
      do k = n - 1, 1, -1
        up(k, c) = up(k + 1, c) * through(k) + t(k, c) * (1 - through(k))
      end do
    end do
  end subroutine
end module

program main
  use kernels
  implicit none
  real(8), allocatable :: t(:, :), depth(:, :), up(:, :), down(:, :)
  integer :: step
  t = ramp(64, 500); depth = t / 3
  allocate (up, down, mold=t)
  do step = 1, 10 + command_argument_count()
    call sweep(t, depth, up, down)
  end do
  call show(up); call show(down)
contains
  include 'Inputs/show.inc'
end program
