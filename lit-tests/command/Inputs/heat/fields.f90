module fields
  implicit none
contains
  subroutine sweep(n, source, field)
    integer, intent(in) :: n
    real(8), intent(in) :: source(n, n)
    real(8), intent(inout) :: field(n, n)
    integer :: i, j
    do i = 1, n
      do j = 2, n
        field(i, j) = sqrt(field(i, j - 1) + source(i, j)) / 3
      end do
    end do
  end subroutine
end module
