! The whole operands of a statement are taken to have equal extents, so its loops have one range.
! RUN: %fortran_output %s --enters=columns,fields -sluice-only=_QM
! RUN: %flang -fpass-plugin=%plugin -O2 -g -c %s -o %t.o -mllvm -sluice-only='columns|fields' -mllvm -sluice-print-after=fuse 2>&1 \
! RUN:   | FileCheck %s
module kernels
  implicit none
  type column_set
    real(8), pointer :: t(:, :), q(:, :)
  end type
  type field_set
    integer :: steps
    real(8), allocatable :: a(:, :), b(:, :), c(:, :)
  end type
contains
  ! CHECK-LABEL: sdfg columns after fuse
  ! CHECK-NOT: max(
  subroutine columns(s)
    type(column_set) :: s
    real(8) :: excess(size(s%t, 1))
    integer :: i
    do i = 1, size(s%t, 2)
      excess = s%q(:, i) / (2 + s%t(:, i))
      s%q(:, i) = s%q(:, i) - excess
      s%t(:, i) = s%t(:, i) + excess
    end do
  end subroutine

  ! CHECK-LABEL: sdfg fields after fuse
  ! CHECK-NOT: where
  subroutine fields(f)
    type(field_set) :: f
    f%a(:, :) = f%a + f%c
    f%b(:, :) = f%b * f%a
    f%c(:, :) = f%c - f%b
  end subroutine

  ! A section is no whole operand.
  subroutine part(f)
    type(field_set) :: f
    f%a(:, :) = f%a + f%c(1:size(f%a, 1), 1:size(f%a, 2))
    f%c(:, :) = 2 * f%c
  end subroutine
end module

program main
  use kernels
  implicit none
  type(column_set) :: s
  type(field_set) :: f
  integer :: n, i
  do n = 3, 603, 300
    f%a = reshape([(mod(7 * i, 11) / 11d0, i = 1, n * (n + 1))], [n, n + 1])
    f%b = 1 - f%a
    f%c = f%a * f%a
    allocate(s%t, source=f%a)
    allocate(s%q, source=f%b)
    call columns(s)
    call fields(f)
    print '(3z17)', sum(s%t), sum(s%q), sum(f%c)
    f%a = f%b(2:, 3:)
    call part(f)
    print '(2z17)', sum(f%a), sum(f%c)
  end do
end program
