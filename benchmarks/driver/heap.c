/* The linker's --wrap sends the kernels' allocations here. */
#include "heap.h"

#include <malloc.h>
#include <stdbool.h>

static bool watching;
static ptrdiff_t held, peak;

void heap_watch_start(void) {
  held = peak = 0;
  watching = true;
}

size_t heap_watch_stop(void) {
  watching = false;
  return (size_t)peak;
}

static ptrdiff_t watched_size(void *block) { return watching ? (ptrdiff_t)malloc_usable_size(block) : 0; }

static void *gained(void *block) {
  held += watched_size(block);
  if (held > peak) peak = held;
  return block;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names. */
void *__real_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t bytes);
void *__real_aligned_alloc(size_t alignment, size_t bytes);
void *__real_realloc(void *block, size_t bytes);
int __real_posix_memalign(void **block, size_t alignment, size_t bytes);
void __real_free(void *block);

void *__wrap_malloc(size_t bytes) { return gained(__real_malloc(bytes)); }
void *__wrap_calloc(size_t count, size_t bytes) { return gained(__real_calloc(count, bytes)); }
void *__wrap_aligned_alloc(size_t alignment, size_t bytes) { return gained(__real_aligned_alloc(alignment, bytes)); }

void *__wrap_realloc(void *block, size_t bytes) {
  ptrdiff_t before = watched_size(block);
  void *moved = __real_realloc(block, bytes);
  if (moved || !bytes) held -= before;
  return gained(moved);
}

int __wrap_posix_memalign(void **block, size_t alignment, size_t bytes) {
  int error = __real_posix_memalign(block, alignment, bytes);
  if (!error) gained(*block);
  return error;
}

void __wrap_free(void *block) {
  held -= watched_size(block);
  __real_free(block);
}
/* NOLINTEND(bugprone-reserved-identifier) */
