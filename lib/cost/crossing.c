/* Finds the sizes at which a new schedule, with its guard, is faster than the original.
 *
 * The sizes are the trips of the source's loops. Both models are evaluated on a grid of them, and a few ranges are
 * drawn around the points that gain, so that they hold no point that loses. The guard then needs only a few
 * comparisons. */
#include "model.h"

#include <math.h>

enum { MAX_POINTS = 400, MAX_RANGES = 3, UNKNOWN_VALUE = 1000, FEW = 4 };

/* A size is made to take a value through its pivot, a symbol that no earlier size has. */
typedef struct {
  const Poly *poly;
  int pivot;
  double earliest; /* For a pivot at which a loop starts: its least value. */
  int64_t most;    /* What the shapes of the arrays allow. */
} Size;

typedef struct {
  int64_t sizes[MAX_SIZES];
  double volume, gain;
  int busy; /* The tasklets of the original that have work. */
  bool is_covered;
} Point;

/* A symbol whose value follows from those of others, since the polynomial is 0. */
typedef struct {
  const Poly *poly;
  int symbol;
  double coefficient;
} Tie;

typedef struct {
  State *state;
  Crossing *crossing;
  VEC(const Poly *) demands; /* What the schedule takes not to be negative. */
  VEC(Tie) ties;
  Size sizes[MAX_SIZES];
  int count;
  bool *is_set;                  /* For each symbol: whether some size has it. */
  double *values;                /* For each symbol. */
  VEC(const Symbol *) followers; /* Those that other sizes decide, as in min(m, n). */
  double doubt;                  /* The factor by which the new code may be slower than the model knows. */
  VEC(Point) points;
} Search;

/* The bounds on the trips of one run of the loop at `dim`. */
static void add_extents(State *state, isl_set *domain, int dim, AffList *extents) {
  isl_set *distances = isl_set_project_out(isl_map_deltas(counter_pairs(domain, dim)), isl_dim_set, 0, dim);
  AffList bounds = inequalities_of(state->arena, KEEP(state->arena, isl_set_remove_divs(distances)));
  EACH(bound, bounds) {
    if (aff_coefficient(bound, 0) >= 0) continue;
    isl_aff *extent = isl_aff_add_constant_si(isl_aff_drop_dims(COPY(bound), isl_dim_in, 0, 1), 1);
    if (isl_aff_is_cst(KEEP(state->arena, extent)) == isl_bool_false) PUSH(state->arena, *extents, extent);
  }
}

/* Those of the deepest tasklets come first. */
static AffList extents_of(State *state, LoopKind kind) {
  AffList extents = {0};
  Table seen = {0};
  SiteList sites = scope_sites(state, state->lifted);
  for (int depth = MAX_DEPTH; depth; depth--)
    EACH(site, sites)
      for (int d = 0; site->tasklet->depth == depth && d < depth; d++)
        if (site->loops[d]->loop == kind && table_add(state->arena, &seen, site->loops[d]))
          add_extents(state, site->tasklet->domain, d, &extents);
  return extents;
}

static int unset_symbols(const Search *search, const Poly *poly) {
  int count = 0;
  EACH(term, *poly)
    for (int i = 0; i < term.degree; i++) count += !search->is_set[term.variables[i]];
  return count;
}

static void find_demands(Search *search) {
  State *state = search->state;
  EACH(check, state->checks) {
    AffList demands = check->assumed && set_is_polyhedron(check->assumed)
                          ? inequalities_of(state->arena, KEEP(state->arena, isl_set_from_params(COPY(check->assumed))))
                          : (AffList){0};
    EACH(demand, demands) {
      const Poly *poly = state_poly(state, demand);
      if (poly) PUSH(state->arena, search->demands, poly);
    }
  }
}

/* Two opposite demands make two bounds equal, and those are then one size. */
static void tie_symbols(Search *search) {
  EACH(demand, search->demands)
    EACH(other, search->demands) {
      const Poly *sum = poly_add(search->state->arena, demand, other);
      if (!sum || sum->count || poly_degree(demand) != 1 || unset_symbols(search, demand) != 1) continue;
      EACH(term, *demand)
        if (term.degree && !search->is_set[term.variables[0]]) {
          search->is_set[term.variables[0]] = true;
          PUSH(search->state->arena, search->ties, (Tie){demand, term.variables[0], (double)term.coefficient});
        }
    }
}

/* 0, unless the busiest tasklet has work only from a little later on, as where subscripts count from 1. */
static double first_value(State *state, const Symbol *symbol) {
  const Site *site = hottest_site(state, state->lifted);
  int at = site && symbol->id ? isl_set_find_dim_by_id(site->tasklet->domain, isl_dim_param, symbol->id) : -1;
  if (at < 0) return 0;
  isl_set *values = isl_set_from_params(isl_set_params(COPY(site->tasklet->domain)));
  int64_t least;
  bool is_bounded =
      val_to_int(isl_set_dim_min_val(isl_set_move_dims(values, isl_dim_set, 0, isl_dim_param, at, 1), 0), &least);
  return is_bounded && least > 0 && least <= FEW ? (double)least : 0;
}

static void add_size(Search *search, isl_aff *extent, const Poly *poly) {
  Size size = {poly, .pivot = -1};
  EACH(term, *poly)
    for (int i = 0; i < term.degree; i++)
      if (term.coefficient > 0 && !search->is_set[term.variables[i]] && size.pivot < 0) size.pivot = term.variables[i];
  if (size.pivot < 0) return;
  /* The other symbols of a difference are starts and borders, and those of a product are further factors. */
  EACH(term, *poly)
    for (int i = 0; i < term.degree; i++) {
      if (!search->is_set[term.variables[i]]) search->values[term.variables[i]] = term.degree > 1;
      search->is_set[term.variables[i]] = true;
    }
  search->sizes[search->count++] = size;
  PUSH(search->state->arena, search->crossing->sizes, extent);
  tie_symbols(search);
}

/* What is left of a loop whose end is a size already, as in step k of an elimination. */
static void add_remainder(Search *search, AffList extents, isl_aff *extent) {
  const Poly *poly = state_poly(search->state, extent);
  EACH(term, *poly) {
    if (term.degree != 1 || search->is_set[term.variables[0]] || term.coefficient > 0) continue;
    const Symbol *start = search->state->symbols.items[term.variables[0]];
    if (start->kind == SYMBOL_INSPECTED) continue;
    search->is_set[start->index] = true;
    /* Nobody starts beyond the end of another loop. */
    EACH(other, extents) {
      const Poly *rest = state_poly(search->state, other);
      for (int t = 0; rest && t < rest->count; t++)
        if (rest->items[t].degree == 1 && rest->items[t].variables[0] == start->index && rest->items[t].coefficient < 0)
          PUSH(search->state->arena, search->demands,
               poly_sub(search->state->arena, rest, poly_constant(search->state->arena, 1)));
    }
    search->sizes[search->count++] = (Size){poly, start->index, .earliest = first_value(search->state, start)};
    PUSH(search->state->arena, search->crossing->sizes, extent);
  }
}

static bool is_plain_arithmetic(const Expr *node) {
  return node->type.kind == TYPE_INTEGER &&
         (node->kind == EXPR_CONSTANT || node->symbol || (node->op >= OP_ADD && node->op <= OP_MUL) ||
          node->op == OP_ICMP || (node->op >= OP_TRUNC && node->op <= OP_SEXT) ||
          (node->op >= OP_SELECT && node->op <= OP_UMAX));
}

/* Sizes are positive, and far from any overflow. */
static double value_of(const Search *search, const Expr *expr) {
  if (!expr->count) return expr->symbol ? search->values[expr->symbol->index] : (double)expr_signed_value(expr);
  double a = value_of(search, expr->operands[0]), b = expr->count > 1 ? value_of(search, expr->operands[1]) : 0;
  switch (expr->op) {
  case OP_ADD: return a + b;
  case OP_SUB: return a - b;
  case OP_MUL: return a * b;
  case OP_SMIN:
  case OP_UMIN: return fmin(a, b);
  case OP_SMAX:
  case OP_UMAX: return fmax(a, b);
  case OP_ICMP: return (expr->bits & (a < b ? COMPARE_LESS : a > b ? COMPARE_GREATER : COMPARE_EQUAL)) != 0;
  case OP_SELECT:
  case OP_CHOOSE: return a != 0 ? b : value_of(search, expr->operands[2]);
  default: return a;
  }
}

static bool is_choice(const Symbol *symbol) {
  return symbol->kind == SYMBOL_DERIVED && !symbol->product && symbol->definition->op >= OP_SELECT &&
         symbol->definition->op <= OP_UMAX;
}

static bool has_open_choice(const Search *search, const Poly *poly) {
  EACH(term, *poly)
    for (int i = 0; i < term.degree; i++)
      if (!search->is_set[term.variables[i]] && is_choice(search->state->symbols.items[term.variables[i]])) return true;
  return false;
}

static void find_followers(Search *search) {
  enum { LONGEST = 12 };
  EACH(symbol, search->state->symbols) {
    ExprList nodes = is_choice(symbol) && !search->is_set[symbol->index] ? expr_nodes(search->state, symbol->definition)
                                                                         : (ExprList){0};
    bool follows = nodes.count && nodes.count <= LONGEST;
    EACH(node, nodes) follows &= is_plain_arithmetic(node) && (!node->symbol || search->is_set[node->symbol->index]);
    if (follows) PUSH(search->state->arena, search->followers, symbol);
    search->is_set[symbol->index] |= follows;
  }
}

static void add_sizes(Search *search, AffList extents, bool takes_choices) {
  for (int most = 1; most <= MAX_DEGREE; most++)
    EACH(extent, extents) {
      const Poly *poly = state_poly(search->state, extent);
      if (poly && search->count < MAX_SIZES && unset_symbols(search, poly) <= most &&
          (takes_choices || !has_open_choice(search, poly)))
        add_size(search, extent, poly);
    }
}

static void choose_sizes(Search *search) {
  State *state = search->state;
  AffList extents = extents_of(state, LOOP_COUNTED);
  search->is_set = NEW_ARRAY(state->arena, bool, state->symbols.count + 1);
  search->values = NEW_ARRAY(state->arena, double, state->symbols.count + 1);
  /* What an inspector finds is the width of a border. */
  EACH(symbol, state->symbols) search->values[symbol->index] = symbol->kind == SYMBOL_INSPECTED ? 1 : UNKNOWN_VALUE;
  add_sizes(search, extents, false);
  find_followers(search);
  add_sizes(search, extents, true);
  EACH(extent, extents) {
    const Poly *poly = state_poly(state, extent);
    if (poly && search->count < MAX_SIZES && unset_symbols(search, poly) == 1) add_remainder(search, extents, extent);
  }
  /* What also bounds a while loop is no mere border, or that loop would never run. */
  extents = extents_of(state, LOOP_WHILE);
  EACH(extent, extents) {
    const Poly *poly = state_poly(state, extent);
    for (int t = 0; poly && t < poly->count; t++) {
      double *value = poly->items[t].degree == 1 ? &search->values[poly->items[t].variables[0]] : NULL;
      if (value && poly->items[t].coefficient > 0) *value = fmax(*value, NOMINAL_WHILE_TRIPS);
    }
  }
}

/* An array of a constant shape bounds the loops over it, by a check that their subscripts stay in its rows. */
static void bound_sizes(Search *search) {
  State *state = search->state;
  isl_set *allowed = isl_set_from_params(COPY(state->likely_sizes ? state->likely_sizes : state->context));
  EACH(size, search->crossing->sizes)
    allowed = isl_set_intersect(allowed,
                                isl_pw_aff_nonneg_set(isl_pw_aff_from_aff(isl_aff_add_constant_si(COPY(size), -FEW))));
  EACH(check, state->checks) {
    if (check->kind != CHECK_SYMBOLS) continue;
    isl_set *rest =
        isl_set_coalesce(isl_set_subtract(COPY(allowed), isl_set_from_params(isl_set_params(COPY(check->violation)))));
    bool is_simple = isl_set_n_basic_set(rest) == 1 && !set_is_empty(rest);
    isl_set_free(is_simple ? allowed : rest);
    if (is_simple) allowed = rest;
  }
  for (int k = 0; k < search->count; k++) {
    isl_set *values = isl_set_apply(COPY(allowed), isl_map_from_aff(COPY(search->crossing->sizes.items[k])));
    isl_val *most = isl_set_dim_max_val(values, 0);
    bool is_bounded = isl_val_is_int(most) == isl_bool_true && isl_val_cmp_si(most, INT32_MAX) < 0;
    /* Programs mostly fill such an array, but for a border. */
    search->sizes[k].most = is_bounded ? isl_val_get_num_si(most) * 7 / 8 : INT64_MAX;
    isl_val_free(most);
  }
  isl_set_free(allowed);
}

static void set_products(Search *search) {
  EACH(symbol, search->state->symbols)
    if (symbol->kind == SYMBOL_DERIVED && symbol->product)
      search->values[symbol->index] = poly_value(symbol->product, search->values);
}

static void set_sizes(Search *search, const int64_t *sizes) {
  for (int k = 0; k < search->count; k++) {
    double *pivot = &search->values[search->sizes[k].pivot];
    *pivot = 0;
    double start = poly_value(search->sizes[k].poly, search->values);
    *pivot = 1;
    double slope = poly_value(search->sizes[k].poly, search->values) - start;
    *pivot = slope != 0 ? ceil(((double)sizes[k] - start) / slope) : (double)sizes[k];
    if (slope < 0) *pivot = fmax(*pivot, search->sizes[k].earliest);
    EACH(symbol, search->followers) search->values[symbol->index] = value_of(search, symbol->definition);
    EACH(tie, search->ties) search->values[tie.symbol] -= poly_value(tie.poly, search->values) / tie.coefficient;
  }
  set_products(search);
}

static double guard_cycles(Search *search, const Model *original) {
  State *state = search->state;
  /* A single loop needs no more registers and frame than the loops that it replaces. */
  double cycles = scope_loops(state, state->root).count == 1 && scope_loops(state, state->lifted).count > 1
                      ? TUNING.entry / 2
                      : TUNING.entry;
  EACH(check, state->checks) {
    cycles += TUNING.check * (check->kind == CHECK_SYMBOLS ? 0.3 : 1);
    if (check->inspector) cycles += model_cycles(model_of(state, check->inspector, false), NULL, search->values);
    EACH(container, check->containers)
      cycles += (scope_writes(state->lifted, container) ? TUNING.row_check : TUNING.read_row_check) *
                rows_in_use(original, container);
  }
  return cycles;
}

static const int64_t grid[] = {1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 4096, 1 << 16, 1 << 20, 1 << 23};

/* Adds the point at those sizes, and gives its gain; 0 if no run lasts that long. */
static double evaluate(Search *search, const int64_t *sizes) {
  const double most_cycles = 1e13;
  State *state = search->state;
  Point point = {.volume = 1};
  for (int k = 0; k < search->count; k++) point.volume *= (double)(point.sizes[k] = sizes[k]);
  if (point.volume > 1e11) return 0;
  set_sizes(search, point.sizes);
  EACH(demand, search->demands)
    if (poly_value(demand, search->values) < 0) return 0;
  Model *original = model_of(state, state->lifted, true);
  double before = model_cycles(original, NULL, search->values);
  if (before > most_cycles) return 0;
  point.busy = busy_tasklets(original);
  double after = model_cycles(model_of(state, state->root, false), original, search->values);
  point.gain = before / (search->doubt * after + guard_cycles(search, original));
  PUSH(state->arena, search->points, point);
  return point.gain;
}

static void add_point(Search *search, uint64_t number) {
  int64_t sizes[MAX_SIZES];
  for (int k = 0; k < search->count; k++, number /= LENGTH(grid)) {
    uint64_t g = number % LENGTH(grid);
    if (g && grid[g - 1] >= search->sizes[k].most) return;
    sizes[k] = MIN(grid[g], search->sizes[k].most);
  }
  evaluate(search, sizes);
}

static void sample_points(Search *search) {
  uint64_t all = 1, cube = 0;
  for (int k = 0; k < search->count; k++) cube += all, all *= LENGTH(grid);
  for (uint64_t g = 0; g < LENGTH(grid) && all > MAX_POINTS; g++) add_point(search, g * cube);
  /* A stride that shares no factor with the grid's length visits each point once, and soon some of each kind. */
  uint64_t stride = (uint64_t)(0.618034 * (double)all) / LENGTH(grid) * LENGTH(grid) + 7;
  int wanted = search->count <= 3 ? 3 * MAX_POINTS : 2 * MAX_POINTS;
  for (uint64_t n = 0; n < all && search->points.count < wanted; n++) add_point(search, n * stride % all);
}

/* Nobody runs a program at sizes for which much of it has nothing to do, so a gain there is no reason for a rewrite. */
static void discount_idle_points(Search *search) {
  int most = 0;
  EACH(point, search->points) most = MAX(most, point.busy);
  for (Point *point = search->points.items; point < search->points.items + search->points.count; point++)
    point->is_covered = 4 * point->busy < 3 * most;
}

static bool holds(const SizeRange *range, const Point *point, int count) {
  for (int k = 0; k < count; k++)
    if (point->sizes[k] < range->least[k] || point->sizes[k] > range->most[k]) return false;
  return point->volume >= (double)range->volume;
}

/* Takes the wider range if no point in it gains less than that. */
static bool widen_above(const Search *search, SizeRange *range, SizeRange wider, double least) {
  for (const Point *point = search->points.items; point < search->points.items + search->points.count; point++)
    if (point->gain < least && holds(&wider, point, search->count)) return false;
  *range = wider;
  return true;
}

static bool widen(const Search *search, SizeRange *range, SizeRange wider) {
  return widen_above(search, range, wider, TUNING.least_tolerated);
}

static SizeRange with_point(SizeRange range, const Point *point, int count) {
  for (int k = 0; k < count; k++) {
    range.least[k] = MIN(range.least[k], point->sizes[k]);
    range.most[k] = MAX(range.most[k], point->sizes[k]);
  }
  range.volume = (int64_t)fmin((double)range.volume, point->volume);
  return range;
}

static void open_ends(const Search *search, SizeRange *range) {
  for (int k = 0; k < search->count; k++) {
    SizeRange wider = *range;
    wider.most[k] = INT64_MAX;
    widen(search, range, wider);
  }
}

static SizeRange one_step_down(SizeRange range, int k) {
  int64_t least = range.least[k];
  for (int g = 1; g < LENGTH(grid); g++)
    if (grid[g - 1] < least) range.least[k] = grid[g - 1];
  range.volume = range.volume * range.least[k] / least;
  return range;
}

/* With many sizes the samples lie far apart, so the range's least corner is followed down for as long as it gains. */
static void follow_corner(Search *search, SizeRange *range) {
  for (int k = 0; k < search->count; k++)
    while (range->least[k] > 1) {
      SizeRange wider = one_step_down(*range, k);
      if (evaluate(search, wider.least) < TUNING.least_gain ||
          !widen_above(search, range, wider,
                       0.9 / (search->doubt * doubt_of_size(model_of(search->state, search->state->lifted, true)))))
        break;
    }
}

/* Between a point that gains and the next smaller one, which does not lose, the rewrite is taken to gain too. */
static void reach_down(const Search *search, SizeRange *range) {
  for (int k = 0; k < search->count; k++) {
    if (range->least[k] <= 1) continue;
    SizeRange wider = one_step_down(*range, k);
    if (widen(search, range, wider) && range->least[k] > 1) range->least[k]++;
  }
}

static bool is_wanted(const Point *point) { return point->gain >= TUNING.least_gain && !point->is_covered; }

static double least_size(const Search *search, const Point *point) {
  double least = INFINITY;
  for (int k = 0; k < search->count; k++) least = fmin(least, (double)point->sizes[k]);
  return least;
}

/* Programs that take long mostly have all their sizes large, so a range may grow from there. Where one size is the
 * width of a window, the gains lie elsewhere. */
typedef enum { LARGEST_FIRST, BEST_FIRST } Order;

static Point *next_point(Search *search, const Table *tried, Order order) {
  Point *best = NULL;
  for (Point *point = search->points.items; point < search->points.items + search->points.count; point++) {
    if (!is_wanted(point) || table_get(tried, point)) continue;
    double own = least_size(search, point), other = best ? least_size(search, best) : 0;
    bool is_tied = own == other || order == BEST_FIRST;
    if (!best || (is_tied ? point->gain > best->gain : own > other)) best = point;
  }
  return best;
}

typedef struct {
  SizeRange range;
  VEC(Point *) points;
  double worth;
} Draft;

/* Few programs have several sizes of which one is huge. */
static double worth_of(const Search *search, const Point *point) {
  enum { USUAL = 1024 };
  double worth = log(point->gain);
  for (int k = 0; k < search->count; k++) worth /= point->sizes[k] > USUAL ? 4 : 1;
  return worth;
}

static Draft grow_range(Search *search, Order order) {
  Table tried = {0};
  Draft draft = {.range.volume = 1 << 30};
  SizeRange *range = &draft.range;
  for (int k = 0; k < search->count; k++) range->least[k] = INT64_MAX;
  for (Point *point; (point = next_point(search, &tried, order));) {
    bool is_first = table_add(search->state->arena, &tried, point) && tried.count == 1;
    if (!holds(range, point, search->count) && !widen(search, range, with_point(*range, point, search->count)))
      continue;
    if (is_first && order == LARGEST_FIRST) open_ends(search, range);
    PUSH(search->state->arena, draft.points, point);
    draft.worth += worth_of(search, point);
  }
  return draft;
}

static void draw_range(Search *search) {
  Draft draft = grow_range(search, LARGEST_FIRST);
  if (search->crossing->ranges.count) {
    Draft other = grow_range(search, BEST_FIRST);
    if (other.worth > draft.worth) draft = other;
  }
  SizeRange range = draft.range;
  int covered = draft.points.count;
  EACH(point, draft.points) point->is_covered = true;
  open_ends(search, &range);
  if (covered && search->count > 3) follow_corner(search, &range);
  if (covered) reach_down(search, &range);
  /* A gain for loops that hardly run is not worth a second copy of them. */
  for (int k = 0; k < search->count && !search->crossing->ranges.count; k++)
    if (range.most[k] < FEW && search->sizes[k].most >= FEW) return;
  /* A further range must be worth its test. */
  if (covered > (search->crossing->ranges.count ? search->points.count / 25 : 0))
    PUSH(search->state->arena, search->crossing->ranges, range);
}

static void note_gains(Search *search) {
  Text text = {.arena = search->state->arena};
  for (int g = 0; g < LENGTH(grid); g++) {
    const Point *found = NULL;
    for (int p = 0; p < search->points.count; p++) {
      const Point *point = &search->points.items[p];
      bool is_cube = true;
      for (int k = 0; k < search->count; k++) is_cube &= point->sizes[k] == grid[g];
      if (is_cube) found = point;
    }
    if (found && (search->count || !g)) text_add(&text, "%s%.1f", text.length ? ", " : "", found->gain);
    if (found && search->count) text_add(&text, " at %d", (int)grid[g]);
  }
  search->crossing->gains = text_string(&text);
}

/* A geometric mean. Where the guard would refuse, nothing is gained or lost. */
static double typical_gain(Search *search) {
  static const int64_t large[] = {64, 256, 1024, 1 << 16};
  double sum = 0;
  int count = 0;
  for (int g = 0; g < LENGTH(large); g++) {
    int64_t sizes[MAX_SIZES];
    for (int k = 0; k < search->count; k++) sizes[k] = MIN(large[g], search->sizes[k].most);
    double gain = evaluate(search, sizes);
    sum += log(fmax(1, gain));
    count += gain > 0;
  }
  return exp(sum / MAX(1, count));
}

static bool has_picked_read(const Tasklet *tasklet) {
  EACH(node, tasklet->nodes)
    if (node->memlet && !memlet_is_affine(node->memlet)) return true;
  return false;
}

/* The model knows neither how often a condition holds, nor where the elements lie that data picks. */
static double share_left_to_data(State *state) {
  double all = 0, irregular = 0;
  bool still_picks = false;
  TaskletList tasklets = scope_tasklets(state, state->root);
  EACH(tasklet, tasklets) still_picks |= has_picked_read(tasklet);
  SiteList sites = scope_sites(state, state->lifted);
  EACH(site, sites) {
    const Tasklet *tasklet = site->tasklet;
    bool is_regular = tasklet_always_runs(tasklet) && tasklet->write && memlet_is_affine(tasklet->write);
    is_regular &= !still_picks || !has_picked_read(tasklet);
    double work = site_instances(site) * (1 + expr_cost(state, tasklet->value));
    all += work;
    irregular += is_regular || (counts_in_bins(tasklet) && !tasklet->predicate) ? 0 : work;
  }
  return all > 0 ? irregular / all : 0;
}

/* LLVM may unroll short loops into one block, and find vectors of its own in it that no loop shows. */
static bool vectorizes_small_block(State *state) {
  const Site *site = hottest_site(state, state->lifted);
  int short_loops = 0;
  for (int d = 0; site && d < site->tasklet->depth; d++)
    short_loops += site->loops[d]->loop == LOOP_COUNTED && site->loops[d]->trips <= UNROLLED_TRIPS &&
                   has_constant_bounds(state, site->tasklet, d, false);
  bool has_vectors = false;
  ScopeList loops = scope_loops(state, state->root);
  EACH(loop, loops) has_vectors |= loop->gang || scope_is_lanes(loop);
  return short_loops >= 2 && has_vectors;
}

const Crossing *find_crossing(State *state) {
  Search search = {state, .crossing = NEW(state->arena, Crossing)};
  search.doubt =
      1 + TUNING.doubt_of_data * share_left_to_data(state) + TUNING.doubt_of_unrolling * vectorizes_small_block(state);
  find_demands(&search);
  choose_sizes(&search);
  bound_sizes(&search);
  model_of(state, state->lifted, true);
  model_of(state, state->root, false);
  if (budget_failed(state->isl)) return search.crossing;
  sample_points(&search);
  discount_idle_points(&search);
  note_gains(&search);
  for (int r = 0; r < MAX_RANGES; r++) draw_range(&search);
  search.crossing->typical_gain = typical_gain(&search);
  return search.crossing;
}
