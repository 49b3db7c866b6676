# It names its compiler by a path, has a flag that clang lacks, and links through a response file.
solver: main.o kernels.o
	echo $^ > objects.rsp
	/usr/bin/cc -s @objects.rsp -o $@

%.o: %.c
	/usr/bin/cc -O2 -fipa-pta -c $<
