! A failed allocation and a shape error end as they do without Sluice.
! RUN: mkdir -p %t.modules
! RUN: %flang -O2 -fpass-plugin=%plugin -mllvm -sluice-force -mllvm -sluice-verify -module-dir %t.modules %s -o %t
! RUN: not --crash %t 2>&1 | FileCheck %s --check-prefix=MEMORY
! RUN: not --crash %t shape 2>&1 | FileCheck %s --check-prefix=SHAPE
module kernels
  implicit none
contains
  subroutine with_status(n, a)
    integer(8), intent(in) :: n
    real(8), intent(inout) :: a(:)
    real(8), allocatable :: work(:)
    integer :: status
    allocate (work(n), stat=status)
    a = a + status
    if (status /= 0) return
    work(:size(a)) = a
    a = work(:size(a)) * 2
  end subroutine

  subroutine without(n, a)
    integer(8), intent(in) :: n
    real(8), intent(inout) :: a(:)
    real(8), allocatable :: work(:)
    ! MEMORY: failures.f90:[[@LINE+1]]): {{.*}}{{[Mm]}}emory allocation failed
    allocate (work(n), source=1d0)
    a = a + work(:size(a))
  end subroutine

  subroutine mismatched(n, a)
    integer(8), intent(in) :: n
    real(8), intent(inout) :: a(:)
    real(8), allocatable :: work(:)
    ! SHAPE: failures.f90:[[@LINE+1]]): ALLOCATE object has extent 99
    allocate (work(n), source=a(:))
    a = a + work
  end subroutine
end module

program main
  use kernels
  implicit none
  real(8) :: a(100) = 0
  !dir$ noinline
  call with_status(2_8**58, a)
  if (a(1) /= 19) stop 1
  if (command_argument_count() > 0) call mismatched(99_8, a)
  call without(2_8**58, a)
  print *, 'went on', a(1)
end program
