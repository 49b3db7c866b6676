/* What a generated program needs around its kernels: filled arrays, and a hash of all that a call could change. */
#include <errno.h>
#include <malloc.h>
#include <math.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum { F32, F64, U8, U16, U32, U64 } Element;

/* Starts a trial. If `overlap` is set, arrays that allow it may share memory. */
void begin_trial(unsigned seed, int overlap);

/* Prints one hash of the arrays, the words around them, the kernel's result and errno, and frees the arrays. */
void end_trial(const char *kernel, int trial, uint64_t result);

/* The contents depend on the trial and on `id` only, so removing one array leaves the others as they were. */
void *new_array(unsigned id, Element element, size_t count, int may_overlap);
void *new_rows(unsigned id, Element element, size_t rows, size_t columns);
void adopt_array(unsigned id, Element element, size_t count, void *data);

/* `count` values below `limit`, with duplicates. Sorted ones make the row starts of a sparse matrix. */
int *new_indices(unsigned id, size_t count, size_t limit, int sorted);

/* Entry i is i + offset, clamped or wrapped into [0, count). In most trials an entry or two are something else. */
int *new_neighbours(unsigned id, size_t count, int offset);

/* A sparse matrix: bands, blocks, short or long rows, or a mixture. Its columns are neither sorted nor distinct. */
struct pattern {
  int rows, *start, *column, *weight;
};

struct pattern new_pattern(size_t rows);

/* Memory that lasts for the trial, and is not hashed. */
void *scratch_block(size_t bytes);

/* Clears the bytes, where the compiler cannot see it. */
void overwrite(void *data, size_t bytes);

/* An error exit: it ends the call of the kernel, and the trial goes on to its hash. */
extern jmp_buf trial_exit;
_Noreturn void leave_trial(void);

/* One that is not present has a `count` of 0 and no `next`. */
struct link {
  int present, rows, count;
  struct link *next, *slots[2];
};

/* Leads to another link with the same numbers. */
struct link *new_link(int present, int rows, int count);
/* One that is not present ends, with its page, before `count`. */
struct link *new_short_link(int present, int rows, int count);

struct record {
  unsigned kind : 3, weight : 9;
  float part;
  double whole;
  const struct link *link;
  unsigned char tag;
};

/* The bits of a value, with one pattern for every NaN. */
uint64_t bits_of(double value);
