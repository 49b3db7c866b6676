#include "runtime.h"

#include <stddef.h>
#include <sys/mman.h>
#include <unistd.h>

/* Under AddressSanitizer, arrays have their exact size, so that it sees a program that leaves one. */
#if __has_feature(address_sanitizer)
enum { MARGIN = 0 };
#else
enum { MARGIN = 16 };
#endif

enum { MAX_BLOCKS = 1024 };

typedef struct {
  char *data;
  size_t count;
  Element element;
  int owned, hashed;
  /* Where the first array lies in a block that later ones may share; `length` is 0 in any other block. */
  size_t start, length;
} Block;

static const size_t element_bytes[] = {[F32] = 4, [F64] = 8, [U8] = 1, [U16] = 2, [U32] = 4, [U64] = 8};
static Block blocks[MAX_BLOCKS];
static size_t block_count;
static unsigned trial_seed;
static int trial_overlaps, short_rows;

static uint32_t draw(uint64_t *state) {
  *state = *state * 6364136223846793005u + 1442695040888963407u;
  return (uint32_t)(*state >> 33);
}

static uint64_t stream_of(unsigned id) { return (((uint64_t)trial_seed << 32) + id + 1) * 0x9e3779b97f4a7c15u; }

/* Reals lie between -1 and 1, and are inexact, so that the order of a sum shows. One value in 16 is zero. */
static void fill(unsigned id, Element element, size_t count, void *data) {
  uint64_t state = stream_of(id);
  for (size_t i = 0; i < count; i++) {
    uint32_t bits = draw(&state) % 16 ? draw(&state) : 0;
    double real = bits ? bits / 1073741827.0 - 1 : 0;
    switch (element) {
    case F32: ((float *)data)[i] = (float)real; break;
    case F64: ((double *)data)[i] = real; break;
    case U8: ((uint8_t *)data)[i] = (uint8_t)bits; break;
    case U16: ((uint16_t *)data)[i] = (uint16_t)bits; break;
    case U32: ((uint32_t *)data)[i] = bits; break;
    case U64: ((uint64_t *)data)[i] = bits; break;
    }
  }
}

static Block *add_block(Block block) {
  if (block_count == MAX_BLOCKS || !block.data) abort();
  blocks[block_count] = block;
  return &blocks[block_count++];
}

static Block *allocate_block(Element element, size_t count) {
  char *data = malloc(count ? count * element_bytes[element] : 1);
  return add_block((Block){.data = data, .count = count, .element = element, .owned = 1, .hashed = 1});
}

/* A place that overlaps an earlier array: equal to it, a little aside, or sharing one element at either end. */
static void *shared_place(unsigned id, Element element, size_t count) {
  uint64_t state = ~stream_of(id);
  for (size_t b = 0; b < block_count; b++) {
    const Block *block = &blocks[b];
    if (!block->length || block->element != element || draw(&state) % 2) continue;
    long length = (long)block->length, anywhere = (long)draw(&state) % length;
    long shifts[] = {0, 0, 0, 1, -1, 2, -3, anywhere, -anywhere, length - 1, 1 - (long)count};
    long start = (long)block->start + shifts[draw(&state) % (sizeof shifts / sizeof *shifts)];
    if (start >= 0 && start + count <= block->count) return block->data + start * element_bytes[element];
  }
  return NULL;
}

void *new_array(unsigned id, Element element, size_t count, int may_overlap) {
  int shared = may_overlap && trial_overlaps;
  void *place = shared ? shared_place(id, element, count) : NULL;
  if (place) return place;
  size_t margin = MARGIN + (shared ? count : 0);
  Block *block = allocate_block(element, count + 2 * margin);
  block->start = margin;
  block->length = shared ? count : 0;
  fill(id, element, block->count, block->data);
  return block->data + margin * element_bytes[element];
}

/* Rows are contiguous, or separate; where the trial overlaps, some are the same row. */
void *new_rows(unsigned id, Element element, size_t rows, size_t columns) {
  Block *table = allocate_block(U8, rows * sizeof(void *));
  table->hashed = 0;
  void **row = (void **)table->data;
  uint64_t state = ~stream_of(id);
  size_t pitch = columns + (draw(&state) % 2 ? 0 : 3);
  int backwards = draw(&state) % 4 == 0;
  char *data = new_array(id, element, rows * pitch, 1);
  for (size_t r = 0; r < rows; r++) {
    size_t place = trial_overlaps && draw(&state) % 8 == 0 ? draw(&state) % rows : r;
    row[r] = data + (backwards ? rows - 1 - place : place) * pitch * element_bytes[element];
  }
  return row;
}

void adopt_array(unsigned id, Element element, size_t count, void *data) {
  fill(id, element, count, data);
  add_block((Block){.data = data, .count = count, .element = element, .hashed = 1});
}

static int compare_ints(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

int *new_indices(unsigned id, size_t count, size_t limit, int sorted) {
  int *indices = (int *)allocate_block(U32, count)->data;
  uint64_t state = stream_of(id);
  /* A quarter count down, and so have no duplicates when the limit allows. */
  int counts_down = draw(&state) % 4 == 0;
  for (size_t i = 0; i < count; i++) indices[i] = (int)((counts_down ? count - 1 - i : draw(&state)) % limit);
  if (sorted) qsort(indices, count, sizeof *indices, compare_ints);
  return indices;
}

void *scratch_block(size_t bytes) {
  Block *block = allocate_block(U8, bytes);
  block->hashed = 0;
  return block->data;
}

void overwrite(void *data, size_t bytes) { memset(data, 0, bytes); }

/* Each run of rows has one length. Its rows repeat the columns of the first, shift them by one each, or do neither. */
struct pattern new_pattern(size_t rows) {
  enum { LONGEST = 40, BAND = 0, BLOCK = 1, MIXED = 3 };
  int n = (int)rows, *start = scratch_block((rows * (2 * LONGEST + 1) + 1) * sizeof(int));
  struct pattern a = {n, start, start + rows + 1, start + rows + 1 + rows * LONGEST};
  uint64_t state = stream_of(0);
  unsigned style = draw(&state) % (MIXED + 1), longest = draw(&state) % 4 ? 7 : LONGEST;
  start[0] = 0;
  for (int i = 0, left = 0, kind = 0, length = 0, side = 1; i < n; i++, left--) {
    int is_first = !left;
    if (is_first) {
      kind = (int)(style == MIXED ? draw(&state) % MIXED : style);
      left = 1 + (int)(draw(&state) % (kind == BAND ? 30 : kind == BLOCK ? 9 : 1));
      length = draw(&state) % 50 ? (int)(draw(&state) % longest) : LONGEST;
      side = kind == BLOCK && draw(&state) % 2 ? left : 1;
      if (side > 1) length = length < side ? side : length / side * side;
    }
    start[i + 1] = start[i] + length;
    for (int k = start[i]; k < start[i + 1]; k++) {
      int is_fresh = is_first || draw(&state) % 300 == 0;
      int fresh = kind == BLOCK && (k - start[i]) % side ? a.column[k - 1] + 1 : i + (int)(draw(&state) % 24);
      a.column[k] = (is_fresh ? fresh : a.column[k - length] + (kind == BAND)) % n;
      a.weight[k] = (int)(draw(&state) % 16) - (int)(style % 2 * 5);
    }
  }
  return a;
}

int *new_neighbours(unsigned id, size_t count, int offset) {
  int *table = (int *)allocate_block(U32, count)->data, n = (int)count;
  uint64_t state = stream_of(id);
  int wraps = draw(&state) % 2;
  for (int i = 0; i < n; i++) {
    int to = i + offset;
    table[i] = wraps ? (to % n + n) % n : to < 0 ? 0 : to < n ? to : n - 1;
  }
  for (int faults = draw(&state) % 3; n && faults; faults--) {
    int places[] = {n / 2, (n - 1) / 2, 2, 3, n - 3, n - 4, (int)draw(&state) % n};
    table[(places[draw(&state) % 7] + 4 * n) % n] = (int)draw(&state) % n;
  }
  return table;
}

jmp_buf trial_exit;

void leave_trial(void) { longjmp(trial_exit, 1); }

struct link *new_link(int present, int rows, int count) {
  Block *block = allocate_block(U8, 2 * sizeof(struct link));
  block->hashed = 0;
  struct link *links = (struct link *)block->data;
  links[0] = (struct link){present, rows, present ? count : 0, .next = present ? &links[1] : NULL};
  links[1] = (struct link){1, rows, .count = count};
  return links;
}

struct link *new_short_link(int present, int rows, int count) {
  static char *pages;
  size_t page = (size_t)sysconf(_SC_PAGESIZE);
  if (present) return new_link(present, rows, count);
  if (!pages) pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED || mprotect(pages + page, page, PROT_NONE)) abort();
  char *start = pages + page - offsetof(struct link, count);
  /* All short links are this one, so they all have the fewest rows that any of them asks for. */
  short_rows = rows < short_rows ? rows : short_rows;
  memcpy(start, (int[]){0, short_rows}, offsetof(struct link, count));
  return (struct link *)start;
}

uint64_t bits_of(double value) {
  uint64_t bits = 1;
  if (!isnan(value)) memcpy(&bits, &value, sizeof bits);
  return bits;
}

static uint64_t element_bits(const Block *block, size_t i) {
  if (block->element == F32) return bits_of(((const float *)block->data)[i]);
  if (block->element == F64) return bits_of(((const double *)block->data)[i]);
  if (block->element == U8) return ((const uint8_t *)block->data)[i];
  if (block->element == U16) return ((const uint16_t *)block->data)[i];
  if (block->element == U32) return ((const uint32_t *)block->data)[i];
  return ((const uint64_t *)block->data)[i];
}

static uint64_t mix(uint64_t hash, uint64_t bits) {
  hash = (hash ^ bits) * 0x9e3779b97f4a7c15u;
  return hash ^ hash >> 32;
}

void begin_trial(unsigned seed, int overlap) {
  trial_seed = seed;
  trial_overlaps = overlap;
  short_rows = INT32_MAX;
}

void end_trial(const char *kernel, int trial, uint64_t result) {
  uint64_t hash = mix(mix(1, (uint64_t)errno), result);
  for (size_t b = 0; b < block_count; b++) {
    for (size_t i = 0; blocks[b].hashed && i < blocks[b].count; i++) hash = mix(hash, element_bits(&blocks[b], i));
    if (blocks[b].owned) free(blocks[b].data);
  }
  block_count = 0;
  printf("%s trial %d: %016llx\n", kernel, trial, (unsigned long long)hash);
}
