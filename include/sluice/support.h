/* Arenas, vectors, tables, text, isl helpers and the isl budget. */
#ifndef SLUICE_SUPPORT_H
#define SLUICE_SUPPORT_H

#include <isl/aff.h>
#include <isl/constraint.h>
#include <isl/ctx.h>
#include <isl/id.h>
#include <isl/ilp.h>
#include <isl/local_space.h>
#include <isl/map.h>
#include <isl/set.h>
#include <isl/space.h>
#include <isl/union_map.h>
#include <isl/union_set.h>
#include <isl/val.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define PRINTF_LIKE(index) __attribute__((format(printf, index, (index) + 1)))

/* ---- Arena: everything about one function lives and dies together. ---- */

typedef struct Arena Arena;

Arena *arena_create(void);
void arena_destroy(Arena *arena);
/* Zeroed memory. */
void *arena_alloc(Arena *arena, size_t bytes);
void *arena_copy(Arena *arena, const void *data, size_t bytes);
/* Calls release(object) when the arena is destroyed, latest first. Returns the object. */
void *arena_own(Arena *arena, void *object, void (*release)(void *));
const char *arena_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2);
const char *arena_vformat(Arena *arena, const char *format, va_list arguments);

#define NEW(arena, Type) ((Type *)arena_alloc(arena, sizeof(Type)))
#define NEW_ARRAY(arena, Type, count) ((Type *)arena_alloc(arena, sizeof(Type) * (size_t)(count)))

/* ---- Vectors. A zeroed one is empty. Two copies of one vector must not both grow. ---- */

#define VEC(Type)                                                                                                      \
  struct {                                                                                                             \
    Type *items;                                                                                                       \
    int count, capacity;                                                                                               \
  }

void *vec_grow(Arena *arena, const void *items, int count, int *capacity, size_t item_bytes);

#define PUSH(arena, vec, ...)                                                                                          \
  do {                                                                                                                 \
    __typeof__(*(vec).items) pushed_ = (__VA_ARGS__);                                                                  \
    (vec).items = (__typeof__((vec).items))vec_grow(arena, (const void *)(vec).items, (vec).count, &(vec).capacity,    \
                                                    sizeof(__typeof__(pushed_)));                                      \
    (vec).items[(vec).count++] = pushed_;                                                                              \
  } while (0)

/* Visits the items that the vector holds on entry. */
#define EACH(item, vec)                                                                                                \
  for (__typeof__(*(vec).items) *item##_at = (vec).items, *item##_end = item##_at ? item##_at + (vec).count : NULL,    \
                                item;                                                                                  \
       item##_at != item##_end && (item = *item##_at, true); item##_at++)

/* ---- Tables from pointers to pointers. They cannot be walked, so addresses never decide an order. ---- */

typedef struct {
  struct TableSlot *slots;
  size_t count, capacity;
} Table;

void *table_get(const Table *table, const void *key);
void table_put(Arena *arena, Table *table, const void *key, const void *value);
/* Adds the key to a table that serves as a set, and tells whether it is new. */
bool table_add(Arena *arena, Table *table, const void *key);

/* ---- Text that grows. ---- */

typedef struct {
  Arena *arena;
  char *data;
  size_t length, capacity;
} Text;

void text_add(Text *text, const char *format, ...) PRINTF_LIKE(2);
const char *text_string(const Text *text);
/* The contents with a null byte after them; or null, with errno set. */
const char *read_whole_file(Arena *arena, const char *path, size_t *length);

/* ---- isl ownership. The graph holds only objects that its arena owns: KEEP hands one over. ---- */

#define ISL_TYPES(X) X(set) X(map) X(aff) X(pw_aff) X(multi_aff) X(space) X(id) X(union_map)
#define ISL_DECLARE_KEEP(kind) isl_##kind *keep_##kind(Arena *arena, __isl_take isl_##kind *object);
ISL_TYPES(ISL_DECLARE_KEEP)

#define ISL_CASE_KEEP(kind) , isl_##kind * : keep_##kind
#define ISL_CASE_COPY(kind) , isl_##kind * : isl_##kind##_copy
#define KEEP(arena, object) _Generic((object)ISL_TYPES(ISL_CASE_KEEP))(arena, object)
#define COPY(object) _Generic((object)ISL_TYPES(ISL_CASE_COPY))(object)

/* ---- isl helpers. Each question answers false when isl fails. ---- */

typedef VEC(isl_set *) SetList;
typedef VEC(isl_map *) MapList;
typedef struct {
  isl_set *where;
  isl_aff *value;
} Piece;
typedef VEC(Piece) PieceList;

bool set_is_empty(__isl_keep isl_set *set);
bool set_was_empty(__isl_take isl_set *set);
bool map_was_empty(__isl_take isl_map *map);
bool set_is_subset(__isl_keep isl_set *part, __isl_keep isl_set *whole);
bool set_is_equal(__isl_keep isl_set *a, __isl_keep isl_set *b);
/* One conjunction of affine constraints, with no division. */
bool set_is_polyhedron(__isl_keep isl_set *set);
int set_depth(__isl_keep isl_set *set);
/* Appends free dimensions, or projects trailing ones out, to reach `depth`. */
__isl_give isl_set *set_at_depth(__isl_take isl_set *set, int depth);
__isl_give isl_set *set_tidy(__isl_take isl_set *set);
__isl_give isl_set *set_affine_hull(__isl_take isl_set *set);
/* The convex parts of a set, which may overlap. */
SetList set_parts(Arena *arena, __isl_keep isl_set *set);
typedef VEC(isl_aff *) AffList;
/* The functions that are not negative on a polyhedron. */
AffList inequalities_of(Arena *arena, isl_set *polyhedron);
/* The least and greatest value of a dimension over all values of the symbols, if both are finite. */
bool set_constant_bounds(__isl_keep isl_set *set, int dim, int64_t *low, int64_t *high);
/* The points in the box around the first `depth` dimensions. Tells whether its bounds are all constants. */
bool set_constant_volume(__isl_keep isl_set *set, int depth, double *volume);
/* The part of `sizes`, a set of values of the symbols, in which each counter of the domain takes more than `few`
 * values, if it can. */
__isl_give isl_set *sizes_beyond(__isl_take isl_set *sizes, __isl_keep isl_set *domain, int few);
/* The pairs that agree in the first `depth` dimensions. Null stays null. */
__isl_give isl_map *map_equate_outer(__isl_take isl_map *pairs, int depth);

/* The sums of their images, also if the two know different symbols. */
__isl_give isl_map *map_sum(__isl_take isl_map *a, __isl_take isl_map *b);

__isl_give isl_aff *aff_constant(__isl_take isl_space *space, int64_t value);
__isl_give isl_aff *aff_dim(__isl_take isl_space *space, int dim);
__isl_give isl_aff *aff_scale(__isl_take isl_aff *aff, int64_t factor);
/* Unlike isl_aff_sub, it takes functions that were made before and after a new symbol. */
__isl_give isl_aff *aff_difference(__isl_take isl_aff *a, __isl_take isl_aff *b);
/* Integer coefficients and no division. */
bool aff_is_linear(__isl_keep isl_aff *aff);
/* The coefficient of a loop dimension, rounded toward zero. */
int64_t aff_coefficient(__isl_keep isl_aff *aff, int dim);
PieceList pw_aff_pieces(Arena *arena, __isl_keep isl_pw_aff *function);
/* The function's expression when it has one piece, or null. */
__isl_give isl_aff *pw_aff_single(__isl_keep isl_pw_aff *function);
bool pw_aff_uses_dim(__isl_keep isl_pw_aff *function, int dim);
bool val_to_int(__isl_take isl_val *value, int64_t *result);

/* ---- The budget counts isl's operations, never seconds, so output is deterministic. ---- */

/* A context that reports errors by returning null. The arena owns it. */
isl_ctx *budget_create_context(Arena *arena);
uint64_t budget_spent(isl_ctx *isl);
/* Forgets earlier errors, and makes isl fail once `limit` operations have been spent in all. */
void budget_limit(isl_ctx *isl, uint64_t limit);
/* Takes back what has been spent beyond `spent`, and sets the limit. */
void budget_rewind(isl_ctx *isl, uint64_t spent, uint64_t limit);
/* Whether isl has failed since the last budget_limit. Results computed since then must be dropped. */
bool budget_failed(isl_ctx *isl);
/* What isl said if it has failed with operations to spare, which is a bug of ours; else null. */
const char *budget_misuse(isl_ctx *isl);

#endif
