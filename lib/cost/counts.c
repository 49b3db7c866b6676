/* Counts the points of a domain at given sizes, without isl. The domain's outline lists, for each counter, its bounds
 * in terms of the outer ones. Where inner bounds depend on a counter, its first and last value and its quartiles stand
 * for all, which is exact for tiles, triangles and diamonds. */
#include "model.h"

#include <math.h>

typedef struct {
  int symbol;
  double coefficient;
} SymbolTerm;

/* The sum is not negative. */
typedef struct {
  double constant, by_counter[MAX_DEPTH];
  VEC(SymbolTerm) by_symbol;
} Bound;

typedef struct {
  VEC(Bound) bounds[MAX_DEPTH];
  VEC(Bound) conditions;            /* On symbols alone. */
  unsigned deciding;                /* The counters that the bounds of inner ones use. */
  const Bound *fraction[MAX_DEPTH]; /* An equation that gives the counter a whole value only now and then. */
} Part;

struct Outline {
  VEC(Part *) parts;
  double strides[MAX_DEPTH]; /* Between the values of each counter at which there is work. */
};

static double coefficient_of(isl_aff *aff, enum isl_dim_type type, int position) {
  int64_t value;
  val_to_int(isl_aff_get_coefficient_val(aff, type, position), &value);
  return (double)value;
}

static Bound bound_of(State *state, isl_aff *aff) {
  Bound bound = {0};
  int64_t constant;
  val_to_int(isl_aff_get_constant_val(aff), &constant);
  bound.constant = (double)constant;
  for (int d = 0; d < isl_aff_dim(aff, isl_dim_in); d++) bound.by_counter[d] = coefficient_of(aff, isl_dim_in, d);
  isl_space *space = KEEP(state->arena, isl_aff_get_domain_space(aff));
  for (int i = 0; i < isl_aff_dim(aff, isl_dim_param); i++) {
    double coefficient = coefficient_of(aff, isl_dim_param, i);
    const Symbol *symbol =
        coefficient != 0 ? isl_id_get_user(KEEP(state->arena, isl_space_get_dim_id(space, isl_dim_param, i))) : NULL;
    if (symbol) PUSH(state->arena, bound.by_symbol, (SymbolTerm){symbol->index, coefficient});
  }
  return bound;
}

static bool are_opposite(const Bound *a, const Bound *b) {
  bool is_opposite = a->constant == -b->constant && !a->by_symbol.count && !b->by_symbol.count;
  for (int d = 0; d < MAX_DEPTH; d++) is_opposite &= a->by_counter[d] == -b->by_counter[d];
  return is_opposite;
}

static Part *part_of(State *state, isl_set *shadow) {
  Part *part = NEW(state->arena, Part);
  for (int dim = set_depth(shadow) - 1; dim >= 0; dim--) {
    AffList inequalities = inequalities_of(state->arena, shadow);
    EACH(aff, inequalities) {
      if (!dim && !aff_coefficient(aff, 0)) PUSH(state->arena, part->conditions, bound_of(state, aff));
      if (!aff_coefficient(aff, dim)) continue;
      Bound bound = bound_of(state, aff);
      for (int d = 0; d < dim; d++) part->deciding |= (unsigned)(bound.by_counter[d] != 0) << d;
      PUSH(state->arena, part->bounds[dim], bound);
    }
    const Bound *bounds = part->bounds[dim].items;
    for (int a = 0; a < part->bounds[dim].count; a++)
      for (int b = 0; b < part->bounds[dim].count && bounds[a].by_counter[dim] > 1; b++)
        if (are_opposite(&bounds[a], &bounds[b])) part->fraction[dim] = &bounds[a];
    if (dim) shadow = KEEP(state->arena, isl_set_remove_dims(COPY(shadow), isl_dim_set, dim, 1));
  }
  return part;
}

const Outline *outline_of(State *state, const Tasklet *tasklet) {
  Outline *outline = table_get(&state->outlines, tasklet->domain);
  if (outline) return outline;
  outline = NEW(state->arena, Outline);
  SetList parts = set_parts(state->arena, KEEP(state->arena, isl_set_remove_divs(COPY(tasklet->domain))));
  EACH(part, parts) PUSH(state->arena, outline->parts, part_of(state, part));
  bool has_holes = isl_set_involves_locals(tasklet->domain) == isl_bool_true;
  for (int d = 0; d < tasklet->depth; d++) {
    int64_t stride = 1;
    if (has_holes)
      val_to_int(isl_set_get_stride(KEEP(state->arena, set_at_depth(COPY(tasklet->domain), d + 1)), d), &stride);
    outline->strides[d] = (double)MAX(1, stride);
  }
  if (!budget_failed(state->isl)) table_put(state->arena, &state->outlines, tasklet->domain, outline);
  return outline;
}

bool has_constant_bounds(State *state, const Tasklet *tasklet, int dim, bool may_use_counters) {
  EACH(part, outline_of(state, tasklet)->parts)
    EACH(bound, part->bounds[dim]) {
      if (bound.by_symbol.count) return false;
      for (int d = 0; d < dim && !may_use_counters; d++)
        if (bound.by_counter[d] != 0) return false;
    }
  return true;
}

typedef struct {
  const Part *part;
  const Site *site;
  Sizes sizes;
  double counters[MAX_DEPTH];
  Counts *counts;
} Descent;

static void descend(Descent *at, int dim, double weight) {
  at->counts->points[dim] += weight;
  if (dim == at->site->tasklet->depth) return;
  const Bound *fraction = at->part->fraction[dim];
  if (fraction) {
    double rest = fraction->constant, period = fraction->by_counter[dim];
    for (int d = 0; d < dim; d++) rest += fraction->by_counter[d] * at->counters[d];
    at->counters[dim] = -rest / period;
    descend(at, dim + 1, weight / period);
    return;
  }
  double low = -INFINITY, high = INFINITY;
  for (int i = 0; i < at->part->bounds[dim].count; i++) {
    const Bound *bound = &at->part->bounds[dim].items[i];
    double rest = bound->constant, own = bound->by_counter[dim];
    EACH(term, bound->by_symbol) rest += term.coefficient * at->sizes[term.symbol];
    for (int d = 0; d < dim; d++) rest += bound->by_counter[d] * at->counters[d];
    if (own > 0) low = fmax(low, ceil(-rest / own));
    if (own < 0) high = fmin(high, floor(rest / -own));
  }
  const Scope *loop = at->site->loops[dim];
  if (isinf(low)) low = 0;
  if (isinf(high) || (loop->loop == LOOP_WHILE && loop->trips < NOMINAL_TRIPS))
    high = fmin(high, low + loop->trips - 1);
  double trips = high - low + 1;
  if (trips < 1) return;
  bool has_ends = at->part->deciding >> dim & 1 && trips > 1;
  for (int end = 0; has_ends && end < 2; end++) {
    at->counters[dim] = end ? high : low;
    descend(at, dim + 1, weight);
  }
  int samples = has_ends && trips > 8 ? 2 : 1;
  for (int s = 0; s < samples && trips > 2 * has_ends; s++) {
    at->counters[dim] = floor(low + (high - low) * (s + 0.5) / samples + 0.25);
    descend(at, dim + 1, weight * (trips - 2 * has_ends) / samples);
  }
}

/* Most conditions on symbols hold at usual sizes, whatever the model takes those to be. Those of a border need not. */
static bool is_left_out(const Part *part, const Site *site, Sizes sizes) {
  for (int i = 0; site->tasklet->is_border && i < part->conditions.count; i++) {
    double sum = part->conditions.items[i].constant;
    EACH(term, part->conditions.items[i].by_symbol) sum += term.coefficient * sizes[term.symbol];
    if (sum < 0) return true;
  }
  return false;
}

Counts count_instances(const Outline *outline, const Site *site, Sizes sizes) {
  Counts counts = {0};
  if (sizes)
    EACH(part, outline->parts)
      if (!is_left_out(part, site, sizes)) descend(&(Descent){part, site, sizes, .counts = &counts}, 0, 1);
  /* Lanes also take the iterations in between, and so may LLVM's vectors. */
  double share = 1;
  for (int d = 0; sizes && d + 1 < site->tasklet->depth; d++) {
    if (site->loops[d] && !site->loops[d]->gang && !scope_is_lanes(site->loops[d])) share /= outline->strides[d];
    counts.points[d + 1] *= share;
  }
  counts.points[site->tasklet->depth] *= share;
  counts.points[0] = 1;
  for (int d = 0; !sizes && d < site->tasklet->depth; d++)
    counts.points[d + 1] =
        counts.points[d] * (site->loops[d] && !tasklet_has_fixed_dim(site->tasklet, d) ? site->loops[d]->trips : 1);
  return counts;
}

double poly_value(const Poly *poly, Sizes sizes) {
  double sum = 0;
  EACH(term, *poly) {
    double value = (double)term.coefficient;
    for (int i = 0; i < term.degree; i++) value *= sizes ? sizes[term.variables[i]] : NOMINAL_TRIPS;
    sum += value;
  }
  return sum;
}
