! Arrays that assignment and ALLOCATE make can vanish. A change of shape, SAVE and EQUIVALENCE keep their meaning.
! RUN: %fortran_output %s --enters=advance,with_status,to_module -sluice-only=_QM --remarks=%t
! RUN: FileCheck %s --implicit-check-not="removed 'kept'" < %t
module kernels
  implicit none
  type gas
    real(8), allocatable :: mass(:, :), push(:, :)
  end type
  real(8), allocatable :: total(:, :)
  real(8) :: overlay
  integer :: words(2)
  equivalence (overlay, words)
contains
  ! CHECK: removed 'speed'
  ! CHECK: loops in 'advance': {{.*}} 0 opaque
  subroutine advance(g)
    type(gas), intent(inout) :: g
    real(8), allocatable :: speed(:, :)
    speed = g%push / (g%mass + 1)
    g%mass = g%mass + speed
  end subroutine

  ! CHECK: loops in 'with_status': {{.*}} 0 opaque
  subroutine with_status(a)
    real(8), intent(inout) :: a(:, :)
    real(8), allocatable :: old(:, :), twice(:, :)
    integer :: status
    allocate (old(size(a, 1), size(a, 2)), stat=status)
    if (status /= 0) stop 1
    old = a + 1
    allocate (twice, source=old)
    a = twice * old
    deallocate (old, stat=status)
  end subroutine

  ! CHECK: loops in 'to_module': {{.*}} 0 opaque
  subroutine to_module(a)
    real(8), intent(in) :: a(:, :)
    total = a * 3
  end subroutine

  subroutine remembers(a)
    real(8), intent(inout) :: a(:, :)
    real(8), allocatable, save :: kept(:, :)
    if (allocated(kept)) a = a + sum(kept)
    kept = a / 9999
    kept = kept(2:, :)
  end subroutine

  ! The library gives 'part' new storage, which the next trip has to use.
  subroutine shrinks(a)
    real(8), intent(inout) :: a(:, :)
    real(8), allocatable :: part(:, :), rest(:, :)
    integer :: step
    part = a * 2
    do step = 1, 3
      rest = part(2:, :) + 1
      a = a + size(part, 1)
      part = rest
    end do
    a(:size(part, 1), :) = part
  end subroutine

  ! The bound is not what it was as the subroutine began.
  subroutine punned(a)
    real(8), intent(inout) :: a(:, :)
    real(8) :: work(size(a, 1), size(a, 2))
    overlay = transfer([size(a, 1) / 2, size(a, 1) / 2], overlay)
    work = a * 2
    a(:words(1), :) = work(:words(1), :)
  end subroutine
end module

program main
  use kernels
  implicit none
  type(gas) :: g
  integer :: trial, sizes(2, 5) = reshape([190, 180, 190, 180, 0, 4, 3, 0, 5, 6], [2, 5])
  do trial = 1, 5
    g%mass = ramp(sizes(1, trial), sizes(2, trial)); g%push = g%mass
    call advance(g); call with_status(g%mass); call to_module(g%mass); call show(total)
    words = 1
    call remembers(g%push); call shrinks(g%push); call punned(g%push); call show(g%push)
  end do
contains
  include 'Inputs/show.inc'
end program
