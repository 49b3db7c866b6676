/* Reads the files that a user names. */
#include "sluice/support.h"

#include <errno.h>
#include <stdio.h>

const char *read_whole_file(Arena *arena, const char *path, size_t *length) {
  enum { FIRST_BYTES = 1 << 14, MAX_BYTES = 1 << 24 };
  FILE *file = fopen(path, "rb");
  if (!file) return NULL;
  char *data = NULL;
  size_t capacity = 0;
  for (*length = 0; *length == capacity && capacity < MAX_BYTES && !feof(file) && !ferror(file);) {
    capacity = MAX(4 * capacity, FIRST_BYTES);
    char *larger = arena_alloc(arena, capacity + 1);
    if (data) memcpy(larger, data, *length);
    data = larger;
    *length += fread(data + *length, 1, capacity - *length, file);
  }
  int error = ferror(file) ? errno : *length == capacity ? EFBIG : 0;
  fclose(file);
  errno = error;
  return error ? NULL : data;
}
