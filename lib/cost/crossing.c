/* Finds the sizes at which a new schedule, with its guard, is faster than the original.
 *
 * The sizes are the trips of the source's loops. Both models are evaluated on a grid of them, and a few ranges are
 * drawn around the points that gain, so that they hold no point that loses. The guard then needs only a few
 * comparisons. */
#include "sizes.h"

#include <math.h>

enum { MAX_POINTS = 400, MAX_RANGES = 3 };

typedef struct {
  int64_t sizes[MAX_SIZES];
  double volume, gain;
  int busy; /* The tasklets of the original that have work. */
  bool is_covered;
} Point;

typedef struct {
  State *state;
  Crossing *crossing;
  Sizing sizing;
  int count;    /* Of the sizes. */
  double doubt; /* The factor by which the new code may be slower than the model knows. */
  VEC(Point) points;
} Search;

static double guard_cycles(Search *search, const Model *original) {
  State *state = search->state;
  /* A single loop needs no more registers and frame than the loops that it replaces. */
  double cycles = scope_loops(state, state->root).count == 1 && scope_loops(state, state->lifted).count > 1
                      ? TUNING.entry / 2
                      : TUNING.entry;
  EACH(check, state->checks) {
    cycles += TUNING.check * (check->kind == CHECK_SYMBOLS ? 0.3 : 1);
    if (check->inspector) cycles += model_cycles(model_of(state, check->inspector, false), NULL, search->sizing.values);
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
  if (!set_sizes(&search->sizing, point.sizes)) return 0;
  Model *original = model_of(state, state->lifted, true);
  double before = model_cycles(original, NULL, search->sizing.values);
  if (before > most_cycles) return 0;
  point.busy = busy_tasklets(original);
  double after = model_cycles(model_of(state, state->root, false), original, search->sizing.values);
  point.gain = before / (search->doubt * after + guard_cycles(search, original));
  PUSH(state->arena, search->points, point);
  return point.gain;
}

static void add_point(Search *search, uint64_t number) {
  int64_t sizes[MAX_SIZES];
  for (int k = 0; k < search->count; k++, number /= LENGTH(grid)) {
    uint64_t g = number % LENGTH(grid);
    if (g && grid[g - 1] >= search->sizing.sizes[k].most) return;
    sizes[k] = MIN(grid[g], search->sizing.sizes[k].most);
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

/* The grid has wide gaps among the large sizes. A single size is halved into its gap for as long as it gains. */
static void halve_into_gap(Search *search, SizeRange *range) {
  int64_t below = one_step_down(*range, 0).least[0];
  for (int64_t half = range->least[0] / 2; half > below && evaluate(search, &half) >= TUNING.least_gain; half /= 2) {
    range->least[0] = half;
    range->volume = MIN(range->volume, half);
    search->points.items[search->points.count - 1].is_covered = true;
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
  if (covered && search->count == 1) halve_into_gap(search, &range);
  /* A gain for loops that hardly run is not worth a second copy of them. */
  for (int k = 0; k < search->count && !search->crossing->ranges.count; k++)
    if (range.most[k] < FEW && search->sizing.sizes[k].most >= FEW) return;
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
    for (int k = 0; k < search->count; k++) sizes[k] = MIN(large[g], search->sizing.sizes[k].most);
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
  search.sizing = choose_sizes(state);
  search.crossing->sizes = search.sizing.extents;
  search.count = search.sizing.count;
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
