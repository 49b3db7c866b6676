/* Arenas, and the vectors and text that live in them. */
#include "sluice/support.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>

enum { CHUNK_BYTES = 1 << 16 };

typedef struct Chunk {
  struct Chunk *next;
  size_t used, size;
  max_align_t data[];
} Chunk;

typedef struct Owned {
  struct Owned *next;
  void *object;
  void (*release)(void *);
} Owned;

struct Arena {
  Chunk *chunks;
  Owned *owned;
};

/* The host compiler cannot go on without memory either. */
static void *zeroed(size_t bytes) {
  void *memory = calloc(1, bytes);
  if (!memory) abort();
  return memory;
}

Arena *arena_create(void) { return zeroed(sizeof(Arena)); }

void arena_destroy(Arena *arena) {
  for (Owned *owned = arena->owned; owned; owned = owned->next) owned->release(owned->object);
  while (arena->chunks) {
    Chunk *next = arena->chunks->next;
    free(arena->chunks);
    arena->chunks = next;
  }
  free(arena);
}

void *arena_alloc(Arena *arena, size_t bytes) {
  bytes = (bytes + alignof(max_align_t) - 1) / alignof(max_align_t) * alignof(max_align_t);
  Chunk *chunk = arena->chunks;
  if (!chunk || chunk->size - chunk->used < bytes) {
    size_t size = MAX(bytes, (size_t)CHUNK_BYTES);
    chunk = zeroed(sizeof(Chunk) + size);
    chunk->size = size;
    chunk->next = arena->chunks;
    arena->chunks = chunk;
  }
  void *memory = (char *)chunk->data + chunk->used;
  chunk->used += bytes;
  return memory;
}

void *arena_copy(Arena *arena, const void *data, size_t bytes) {
  void *copy = arena_alloc(arena, bytes);
  return bytes ? memcpy(copy, data, bytes) : copy;
}

void *arena_own(Arena *arena, void *object, void (*release)(void *)) {
  if (!object) return NULL;
  Owned *owned = NEW(arena, Owned);
  *owned = (Owned){arena->owned, object, release};
  arena->owned = owned;
  return object;
}

const char *arena_vformat(Arena *arena, const char *format, va_list arguments) {
  va_list again;
  va_copy(again, arguments);
  size_t bytes = (size_t)vsnprintf(NULL, 0, format, again) + 1;
  va_end(again);
  char *string = arena_alloc(arena, bytes);
  (void)vsnprintf(string, bytes, format, arguments);
  return string;
}

const char *arena_format(Arena *arena, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *string = arena_vformat(arena, format, arguments);
  va_end(arguments);
  return string;
}

void *vec_grow(Arena *arena, const void *items, int count, int *capacity, size_t item_bytes) {
  if (count < *capacity) return (void *)items;
  *capacity = MAX(4, 2 * count);
  void *larger = arena_alloc(arena, (size_t)*capacity * item_bytes);
  return count ? memcpy(larger, items, (size_t)count * item_bytes) : larger;
}

void text_add(Text *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *piece = arena_vformat(text->arena, format, arguments);
  va_end(arguments);
  size_t length = strlen(piece);
  if (text->length + length >= text->capacity) {
    text->capacity = 2 * (text->length + length + 1);
    char *larger = arena_alloc(text->arena, text->capacity);
    text->data = text->length ? memcpy(larger, text->data, text->length) : larger;
  }
  memcpy(text->data + text->length, piece, length + 1);
  text->length += length;
}

const char *text_string(const Text *text) { return text->data ? text->data : ""; }
