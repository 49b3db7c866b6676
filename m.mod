!mod$ v1 sum:0817301ded54958a
module m
contains
subroutine column(nl,t,tau,heat)
integer(4),intent(in)::nl
real(8),intent(in)::t(1_8:int(nl,kind=8))
real(8),intent(in)::tau(1_8:int(nl,kind=8))
real(8),intent(out)::heat(1_8:int(nl,kind=8))
end
subroutine drv(t,tau,heat)
real(8),intent(in)::t(:,:,:)
real(8),intent(in)::tau(:,:,:)
real(8),intent(out)::heat(:,:,:)
end
end
