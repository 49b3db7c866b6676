/* Trip counts, operations and footprints of each scope, in its typical iteration. */
#include "sluice/traffic.h"

#include <math.h>

enum { NOMINAL_SIZE = 1000 };

typedef struct {
  State *state;
  const int64_t *sizes;
  bool is_final;
  Linear counters[MAX_DEPTH], trips[MAX_DEPTH];
  int64_t values[MAX_DEPTH]; /* The counters at the nominal sizes. */
} Point;

static __isl_give isl_set *fix_symbol(isl_set *set, const Symbol *symbol, int64_t value) {
  int position = set && symbol->id ? isl_set_find_dim_by_id(set, isl_dim_param, symbol->id) : -1;
  return position < 0 ? set
                      : isl_set_fix_val(set, isl_dim_param, position, isl_val_int_from_si(isl_set_get_ctx(set), value));
}

static bool narrow(State *state, isl_set **set, __isl_take isl_set *narrower) {
  if (isl_set_is_empty(KEEP(state->arena, narrower)) != isl_bool_false) return false;
  *set = narrower;
  return true;
}

static int64_t nominal_product(const Poly *product, const int64_t *sizes) {
  double sum = 0;
  EACH(term, *product) {
    double value = (double)term.coefficient;
    for (int i = 0; i < term.degree; i++) value *= (double)sizes[term.variables[i]];
    sum += value;
  }
  return (int64_t)fmax(-(double)SYMBOL_LIMIT, fmin(sum, (double)SYMBOL_LIMIT));
}

const int64_t *nominal_sizes(State *state) {
  static const int64_t choices[] = {NOMINAL_SIZE, 10 * NOMINAL_SIZE, 100, 10, 3, 2, 1, 0};
  int64_t *sizes = NEW_ARRAY(state->arena, int64_t, state->symbols.count + 1);
  isl_set *allowed = state->context;
  TaskletList tasklets = scope_tasklets(state, state->lifted);
  for (int depth = MAX_DEPTH; depth; depth--)
    EACH(tasklet, tasklets)
      if (tasklet->depth == depth)
        narrow(state, &allowed,
               isl_set_coalesce(isl_set_intersect(COPY(allowed), isl_set_params(COPY(tasklet->domain)))));
  EACH(symbol, state->symbols) {
    int64_t *size = &sizes[symbol->index];
    *size = symbol->product ? nominal_product(symbol->product, sizes) : symbol->type.bits == 1 ? 1 : NOMINAL_SIZE;
    for (int i = 0;
         symbol->id && !narrow(state, &allowed, fix_symbol(COPY(allowed), symbol, *size)) && i < LENGTH(choices); i++)
      *size = choices[i];
  }
  return sizes;
}

static void add_linear(const Point *point, Linear *sum, Linear term, double factor) {
  State *state = point->state;
  sum->constant += factor * term.constant;
  sum->while_trips += factor * term.while_trips;
  if (term.by_symbol && !sum->by_symbol) sum->by_symbol = NEW_ARRAY(state->arena, double, state->symbols.count);
  for (int k = 0; term.by_symbol && k < state->symbols.count; k++) sum->by_symbol[k] += factor * term.by_symbol[k];
}

static double number_of(__isl_take isl_val *value) {
  double number = value ? isl_val_get_d(value) : 0;
  isl_val_free(value);
  return number;
}

/* Rounding down takes away a half on average. */
static void add_aff(const Point *point, Linear *sum, isl_aff *aff, double factor) {
  State *state = point->state;
  sum->constant += factor * number_of(isl_aff_get_constant_val(aff));
  for (int d = 0; d < isl_aff_dim(aff, isl_dim_in); d++)
    add_linear(point, sum, point->counters[d], factor * number_of(isl_aff_get_coefficient_val(aff, isl_dim_in, d)));
  isl_space *space = KEEP(state->arena, isl_aff_get_domain_space(aff));
  for (int i = 0; i < isl_aff_dim(aff, isl_dim_param); i++) {
    const Symbol *symbol = isl_id_get_user(KEEP(state->arena, isl_space_get_dim_id(space, isl_dim_param, i)));
    if (!sum->by_symbol) sum->by_symbol = NEW_ARRAY(state->arena, double, state->symbols.count);
    if (symbol) sum->by_symbol[symbol->index] += factor * number_of(isl_aff_get_coefficient_val(aff, isl_dim_param, i));
  }
  for (int i = 0; i < isl_aff_dim(aff, isl_dim_div); i++) {
    double weight = factor * number_of(isl_aff_get_coefficient_val(aff, isl_dim_div, i));
    isl_aff *quotient = weight != 0 ? KEEP(state->arena, isl_aff_get_div(aff, i)) : NULL;
    if (!quotient) continue;
    add_aff(point, sum, quotient, weight);
    sum->constant -= weight * (1 - 1 / number_of(isl_aff_get_denominator_val(quotient))) / 2;
  }
}

static __isl_give isl_set *at_point(const Point *point, isl_set *set, int depth) {
  EACH(symbol, point->state->symbols) set = fix_symbol(set, symbol, point->sizes[symbol->index]);
  for (int d = 0; d < depth; d++)
    set = isl_set_fix_val(set, isl_dim_set, d, isl_val_int_from_si(point->state->isl, point->values[d]));
  return set;
}

/* Adds the piece of the function that holds at the point. */
static bool add_function(const Point *point, Linear *sum, isl_pw_aff *function, double factor) {
  PieceList pieces = pw_aff_pieces(point->state->arena, function);
  EACH(piece, pieces)
    if (!set_was_empty(at_point(point, COPY(piece.where), set_depth(piece.where)))) {
      add_aff(point, sum, piece.value, factor);
      return true;
    }
  return false;
}

isl_map *scope_relation(State *state, const Scope *scope, const Container *container, int depth, unsigned uses) {
  isl_map *elements = NULL;
  TaskletList tasklets = scope_tasklets(state, scope);
  EACH(tasklet, tasklets) {
    AccessList accesses = tasklet_accesses(state, tasklet);
    EACH(access, accesses) {
      if (access.memlet->container != container || !(uses & (access.is_write ? USE_WRITE : USE_READ))) continue;
      isl_map *own = isl_map_project_out(COPY(access.relation), isl_dim_in, depth, tasklet->depth - depth);
      elements = elements ? isl_map_union(elements, own) : own;
    }
  }
  return KEEP(state->arena, isl_map_coalesce(elements));
}

isl_pw_aff *relation_extent(State *state, isl_map *relation, int dim) {
  if (!relation) return NULL;
  isl_map *one =
      isl_map_project_out(COPY(relation), isl_dim_out, dim + 1, isl_map_dim(relation, isl_dim_out) - dim - 1);
  one = KEEP(state->arena, isl_map_coalesce(isl_map_project_out(one, isl_dim_out, 0, dim)));
  isl_set *flat = KEEP(state->arena, isl_set_flatten(isl_map_wrap(COPY(one))));
  if (!flat || isl_set_dim_has_lower_bound(flat, isl_dim_set, set_depth(flat) - 1) != isl_bool_true ||
      isl_set_dim_has_upper_bound(flat, isl_dim_set, set_depth(flat) - 1) != isl_bool_true)
    return NULL;
  isl_pw_aff *span = isl_pw_aff_sub(isl_map_dim_max(COPY(one), 0), isl_map_dim_min(COPY(one), 0));
  return KEEP(state->arena, isl_pw_aff_coalesce(isl_pw_aff_add_constant_val(span, isl_val_one(state->isl))));
}

/* Makes the middle iteration of the loop the point's. Tells whether the loop runs there. */
static bool enter_loop(Point *point, const Scope *loop) {
  State *state = point->state;
  int dim = loop->depth;
  isl_set *all = isl_set_empty(state_space(state, dim + 1));
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets) all = isl_set_union(all, set_at_depth(COPY(tasklet->domain), dim + 1));
  all = KEEP(state->arena, isl_set_coalesce(all));
  isl_set *here = KEEP(state->arena, at_point(point, COPY(all), dim));
  int64_t low, high;
  if (!val_to_int(isl_set_dim_min_val(COPY(here), dim), &low)) return false;
  isl_map *by_outer =
      KEEP(state->arena, isl_map_move_dims(isl_map_from_range(COPY(all)), isl_dim_in, 0, isl_dim_out, 0, dim));
  Linear trips = {0}, middle = {.constant = -0.5};
  if (loop->loop == LOOP_WHILE || !val_to_int(isl_set_dim_max_val(COPY(here), dim), &high)) {
    trips.while_trips = 1;
    high = low;
  } else {
    add_function(point, &trips, relation_extent(state, by_outer, 0), 1);
  }
  add_function(point, &middle, KEEP(state->arena, isl_map_dim_min(COPY(by_outer), 0)), 1);
  add_linear(point, &middle, trips, 0.5);
  point->trips[dim] = trips;
  point->counters[dim] = middle;
  here = isl_set_lower_bound_val(COPY(here), isl_dim_set, dim, isl_val_int_from_si(state->isl, low + (high - low) / 2));
  return val_to_int(isl_set_dim_min_val(here, dim), &point->values[dim]);
}

/* Where data picks the subscript, each iteration that can change it is taken to pick another element. */
static bool count_picks(Point point, const Scope *scope, const Container *container, int dim, int depth,
                        Product *picks) {
  State *state = point.state;
  SiteList sites = scope_sites(state, scope);
  EACH(site, sites) {
    MemletList memlets = memlets_of(state, site->tasklet, container);
    EACH(memlet, memlets) {
      Subscript subscript = memlet->subscripts[dim];
      bool is_picked = subscript.computed != NULL;
      for (int d = depth; d < site->tasklet->depth; d++)
        is_picked |= site->loops[d]->loop == LOOP_WHILE && pw_aff_uses_dim(subscript.affine, d);
      if (!is_picked) continue;
      for (int d = depth; d < site->tasklet->depth && enter_loop(&point, site->loops[d]); d++)
        if (pw_aff_uses_dim(subscript.affine, d) || expr_uses_dim(state, subscript.computed, d))
          PUSH(state->arena, *picks, point.trips[d]);
      return true;
    }
  }
  return false;
}

static BoxList boxes_of(const Point *point, const Scope *scope, int depth) {
  State *state = point->state;
  BoxList boxes = {0};
  ContainerList containers = scope_containers(state, scope);
  EACH(container, containers) {
    if (!container->rank || (container->is_value && !point->is_final)) continue;
    Box box = {.container = container};
    if (!point->is_final && container->storage == STORAGE_TRANSIENT)
      box.first_dim = MAX(0, container->rank - container->source_rank);
    isl_map *relation = scope_relation(state, scope, container, depth, USE_READ | USE_WRITE);
    bool is_used = true;
    for (int d = box.first_dim; d < container->rank && is_used; d++) {
      if (count_picks(*point, scope, container, d, depth, &box.extents[d])) continue;
      Linear extent = {0};
      is_used = add_function(point, &extent, relation_extent(state, relation, d), 1);
      PUSH(state->arena, box.extents[d], extent);
    }
    if (is_used) PUSH(state->arena, boxes, box);
  }
  return boxes;
}

static int operations_of(const Tasklet *tasklet) {
  int operations = 0;
  EACH(node, tasklet->nodes) {
    bool is_conversion = node->op >= OP_TRUNC && node->op <= OP_FREEZE;
    operations += node->op == OP_FMULADD ? 2 : node->op && !is_conversion;
  }
  return operations;
}

static const Profile *profile_at(Point point, const Scope *scope) {
  State *state = point.state;
  bool is_loop = scope->kind == SCOPE_LOOP;
  if (scope->tasklet && set_was_empty(at_point(&point, COPY(scope->tasklet->domain), scope->depth))) return NULL;
  if (is_loop && !enter_loop(&point, scope)) return NULL;
  Profile *profile = NEW(state->arena, Profile);
  profile->trips = is_loop ? point.trips[scope->depth] : (Linear){.constant = 1};
  profile->operations = scope->tasklet ? operations_of(scope->tasklet) : 0;
  profile->whole = boxes_of(&point, scope, scope->depth);
  profile->iteration = is_loop ? boxes_of(&point, scope, scope->depth + 1) : profile->whole;
  EACH(child, scope->children) {
    const Profile *own = profile_at(point, child);
    if (own) PUSH(state->arena, profile->children, own);
  }
  return profile;
}

const Profile *profile_scope(State *state, const Scope *root, const int64_t *sizes, bool is_final) {
  return root ? profile_at((Point){state, sizes, .is_final = is_final}, root) : NULL;
}
