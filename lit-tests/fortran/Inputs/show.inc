! Included in a main program, after CONTAINS.
function ramp(n, m) result(values)
  integer, intent(in) :: n, m
  real(8) :: values(n, m)
  integer :: i
  values = reshape([(mod(37 * i, 101) / 101d0, i = 1, n * m)], [n, m])
end function

subroutine show(values)
  real(8), intent(in) :: values(:, :)
  integer(8) :: hash
  integer :: i, j
  hash = 1
  do j = 1, size(values, 2)
    do i = 1, size(values, 1)
      hash = ieor(ishftc(hash, 5), transfer(values(i, j), hash))
    end do
  end do
  print *, shape(values), hash
end subroutine
