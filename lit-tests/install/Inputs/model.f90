module stepping
  use scaling
  implicit none
contains
  subroutine step(a)
    real(8), intent(inout) :: a(:, :)
    a = a + doubled(doubled(a))
  end subroutine
end module

program model
  use stepping
  implicit none
  real(8), allocatable :: a(:, :)
  allocate (a(300 + command_argument_count(), 300), source=1d0)
  !dir$ noinline
  call step(a)
  print *, nint(sum(a))
end program
