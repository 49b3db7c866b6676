/* Small conveniences over isl. */
#include "sluice/support.h"

#define DEFINE_KEEP(kind)                                                                                              \
  static void release_##kind(void *object) { isl_##kind##_free(object); }                                              \
  isl_##kind *keep_##kind(Arena *arena, isl_##kind *object) { return arena_own(arena, object, release_##kind); }
ISL_TYPES(DEFINE_KEEP)

bool set_is_empty(isl_set *set) { return isl_set_is_empty(set) == isl_bool_true; }

bool set_was_empty(isl_set *set) {
  bool empty = set_is_empty(set);
  isl_set_free(set);
  return empty;
}

bool map_was_empty(isl_map *map) {
  bool empty = isl_map_is_empty(map) == isl_bool_true;
  isl_map_free(map);
  return empty;
}

bool set_is_subset(isl_set *part, isl_set *whole) { return isl_set_is_subset(part, whole) == isl_bool_true; }

bool set_is_equal(isl_set *a, isl_set *b) {
  return a && b && set_depth(a) == set_depth(b) && (a == b || isl_set_is_equal(a, b) == isl_bool_true);
}

bool set_is_polyhedron(isl_set *set) {
  return isl_set_n_basic_set(set) == 1 && isl_set_involves_locals(set) == isl_bool_false;
}

int set_depth(isl_set *set) { return set ? isl_set_dim(set, isl_dim_set) : 0; }

isl_set *set_at_depth(isl_set *set, int depth) {
  int now = set_depth(set);
  if (now < depth) return isl_set_add_dims(set, isl_dim_set, depth - now);
  return now == depth ? set : isl_set_project_out(set, isl_dim_set, depth, now - depth);
}

isl_set *set_tidy(isl_set *set) { return isl_set_remove_redundancies(isl_set_coalesce(set)); }

isl_set *set_affine_hull(isl_set *set) { return isl_set_from_basic_set(isl_set_affine_hull(set)); }

SetList set_parts(Arena *arena, isl_set *set) {
  SetList parts = {0};
  isl_basic_set_list *list = isl_set_get_basic_set_list(set);
  for (int i = 0; i < isl_basic_set_list_size(list); i++)
    PUSH(arena, parts, KEEP(arena, isl_set_from_basic_set(isl_basic_set_list_get_at(list, i))));
  isl_basic_set_list_free(list);
  return parts;
}

bool val_to_int(isl_val *value, int64_t *result) {
  bool fits = isl_val_is_int(value) == isl_bool_true && isl_val_cmp_si(value, INT64_MAX / 2) < 0 &&
              isl_val_cmp_si(value, INT64_MIN / 2) > 0;
  *result = fits ? isl_val_get_num_si(value) : 0;
  isl_val_free(value);
  return fits;
}

bool set_constant_bounds(isl_set *set, int dim, int64_t *low, int64_t *high) {
  return val_to_int(isl_set_dim_max_val(COPY(set), dim), high) && val_to_int(isl_set_dim_min_val(COPY(set), dim), low);
}

bool set_constant_volume(isl_set *set, int depth, double *volume) {
  *volume = 1;
  for (int d = 0; d < depth; d++) {
    int64_t low, high;
    if (!set_constant_bounds(set, d, &low, &high)) return false;
    *volume *= (double)(high - low + 1);
  }
  return true;
}

isl_set *sizes_beyond(isl_set *sizes, isl_set *domain, int few) {
  for (int d = 0; d < set_depth(domain); d++) {
    isl_multi_aff *further = isl_multi_aff_identity_on_domain_space(isl_set_get_space(domain));
    further = isl_multi_aff_set_at(further, d, isl_aff_add_constant_si(aff_dim(isl_set_get_space(domain), d), few));
    isl_set *both = isl_set_intersect(isl_set_preimage_multi_aff(COPY(domain), further), COPY(domain));
    isl_set *larger = isl_set_intersect(isl_set_params(both), COPY(sizes));
    bool is_possible = !set_is_empty(larger);
    isl_set_free(is_possible ? sizes : larger);
    if (is_possible) sizes = larger;
  }
  return sizes;
}

isl_map *map_equate_outer(isl_map *pairs, int depth) {
  for (int d = 0; pairs && d < depth; d++) pairs = isl_map_equate(pairs, isl_dim_in, d, isl_dim_out, d);
  return pairs;
}

isl_aff *aff_constant(isl_space *space, int64_t value) {
  if (!space) return NULL;
  isl_val *number = isl_val_int_from_si(isl_space_get_ctx(space), value);
  return isl_aff_val_on_domain(isl_local_space_from_space(space), number);
}

isl_aff *aff_dim(isl_space *space, int dim) {
  return isl_aff_var_on_domain(isl_local_space_from_space(space), isl_dim_set, dim);
}

isl_aff *aff_scale(isl_aff *aff, int64_t factor) {
  if (!aff) return NULL;
  return isl_aff_scale_val(aff, isl_val_int_from_si(isl_aff_get_ctx(aff), factor));
}

bool aff_is_linear(isl_aff *aff) {
  int64_t denominator;
  return aff && isl_aff_involves_locals(aff) == isl_bool_false &&
         val_to_int(isl_aff_get_denominator_val(aff), &denominator) && denominator == 1;
}

int64_t aff_coefficient(isl_aff *aff, int dim) {
  int64_t value;
  val_to_int(isl_val_trunc(isl_aff_get_coefficient_val(aff, isl_dim_in, dim)), &value);
  return value;
}

typedef struct {
  Arena *arena;
  PieceList pieces;
} PieceCollector;

static isl_stat collect_piece(isl_set *where, isl_aff *value, void *user) {
  PieceCollector *collector = user;
  Arena *arena = collector->arena;
  PUSH(arena, collector->pieces, (Piece){KEEP(arena, where), KEEP(arena, value)});
  return isl_stat_ok;
}

PieceList pw_aff_pieces(Arena *arena, isl_pw_aff *function) {
  PieceCollector collector = {.arena = arena};
  isl_pw_aff_foreach_piece(function, collect_piece, &collector);
  return collector.pieces;
}

static isl_stat take_value(isl_set *where, isl_aff *value, void *user) {
  isl_set_free(where);
  *(isl_aff **)user = value;
  return isl_stat_ok;
}

isl_aff *pw_aff_single(isl_pw_aff *function) {
  isl_aff *value = NULL;
  if (function && isl_pw_aff_n_piece(function) == 1) isl_pw_aff_foreach_piece(function, take_value, (void *)&value);
  return value;
}

isl_aff *aff_difference(isl_aff *a, isl_aff *b) {
  a = isl_aff_align_params(a, isl_aff_get_domain_space(b));
  return isl_aff_sub(a, isl_aff_align_params(b, isl_aff_get_domain_space(a)));
}

bool pw_aff_uses_dim(isl_pw_aff *function, int dim) {
  return function && isl_pw_aff_involves_dims(function, isl_dim_in, dim, 1) != isl_bool_false;
}

typedef struct {
  Arena *arena;
  AffList inequalities;
} Collector;

static isl_stat collect_constraint(isl_constraint *constraint, void *user) {
  Collector *collector = user;
  isl_aff *aff = KEEP(collector->arena, isl_constraint_get_aff(constraint));
  if (isl_constraint_is_div_constraint(constraint) != isl_bool_true)
    PUSH(collector->arena, collector->inequalities, aff);
  if (isl_constraint_is_equality(constraint) == isl_bool_true)
    PUSH(collector->arena, collector->inequalities, KEEP(collector->arena, isl_aff_neg(COPY(aff))));
  isl_constraint_free(constraint);
  return isl_stat_ok;
}

static isl_stat collect_part(isl_basic_set *part, void *user) {
  isl_stat status = isl_basic_set_foreach_constraint(part, collect_constraint, user);
  isl_basic_set_free(part);
  return status;
}

AffList inequalities_of(Arena *arena, isl_set *polyhedron) {
  Collector collector = {.arena = arena};
  isl_set_foreach_basic_set(polyhedron, collect_part, &collector);
  return collector.inequalities;
}

isl_map *map_sum(isl_map *a, isl_map *b) {
  a = isl_map_align_params(a, isl_map_get_space(b));
  b = isl_map_align_params(b, isl_map_get_space(a));
  return isl_map_sum(a, b);
}
