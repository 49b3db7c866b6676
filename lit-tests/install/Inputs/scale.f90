module scaling
  implicit none
contains
  function doubled(x) result(y)
    real(8), intent(in) :: x(:, :)
    real(8) :: y(size(x, 1), size(x, 2))
    y = 2 * x
  end function
end module
