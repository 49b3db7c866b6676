! WHERE needs none of its temporaries. A caller that allocates does not cost its callee the strides of its arrays.
! RUN: %fortran_output %s --enters=condense,solve_all --remarks=%t
! RUN: FileCheck %s < %t
module kernels
  implicit none
contains
  ! CHECK: 'temporary{{.*}}became a scalar
  ! CHECK: loops in 'condense': {{.*}} 0 opaque
  subroutine condense(vapour, cloud)
    real(8), intent(inout) :: vapour(:, :), cloud(:, :)
    real(8) :: excess(size(cloud, 1), size(cloud, 2))
    excess = vapour - 0.4d0 / (1 + cloud)
    where (excess > 0)
      cloud = cloud + excess
      vapour = vapour - excess
    elsewhere
      cloud = cloud * 0.9d0
    end where
    where (cloud > 0.5d0) cloud = cloud - 0.3d0
  end subroutine

  ! The right side is read before any of it is written.
  subroutine shifted(a)
    real(8), intent(inout) :: a(:, :)
    where (a(2:, :) > 0.3d0) a(2:, :) = a(:size(a, 1) - 1, :) + 1
    where (a > 0.5d0)
      a = a / 2
    elsewhere (a > 0.2d0)
      a = a + 1
    end where
  end subroutine

  elemental real(8) function root(x)
    real(8), intent(in) :: x
    integer :: k
    root = x + 1
    do k = 1, 40
      root = (root + x / root) / 2
      if (abs(root * root - x) < 1d-9) exit
    end do
  end function

  subroutine solve_all(a, b)
    real(8), intent(in) :: a(:)
    real(8), intent(out) :: b(:)
    b = root(a)
  end subroutine
end module

program main
  use kernels
  implicit none
  real(8), allocatable :: a(:, :), b(:, :), x(:), y(:)
  integer :: trial, sizes(2, 4) = reshape([190, 180, 0, 4, 3, 0, 5, 6], [2, 4])
  integer, volatile :: n
  do trial = 1, 4
    a = ramp(sizes(1, trial), sizes(2, trial)); b = 1 - a
    !dir$ noinline
    call condense(a, b)
    call shifted(a); call show(a); call show(b)
  end do
  n = 5000
  allocate (x(n), y(n))
  call random_init(.true., .true.); call random_number(x)
  do trial = 1, 3
    call solve_all(x, y)
    x(trial) = y(1)
  end do
  print *, sum(y)
contains
  include 'Inputs/show.inc'
end program
