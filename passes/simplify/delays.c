/* Stops an array from being shifted in each iteration, as the delay line of a filter is. A window slides over a longer
 * transient in its place, so that the iterations no longer wait for each other:
 *
 *   for i: { for k = m - 1 down to 1: z[k] = z[k - 1];         for i: { line[i + 1] = x[i];
 *            z[0] = x[i];                                 =>            for k: y[i] += h[k] * line[i + 1 - k]; }
 *            for k: y[i] += h[k] * z[k]; }
 *
 * When iteration i begins, z[k] lies at line[i - k]. Once it has been written, it lies at line[i + 1 - k], which for
 * the shift is where its value is already. The array is copied in and back for each strip of iterations, so that the
 * line stays in the cache. */
#include "sluice/passes.h"

typedef struct {
  State *state;
  const Scope *loop;
  SiteList sites;
  const Site *shift, *taking; /* The latter reads what the former writes; a memmove makes them two. */
  int direction;              /* 1 if the values move to higher subscripts, else -1. */
  isl_map *elements;          /* From the iterations around the loop to those of the delay line. */
  Container *line;
} Delay;

static const Container *array_of(const Delay *delay) { return delay->shift->tasklet->write->container; }

/* From the first `depth` counters to the elements that the memlet touches. */
static isl_map *touched(State *state, const Tasklet *tasklet, const Memlet *memlet, int depth) {
  isl_map *relation = memlet_relation(state, memlet, tasklet->domain);
  return KEEP(state->arena, isl_map_project_out(relation, isl_dim_in, depth, tasklet->depth - depth));
}

static bool is_plain_copy(const Tasklet *tasklet) {
  return tasklet->write && tasklet_always_runs(tasklet) && tasklet->value->memlet && memlet_is_affine(tasklet->write) &&
         memlet_is_affine(tasklet->value->memlet);
}

/* The copy that has read the value first, with the same counters. */
static const Site *first_reader(const Delay *delay, const Site *site) {
  const Memlet *read = site->tasklet->value->memlet;
  if (!read->container->is_value) return site;
  const Site *reader = NULL;
  EACH(other, delay->sites) {
    if (!tasklet_writes(other->tasklet, read->container)) continue;
    if (reader || other->tasklet->write != read || !is_plain_copy(other->tasklet)) return NULL;
    reader = other;
  }
  if (!reader || !set_is_equal(reader->tasklet->domain, site->tasklet->domain)) return NULL;
  int depth = delay->loop->depth + 1;
  isl_map *element = KEEP(delay->state->arena, memlet_relation(delay->state, read, site->tasklet->domain));
  return reader->position[depth] < site->position[depth] && isl_map_is_injective(element) == isl_bool_true ? reader
                                                                                                           : NULL;
}

static bool find_shift(Delay *delay, const Site *site) {
  State *state = delay->state;
  const Tasklet *tasklet = site->tasklet;
  if (tasklet->depth != delay->loop->depth + 2 || !is_plain_copy(tasklet) || tasklet->write->container->is_value)
    return false;
  delay->shift = site;
  delay->taking = first_reader(delay, site);
  const Memlet *to = tasklet->write, *from = delay->taking ? delay->taking->tasklet->value->memlet : NULL;
  if (!from || from->container != to->container || memlet_uses_dim(state, to, delay->loop->depth)) return false;
  int64_t distance = 0;
  for (int d = 0; d < to->container->rank; d++) {
    isl_pw_aff *difference = isl_pw_aff_sub(COPY(to->subscripts[d].affine), COPY(from->subscripts[d].affine));
    isl_aff *only = KEEP(state->arena, pw_aff_single(KEEP(state->arena, difference)));
    if (distance || !only || isl_aff_is_cst(only) != isl_bool_true ||
        !val_to_int(isl_aff_get_constant_val(only), &distance))
      return false;
  }
  delay->direction = (int)distance;
  return distance == 1 || distance == -1;
}

static bool meet(isl_map *a, isl_map *b) { return !map_was_empty(isl_map_intersect(COPY(a), COPY(b))); }

static __isl_give isl_map *moved(const Delay *delay, isl_map *elements) {
  int rank = array_of(delay)->rank;
  return isl_map_preimage_range_multi_aff(COPY(elements),
                                          state_offset(delay->state, rank, rank - 1, -delay->direction));
}

static isl_set *iterations_of(State *state, const Scope *loop) {
  isl_set *all = isl_set_empty(state_space(state, loop->depth + 1));
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets) all = isl_set_union(all, set_at_depth(COPY(tasklet->domain), loop->depth + 1));
  return KEEP(state->arena, isl_set_coalesce(all));
}

/* Tells whether each iteration writes all of the line: by the shift, and at the end that this leaves free. */
static bool find_elements(Delay *delay) {
  State *state = delay->state;
  int dim = delay->loop->depth;
  const Tasklet *taking = delay->taking->tasklet;
  isl_map *taken = touched(state, taking, taking->value->memlet, dim + 1);
  isl_map *written = touched(state, delay->shift->tasklet, delay->shift->tasklet->write, dim + 1), *shifted = written;
  isl_map *fresh = KEEP(state->arena, isl_map_empty(isl_map_get_space(written)));
  EACH(site, delay->sites) {
    const Tasklet *tasklet = site->tasklet;
    isl_map *own = site != delay->shift && tasklet_writes(tasklet, array_of(delay))
                       ? touched(state, tasklet, tasklet->write, dim + 1)
                       : NULL;
    if (!own || (!meet(own, taken) && !meet(own, shifted))) continue;
    if (!tasklet_always_runs(tasklet) || !memlet_is_affine(tasklet->write)) return false;
    fresh = KEEP(state->arena, isl_map_union(COPY(fresh), COPY(own)));
  }
  written = KEEP(state->arena, isl_map_coalesce(isl_map_union(COPY(shifted), COPY(fresh))));
  delay->elements = KEEP(state->arena, isl_map_coalesce(isl_map_project_out(COPY(written), isl_dim_in, dim, 1)));
  isl_set *iterations = iterations_of(state, delay->loop);
  isl_map *always = isl_map_intersect_domain(isl_map_add_dims(COPY(delay->elements), isl_dim_in, 1), COPY(iterations));
  isl_set *range = isl_set_from_basic_set(isl_set_simple_hull(isl_set_remove_divs(COPY(iterations))));
  isl_set *runs = set_at_depth(set_at_depth(COPY(iterations), dim), dim + 1);
  /* All lie in one row, whose other subscripts can then go. */
  int rank = array_of(delay)->rank;
  isl_map *rows = KEEP(state->arena, isl_map_project_out(COPY(delay->elements), isl_dim_out, rank - 1, 1));
  return set_is_subset(KEEP(state->arena, isl_set_intersect(range, runs)), iterations) &&
         isl_map_is_subset(KEEP(state->arena, always), written) == isl_bool_true &&
         isl_map_is_single_valued(rows) == isl_bool_true && isl_map_is_subset(taken, written) == isl_bool_true &&
         !meet(fresh, KEEP(state->arena, moved(delay, written))) && !meet(fresh, shifted);
}

typedef enum { USE_OUTSIDE, USE_OLD, USE_NEW, USE_MIXED } Use;

/* Whether the read finds its elements as the iteration did, or as it has written them. */
static Use use_of(const Delay *delay, const Site *site, const Memlet *memlet, bool is_write) {
  State *state = delay->state;
  const Tasklet *tasklet = site->tasklet;
  isl_map *own = touched(state, tasklet, memlet, delay->loop->depth);
  if (!meet(own, delay->elements)) return USE_OUTSIDE;
  if (!memlet_is_affine(memlet) || isl_map_is_subset(own, delay->elements) != isl_bool_true) return USE_MIXED;
  if (is_write) return USE_NEW;
  isl_set *after = isl_set_empty(isl_set_get_space(tasklet->domain));
  EACH(writer, delay->sites) {
    if (!tasklet_writes(writer->tasklet, memlet->container)) continue;
    isl_map *pairs = writes_meeting(state, writer->tasklet, tasklet, memlet);
    int depth = delay->loop->depth + 1;
    after = isl_set_union(after, isl_map_range(runs_before(map_equate_outer(pairs, depth), writer, site, depth)));
  }
  KEEP(state->arena, after);
  return set_is_empty(after) ? USE_OLD : set_is_subset(tasklet->domain, after) ? USE_NEW : USE_MIXED;
}

/* The element's place at the beginning of that iteration. */
static const Memlet *place_in_line(const Delay *delay, const Memlet *element, __isl_take isl_pw_aff *iteration) {
  State *state = delay->state;
  int dim = delay->line->rank - 1, depth = isl_pw_aff_dim(iteration, isl_dim_in);
  Subscript subscripts[MAX_RANK] = {0};
  for (int d = 0; d < dim; d++)
    subscripts[d].affine = KEEP(state->arena, isl_pw_aff_from_aff(state_counter(state, depth, d)));
  isl_pw_aff *position = COPY(element->subscripts[element->container->rank - 1].affine);
  subscripts[dim].affine =
      KEEP(state->arena, (delay->direction > 0 ? isl_pw_aff_sub : isl_pw_aff_add)(iteration, position));
  return memlet_create(state, delay->line, subscripts);
}

static const Memlet *in_line(const Delay *delay, const Tasklet *tasklet, const Memlet *memlet, Use use) {
  isl_aff *counter = state_counter(delay->state, tasklet->depth, delay->loop->depth);
  return place_in_line(delay, memlet, isl_pw_aff_from_aff(isl_aff_add_constant_si(counter, use == USE_NEW)));
}

typedef struct {
  Delay *delay;
  const Site *site;
  bool is_mixed;
} Moving;

static const Expr *read_line(Rewrite *rewrite, const Expr *expr) {
  Moving *job = rewrite->user;
  if (!expr->memlet || expr->memlet->container != array_of(job->delay)) return expr;
  Use use = use_of(job->delay, job->site, expr->memlet, false);
  job->is_mixed |= use == USE_MIXED;
  return use == USE_OUTSIDE || use == USE_MIXED
             ? expr
             : expr_read(rewrite->state, in_line(job->delay, job->site->tasklet, expr->memlet, use));
}

static const Scope *use_line(State *state, const Tasklet *tasklet, void *user) {
  Moving *job = user;
  const Container *array = array_of(job->delay);
  job->site = site_of(job->delay->sites, tasklet);
  if (job->site == job->delay->shift) return NULL;
  if (!tasklet_reads(tasklet, array) && !tasklet_writes(tasklet, array)) return scope_tasklet(state, tasklet);
  Use use = tasklet_writes(tasklet, array) ? use_of(job->delay, job->site, tasklet->write, true) : USE_OUTSIDE;
  job->is_mixed |= use == USE_MIXED;
  Tasklet model = *tasklet_rewrite(&(Rewrite){state, job, .expr = read_line}, tasklet);
  if (use == USE_NEW) model.write = in_line(job->delay, tasklet, tasklet->write, use);
  return scope_tasklet(state, tasklet_create(state, model));
}

static const Scope *transfer(const Delay *delay, bool is_back) {
  State *state = delay->state;
  const Container *array = array_of(delay);
  int dim = delay->loop->depth, depth = dim + array->rank, dims[MAX_DEPTH];
  for (int d = 0; d < array->rank; d++) dims[d] = dim + d;
  isl_map *counters = isl_map_move_dims(isl_map_from_domain(COPY(iterations_of(state, delay->loop))), isl_dim_out, 0,
                                        isl_dim_in, dim, 1);
  isl_pw_aff *iteration = is_back ? isl_pw_aff_add_constant_val(isl_map_dim_max(counters, 0), isl_val_one(state->isl))
                                  : isl_map_dim_min(counters, 0);
  const Memlet *outside = memlet_of_counters(state, array, depth, dims),
               *inside = place_in_line(delay, outside, isl_pw_aff_add_dims(iteration, isl_dim_in, array->rank));
  isl_set *domain = KEEP(state->arena, set_tidy(isl_set_flatten(isl_map_wrap(COPY(delay->elements)))));
  Tasklet copy = {domain, is_back ? outside : inside, expr_read(state, is_back ? inside : outside),
                  .location = delay->loop->location};
  const Tasklet *tasklet = domain ? tasklet_restrict(state, tasklet_create(state, copy), COPY(domain)) : NULL;
  return tasklet ? drop_single_iterations(state, in_element_loops(state, tasklet, dim), false) : NULL;
}

/* What stands around the loop, and the loop itself, as its shifts go one by one. */
typedef struct {
  const Scope *before, *loop, *after;
} Sliding;

static bool slide_window(Delay *delay, Sliding *sliding) {
  State *state = delay->state;
  const Container *array = array_of(delay);
  const Scope *loop = delay->loop;
  if (loop->depth + array->rank >= MAX_RANK || !find_elements(delay) ||
      use_of(delay, delay->taking, delay->taking->tasklet->value->memlet, false) != USE_OLD)
    return false;
  /* The strips share one line, so that they stay in their order. */
  delay->line = state_add_container(state, STORAGE_TRANSIENT, array->type, loop->depth,
                                    arena_format(state->arena, "%s.line", array->name));
  delay->line->is_value = delay->line->is_panel = true;
  Moving job = {.delay = delay};
  loop = scope_map(state, loop, 0, use_line, &job);
  if (job.is_mixed) return false;
  sliding->before = scope_pair(state, sliding->before, transfer(delay, false));
  sliding->after = scope_pair(state, sliding->after, transfer(delay, true));
  sliding->loop = loop;
  state_remark(state, REMARK_PASSED, "DelayLine", delay->shift->tasklet->location,
               "'%s' is not shifted in each iteration of the loop over '%s': a window slides over its values",
               array->name, loop->name);
  return true;
}

static bool slide_any_window(State *state, Sliding *sliding) {
  Delay delay = {state, sliding->loop, .sites = scope_sites(state, sliding->loop)};
  EACH(site, delay.sites)
    if (find_shift(&delay, site) && slide_window(&delay, sliding)) return true;
  return false;
}

static bool writes_line(TaskletList group) {
  EACH(tasklet, group)
    if (tasklet->write && tasklet->write->container->is_panel) return true;
  return false;
}

/* Two loops, of which the first fills the lines. A vector could not be forwarded from the store of its last element. */
static const Scope *with_lines_filled_first(State *state, const Scope *loop) {
  GroupList groups = find_groups(state, loop, false);
  TaskletList halves[2] = {0};
  const Scope *early = NULL;
  for (int g = groups.count - 1; g >= 0; g--) {
    const Scope *part = distribute_loop(state, loop, (GroupList){&groups.items[g], 1, 1});
    bool is_early = writes_line(groups.items[g]) || (early && scopes_conflict(state, part, early));
    if (is_early) early = scope_pair(state, part, early);
    EACH(tasklet, groups.items[g]) PUSH(state->arena, halves[!is_early], tasklet);
  }
  return halves[0].count && halves[1].count ? distribute_loop(state, loop, (GroupList){halves, 2, 2}) : NULL;
}

/* With feedback, as in a recursive or an adaptive filter, the iterations wait for each other all the same. */
static bool has_feedback(State *state, const Scope *parts) {
  ScopeList loops = scope_items(state, parts);
  EACH(loop, loops)
    if (!scope_is_innermost(loop) && loop_carries(state, loop, CARRIES_MEMORY, NULL)) return true;
  return false;
}

static bool remove_shifts(State *state, const Scope *loop) {
  enum { STRIP = 1024, STRIP_FOR_TESTS = 40 };
  Delay delay = {state, loop, .sites = scope_sites(state, loop)};
  bool has_shift = false;
  EACH(site, delay.sites) has_shift = has_shift || (site->tasklet->depth < MAX_RANK && find_shift(&delay, site));
  if (!has_shift || loop->trips <= 4 * TINY_LOOP || hottest_site(state, loop)->tasklet->may_be_cut) return false;
  const Scope *strips =
      apply_step(state, (Step){STEP_TILE, loop, .number = state->options->force ? STRIP_FOR_TESTS : STRIP}).result;
  Sliding sliding = {.loop = strips ? strips->children.items[0] : NULL};
  while (sliding.loop && slide_any_window(state, &sliding)) {
  }
  if (!sliding.before || !sliding.loop) return false;
  const Scope *parts = with_lines_filled_first(state, sliding.loop);
  if (!parts || has_feedback(state, parts)) return false;
  const Scope *body = scope_pair(state, scope_pair(state, sliding.before, parts), sliding.after);
  state->root = scope_replace(state, state->root, strips, scope_loop(state, strips, strips->depth, body));
  state->is_beyond_scripts = true;
  state_propose(state);
  return true;
}

void slide_delay_lines(State *state) {
  /* Scripts name the loop that shifts. */
  if (!state->is_scripted && state->may_use_heap) visit_loops(state, remove_shifts);
}
