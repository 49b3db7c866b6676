FFLAGS = -O2 -Wall -std=f2008 -ffree-line-length-none

heat: fields.o main.o
	$(FC) $^ -o $@

main.o: fields.o

%.o: %.f90
	$(FC) $(FFLAGS) -c $<
