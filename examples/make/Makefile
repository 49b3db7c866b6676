CC = clang-22
CFLAGS += -O3 $(shell pkg-config --cflags sluice)

sharpen: ../sharpen.c
	$(CC) $(CFLAGS) $< -o $@
