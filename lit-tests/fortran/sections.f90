! Copies between sections of one array read everything before they write. Short sections are windows.
! RUN: %fortran_output %s --enters=ghosts,slide,flatten,rotate,window,neighbours,largest -sluice-only=_QM
! RUN: %flang -fpass-plugin=%plugin -O2 -g -c %s -o %t.o -mllvm -sluice-only=ghosts -Rpass=sluice 2>&1 | FileCheck %s
module kernels
  implicit none
  integer, parameter :: side = 256
  real(8) :: halo(0:side + 1, 0:side + 1), field(side, side), change(side, side)
contains
  subroutine ghosts()
    ! CHECK: removed 'temporary
    halo(0, :) = halo(side, :)
    halo(:, side + 1) = halo(:, 1)
    change = field / 3 + halo(0:side - 1, 2:)
    ! The shift wraps around by a constant, in rows of a power of two.
    ! CHECK: fused the loop
    field = field + cshift(change, 1, 1) + cshift(change, 1, 2)
  end subroutine

  subroutine slide(a, b, k)
    real(8) :: a(:, :), b(:, :), t(size(b, 1), size(b, 2))
    integer :: k
    a(1 + k:, 2:) = a(:size(a, 1) - k, :size(a, 2) - 1)
    a(:size(a, 1) - 1, :) = a(2:, :)
    t = a * a
    b = b + t
  end subroutine

  subroutine flatten(a, b)
    real(8) :: a(:, :), b(:, :), t(size(b, 1), size(b, 2))
    a(:, 2) = a(2, 2)
    t = a * a
    b = b - t
  end subroutine

  subroutine rotate(z, flags)
    complex(8) :: z(:, :)
    logical :: flags(:, :)
    complex(8), allocatable :: old(:, :)
    logical, allocatable :: kept(:, :)
    old = z
    kept = flags
    z = merge(old + (1d0, 2d0), conjg(old), kept)
  end subroutine

  subroutine window(a, weights, b)
    real(8) :: a(:, :), weights(-1:1, -2:2), b(:, :)
    integer :: i, j
    do concurrent(j=3:size(a, 2) - 2, i=2:size(a, 1) - 1)
      b(i, j) = sum(a(i - 1:i + 1, j - 2:j + 2) * weights)
    end do
  end subroutine

  subroutine neighbours(alive, next)
    logical :: alive(:, :), next(:, :)
    integer :: i, j
    do j = 2, size(alive, 2) - 1
      do i = 2, size(alive, 1) - 1
        next(i, j) = count(alive(i - 1:i + 1, j - 1:j + 1)) == 3
      end do
    end do
  end subroutine

  subroutine largest(a, flags, result)
    real(8) :: a(:, :), result
    logical :: flags(:, :)
    result = maxval(abs(a), flags)
  end subroutine
end module

program main
  use kernels
  implicit none
  real(8), allocatable :: a(:, :), b(:, :)
  complex(8), allocatable :: z(:, :)
  logical, allocatable :: flags(:, :), next(:, :)
  real(8) :: top, none
  integer :: n, i
  halo = reshape([(mod(5 * i, 13) / 13d0, i = 1, size(halo))], shape(halo))
  field = 1 - halo(1:side, 1:side)
  call ghosts()
  print '(2z17)', sum(field * change), sum(halo(0, :) * halo(:, side + 1))
  do n = 3, 603, 300
    a = reshape([(mod(7 * i, 1009) / 1009d0, i = 1, n * (n + 1))], [n, n + 1])
    b = 1 - a
    z = cmplx(a, b, 8)
    flags = a > 0.6d0
    next = flags
    call slide(a, b, n / 300)
    call flatten(a, b)
    call rotate(z, flags)
    call window(b, field, a)
    call neighbours(flags, next)
    call largest(b, next, top)
    call largest(b, a > 9, none)
    print '(6z17,i9)', sum(a), sum(b), sum(z), top, none, count(next)
  end do
end program
