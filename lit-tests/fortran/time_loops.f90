! The steps of a time loop are specialized by themselves, so a main program gains although it prints and allocates.
! RUN: %fortran_output %s --enters=_QQmain,accumulate --remarks=%t
! RUN: FileCheck %s < %t
module state
  implicit none
  real(8), allocatable :: total(:, :), list(:)
contains
  ! No iteration changes the shape, since the first does not.
  subroutine accumulate(planes)
    real(8), intent(in) :: planes(:, :, :)
    integer :: k
    do k = 1, size(planes, 3)
      ! CHECK-DAG: time_loops.f90:[[#@LINE+1]]:{{.*}} removed 'temporary
      total = total + k * planes(:, :, k)
    end do
  end subroutine
  ! CHECK-DAG: loops in 'accumulate': {{.*}} 0 opaque

  ! Here each iteration does, and the next must see that.
  subroutine shrink(steps)
    integer, intent(in) :: steps
    integer :: k
    do k = 1, steps
      list = list(k:) * 0.5d0 + size(list)
    end do
  end subroutine
end module

program main
  use state
  implicit none
  real(8), allocatable :: u(:, :), next(:, :), flux(:, :), planes(:, :, :)
  real(8) :: change, history(3)
  integer :: n, step, i
  n = 300 + command_argument_count()
  allocate(u(0:n + 1, 0:n + 1), next(0:n + 1, 0:n + 1))
  u = reshape([(mod(7 * i, 11) / 11d0, i = 1, size(u))], shape(u))
  next = u
  step = 0
  change = 1
  do while (change > 1d-9 .and. step < 12)
    if (mod(step, 5) == 0) print '(i3, z17)', step, change
    next(1:n, 1:n) = 0.25d0 * (u(0:n - 1, 1:n) + u(2:n + 1, 1:n) + u(1:n, 0:n - 1) + u(1:n, 2:n + 1))
    ! Their lower bounds are known from the ALLOCATE.
    ! CHECK-DAG: time_loops.f90:[[#@LINE+2]]:{{.*}} fused the loop
    ! CHECK-DAG: time_loops.f90:[[#@LINE+1]]:{{.*}} tests whole strips
    change = maxval(abs(next - u))
    ! The first step allocates this one.
    flux = next * u
    u = next
    ! Only the loop uses this array, but its values pass from step to step.
    history(mod(step, 3) + 1) = change
    step = step + 1
    if (step > 3 .and. mod(step, 4) == 0) print '(z17)', sum(history)
  end do
  print '(2z17)', sum(u), sum(flux)

  planes = reshape([(mod(5 * i, 13) / 13d0, i = 1, 5 * n * n)], [n, n, 5])
  do i = 0, 1
    total = planes(1 + i:, :, 1)
    call accumulate(planes(1 + i:, :, :))
    list = total(:, 1)
    call shrink(4 + i)
    print '(2z17, i5)', sum(total), sum(list), size(list)
  end do
end program
