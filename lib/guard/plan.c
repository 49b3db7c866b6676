/* Finds what the final schedule relies on, and adds the checks that establish it.
 *
 * The model treats containers as disjoint. That cannot matter for two of them if all uses of one come before all uses
 * of the other, both in the original code and in the final schedule. Every other pair that may overlap is checked. */
#include "sluice/guard.h"
#include "sluice/threads.h"

typedef struct {
  State *state;
  ScopeList nests;
  UnknownList unknowns;
  Table inspected; /* Containers that an inspector reads. */
} Planner;

static bool is_table_of(const Container *table, const Container *container) {
  return container->rows && (container->rows == table || is_table_of(table, container->rows));
}

static __isl_give isl_set *bounded_elements(State *state, const Container *container) {
  const Scope *root = state->with_fewer_picks ? state->with_fewer_picks : state->lifted;
  isl_set *elements = elements_used(state, root, container);
  return isl_set_is_bounded(elements) == isl_bool_false
             ? isl_set_intersect(elements, elements_in_reach(state, root, container))
             : elements;
}

static __isl_give isl_set *lifted_elements(State *state, const Container *container) {
  isl_set *elements = bounded_elements(state, container);
  /* Counters that data picked are now stored by a loop over all that it could pick. */
  EACH(copies, state->containers)
    if (copies->stands_for == container && scope_uses(state->root, copies))
      elements = isl_set_intersect(elements, elements_used(state, state->root, container));
  EACH(other, state->containers)
    if (is_table_of(container, other))
      elements = isl_set_union(elements, set_at_depth(bounded_elements(state, other), container->rank));
  EACH(check, state->checks)
    if (check->verdict) elements = isl_set_union(elements, elements_used(state, check->inspector, container));
  return elements;
}

const Footprint *footprint_of(State *state, const Container *container) {
  Footprint *footprint = table_get(&state->footprints, container);
  if (footprint) return footprint;
  footprint = NEW(state->arena, Footprint);
  footprint->points = KEEP(state->arena, isl_set_coalesce(lifted_elements(state, container)));
  memcpy((void *)footprint->stride, (const void *)container->stride, sizeof footprint->stride);
  table_put(state->arena, &state->footprints, container, footprint);
  return footprint;
}

/* Turns away the sizes at which subscripts have no bounds, if those are only sizes that nobody uses. */
static void exclude_unbounded_sizes(State *state, const Container *container, Footprint *footprint) {
  enum { SMALL = 16, LARGE = 1 << 20 };
  isl_set *unbounded = isl_set_empty(isl_space_params(isl_set_get_space(footprint->points)));
  SetList parts = set_parts(state->arena, footprint->points);
  EACH(part, parts)
    if (isl_set_is_bounded(part) != isl_bool_true) unbounded = isl_set_union(unbounded, isl_set_params(COPY(part)));
  unbounded = KEEP(state->arena, isl_set_coalesce(isl_set_remove_divs(unbounded)));
  isl_set *usual = COPY(unbounded);
  for (int i = 0; i < isl_set_dim(unbounded, isl_dim_param); i++)
    usual = isl_set_upper_bound_si(isl_set_lower_bound_si(usual, isl_dim_param, i, SMALL), isl_dim_param, i, LARGE);
  if (!set_was_empty(usual)) return;
  const char *failure = arena_format(state->arena, "the subscripts of '%s' may wrap around", container->name);
  state_add_check(state, CHECK_SYMBOLS, state->location, failure)->violation = unbounded;
  footprint->points =
      KEEP(state->arena,
           isl_set_coalesce(isl_set_intersect_params(COPY(footprint->points), isl_set_complement(COPY(unbounded)))));
}

/* The elements that lie within the variable which holds them, if its size is known. */
static __isl_give isl_set *within_variable(State *state, const Container *container) {
  int64_t bytes, offset, stride;
  isl_set *all = state_universe(state, container->rank);
  if (!poly_is_constant(container->original, &bytes) || !poly_is_constant(container->offset, &offset)) return all;
  isl_aff *place = KEEP(state->arena, aff_constant(state_space(state, container->rank), offset));
  for (int d = 0; d < container->rank; d++) {
    if (!poly_is_constant(container->stride[d], &stride)) return all;
    place = KEEP(state->arena, isl_aff_add(COPY(place), aff_scale(state_counter(state, container->rank, d), stride)));
  }
  all = isl_set_intersect(all, isl_aff_ge_set(COPY(place), aff_constant(state_space(state, container->rank), 0)));
  return isl_set_intersect(all, isl_aff_lt_set(COPY(place), aff_constant(state_space(state, container->rank), bytes)));
}

static void demand_footprint(Planner *planner, const Container *container) {
  State *state = planner->state;
  Footprint *footprint = (Footprint *)footprint_of(state, container);
  if (container->original && isl_set_is_bounded(footprint->points) == isl_bool_false)
    footprint->points =
        KEEP(state->arena, isl_set_intersect(COPY(footprint->points), within_variable(state, container)));
  if (isl_set_is_bounded(footprint->points) == isl_bool_false) exclude_unbounded_sizes(state, container, footprint);
  if (isl_set_is_bounded(footprint->points) == isl_bool_true) return;
  for (int d = 0; d < container->rank; d++) {
    isl_set *alone = isl_set_project_out(set_at_depth(COPY(footprint->points), d + 1), isl_dim_set, 0, d);
    bool is_bounded = isl_set_is_bounded(alone) == isl_bool_true;
    isl_set_free(alone);
    if (is_bounded || footprint->low[d]) continue;
    footprint->low[d] = state_add_container(state, STORAGE_OUTPUT, INDEX_TYPE, 0,
                                            arena_format(state->arena, "%s.least", container->name));
    footprint->high[d] = state_add_container(state, STORAGE_OUTPUT, INDEX_TYPE, 0,
                                             arena_format(state->arena, "%s.greatest", container->name));
    PUSH(state->arena, planner->unknowns, (Unknown){container, d, footprint->low[d], footprint->high[d]});
  }
}

typedef struct {
  int first, last;
} Span;

/* The nests of the final schedule that use the container. The guard counts as nest -1. */
static Span final_span(const Planner *planner, const Container *container) {
  Span span = {INT32_MAX, -2};
  bool is_table = false;
  EACH(other, planner->state->containers) is_table |= is_table_of(container, other);
  if (container->is_hoisted || is_table || table_get(&planner->inspected, container))
    span = (Span){-1, is_table ? INT32_MAX : -1};
  for (int i = 0; i < planner->nests.count; i++)
    if (scope_uses(planner->nests.items[i], container)) span = (Span){MIN(span.first, i), MAX(span.last, i)};
  return span;
}

static bool is_relied_on(const Planner *planner, const Container *a, const Container *b) {
  Span x = final_span(planner, a), y = final_span(planner, b);
  if (x.last < x.first || y.last < y.first) return false;
  return !(a->last_use < b->first_use && x.last < y.first) && !(b->last_use < a->first_use && y.last < x.first);
}

/* Whether `output` may be `input` itself: one tasklet reads each element only to overwrite it, then and now. */
static bool works_in_place(State *state, const Scope *root, const Container *input, const Container *output) {
  int depth, count = 0;
  SiteList sites = scope_sites(state, root), readers = sites_using(state, sites, input, &depth);
  EACH(site, sites) count += tasklet_writes(site->tasklet, output) || tasklet_reads(site->tasklet, output);
  const Tasklet *tasklet = readers.count == 1 ? readers.items[0]->tasklet : NULL;
  if (count != 1 || !tasklet || !tasklet_writes(tasklet, output) || !memlet_is_affine(tasklet->write)) return false;
  EACH(node, tasklet->nodes)
    if (node->memlet && (node->memlet->container == input || node->memlet->container == output) &&
        memlet_create(state, output, node->memlet->subscripts) != tasklet->write)
      return false;
  AccessList accesses = tasklet_accesses(state, tasklet);
  return isl_map_is_injective(accesses.items[accesses.count - 1].relation) == isl_bool_true;
}

static bool may_coincide(State *state, const Container *a, const Container *b) {
  if (a->rank != b->rank || a->rows || b->rows || a->base_count + b->base_count > 2 ||
      type_bytes(a->type) != type_bytes(b->type))
    return false;
  for (int d = 0; d < a->rank; d++)
    if (!poly_equal(a->stride[d], b->stride[d])) return false;
  if (scope_writes(state->lifted, a)) return !scope_writes(state->lifted, b) && may_coincide(state, b, a);
  /* The read must have stood beside the write in the source too, and not have been moved there by lifting. */
  return a->first_use == b->first_use && a->last_use == b->last_use && works_in_place(state, state->lifted, a, b) &&
         works_in_place(state, state->root, a, b);
}

static void check_pair(Planner *planner, const Container *a, const Container *b, Check **rows) {
  State *state = planner->state;
  if (state->product && (is_measured(state, a) || is_measured(state, b))) return;
  demand_footprint(planner, a);
  demand_footprint(planner, b);
  /* Rows that are only read need not be apart from each other, so each is tested by itself, with no sorting. */
  bool needs_sorting =
      (a->rows && (b->rows || scope_writes(state->lifted, a))) || (b->rows && scope_writes(state->lifted, b));
  if (needs_sorting) {
    if (!*rows)
      *rows = state_add_check(state, CHECK_ROWS, a->location,
                              arena_format(state->arena, "the rows of '%s' overlap", (a->rows ? a : b)->name));
    const Container *pair[] = {a, b};
    for (int i = 0; i < 2; i++) {
      bool is_new = true;
      EACH(listed, (*rows)->containers) is_new &= listed != pair[i];
      if (is_new) PUSH(state->arena, (*rows)->containers, pair[i]);
    }
    return;
  }
  const char *failure = a == b ? arena_format(state->arena, "the buffers '%s' overlap", a->name)
                               : arena_format(state->arena, "'%s' overlaps '%s'", a->name, b->name);
  Check *check =
      state_add_check(state, CHECK_APART, scope_writes(state->lifted, a) ? a->location : b->location, failure);
  check->first = a;
  check->second = b;
  check->may_coincide =
      a != b && !table_get(&planner->inspected, a) && !table_get(&planner->inspected, b) && may_coincide(state, a, b);
}

static void check_overlaps(Planner *planner) {
  State *state = planner->state;
  Check *rows = NULL;
  EACH(a, state->containers) {
    if (a->storage != STORAGE_MEMORY) continue;
    if ((a->rows || a->base_count > 1) && scope_writes(state->lifted, a)) check_pair(planner, a, a, &rows);
    EACH(b, state->containers)
      if (b->index > a->index && table_get(&a->may_overlap, b) && is_relied_on(planner, a, b))
        check_pair(planner, a, b, &rows);
  }
}

static void note_inspected(Planner *planner, const Scope *inspector, bool *is_new) {
  ContainerList read = scope_containers(planner->state, inspector);
  EACH(container, read)
    if (container->storage == STORAGE_MEMORY)
      *is_new |= table_add(planner->state->arena, &planner->inspected, container);
}

/* The guard reads the index arrays of scatters on threads, to look for duplicates. */
static void note_scatters(Planner *planner) {
  State *state = planner->state;
  ScopeList loops = scope_loops(state, state->root);
  EACH(loop, loops) {
    ThreadPlan plan = loop->is_threaded ? plan_threads(state, loop) : (ThreadPlan){0};
    EACH(scatter, plan.scatters) {
      ExprList nodes = expr_nodes(state, scatter.subscript);
      EACH(node, nodes)
        if (node->memlet) table_add(state->arena, &planner->inspected, node->memlet->container);
    }
  }
}

/* Whether what the inspector reads decides what else it reads. */
static bool follows_data(State *state, const Scope *inspector) {
  TaskletList tasklets = scope_tasklets(state, inspector);
  EACH(tasklet, tasklets)
    EACH(node, tasklet->nodes)
      if (node->memlet && node->memlet->container->storage == STORAGE_MEMORY &&
          (tasklet->may_be_cut || !memlet_is_affine(node->memlet)))
        return true;
  return false;
}

static bool is_tested_late(State *state, const Container *container) {
  const Footprint *footprint = footprint_of(state, container);
  bool is_late = container->rows != NULL;
  for (int d = 0; d < container->rank; d++) is_late |= footprint->low[d] != NULL;
  return is_late;
}

/* An inspector must not follow an index that the original would first have overwritten. The test against that comes
 * first, unless it needs an inspector itself. Gives the array of such indices, or null. */
static const Container *find_stale_index(State *state, const Scope *inspector) {
  ContainerList containers = follows_data(state, inspector) ? scope_containers(state, inspector) : (ContainerList){0};
  EACH(read, containers)
    EACH(written, state->containers)
      if (read->type.kind != TYPE_FLOAT && table_get(&read->may_see, written) && written->first_use <= read->last_use &&
          is_tested_late(state, written))
        return read;
  return NULL;
}

/* A type tag holds for the original's order. In another, it holds only if nothing else touches those bytes. */
static void drop_unproved_tags(State *state) {
  ContainerList used = scope_containers(state, state->root);
  EACH(container, state->containers)
    EACH(other, used)
      if (container->tbaa && other != container && other->storage == STORAGE_MEMORY &&
          container->storage == STORAGE_MEMORY && !known_apart(state, container, other))
        container->tbaa = NULL;
}

/* To test rows that lie behind two tables, the guard follows the entries of the first. Gives that table if the loops
 * might have changed them. */
static const Container *find_stale_table(const State *state) {
  EACH(container, state->containers)
    if (container->rows && container->rows->rows && container->rows->rows->may_see.count) return container->rows->rows;
  return NULL;
}

const char *plan_guard(State *state) {
  const Container *table = find_stale_table(state);
  if (table)
    return arena_format(state->arena,
                        "the loops may overwrite the pointers in '%s', which the guard would have to follow first",
                        table->name);
  Planner planner = {state, .nests = scope_items(state, state->root)};
  int first_check = state->checks.count;
  bool reads_more = true;
  EACH(check, state->checks) note_inspected(&planner, check->inspector, &reads_more);
  /* What an inspector reads must not be overwritten either, which may call for more footprints. */
  const Scope *inspector = NULL, *order_test = NULL;
  const Container *verdict = state_add_container(state, STORAGE_OUTPUT, BOOL_TYPE, 0, "unordered");
  note_scatters(&planner);
  while (reads_more) {
    reads_more = false;
    state->checks.count = first_check;
    check_overlaps(&planner);
    if (!planner.unknowns.count) break;
    inspector = range_inspector(state, planner.unknowns, verdict, &order_test);
    if (!inspector)
      return arena_format(
          state->arena,
          "'%s' may overlap another array, and the guard cannot find its bounds; declare the arrays restrict",
          planner.unknowns.items[0].container->name);
    note_inspected(&planner, inspector, &reads_more);
  }
  EACH(unknown, planner.unknowns)
    if (unknown.container->base_count > 1 || unknown.container->rows)
      return arena_format(state->arena, "the bounds of the buffers or rows of '%s' depend on data",
                          unknown.container->name);
  if (order_test) {
    Check *check =
        state_add_check(state, CHECK_INSPECTOR, state->location, "the rows of a sparse array are out of order");
    check->inspector = order_test;
    check->verdict = verdict;
  }
  if (inspector) state_add_check(state, CHECK_INSPECTOR, state->location, "")->inspector = inspector;
  EACH(check, state->checks) {
    const Container *index = check->inspector ? find_stale_index(state, check->inspector) : NULL;
    if (index)
      return arena_format(state->arena,
                          "the loops may overwrite the indices in '%s', which the guard would have to follow first; "
                          "declare the arrays restrict",
                          index->name);
  }
  drop_unproved_tags(state);
  return NULL;
}

static bool has_plain_footprint(State *state, const Container *container) {
  for (int bank = 0; bank < container->base_count; bank++)
    if (container->bases[bank]->kind == SYMBOL_ALLOCATION) return false;
  return !container->rows && isl_set_is_bounded(footprint_of(state, container)->points) == isl_bool_true;
}

ContainerList written_memory(State *state) {
  ContainerList written = {0};
  EACH(container, state->containers)
    if (container->storage == STORAGE_MEMORY && scope_writes(state->lifted, container))
      PUSH(state->arena, written, container);
  return written;
}

bool plan_watch(State *state) {
  Planner planner = {.state = state};
  Check *rows = NULL;
  ContainerList written = written_memory(state);
  EACH(container, written) {
    if (!has_plain_footprint(state, container)) return false;
    EACH(cell, state->containers)
      if (cell->is_hoisted && table_get(&cell->may_overlap, container)) check_pair(&planner, cell, container, &rows);
  }
  EACH(check, state->checks)
    if (check_reads_data(check)) return false;
  return !planner.unknowns.count;
}

bool relies_across_nests(const State *state) {
  EACH(check, state->checks) {
    const Container *a = check->first, *b = check->second;
    if (a && a->rank && b->rank && (a->last_use < b->first_use || b->last_use < a->first_use)) return true;
  }
  return false;
}

bool known_apart(const State *state, const Container *a, const Container *b) {
  if (a->storage != STORAGE_MEMORY || b->storage != STORAGE_MEMORY)
    return (a->shares ? a->shares : a) != (b->shares ? b->shares : b);
  if (a == b) return false;
  if (!table_get(&a->may_overlap, b)) return true;
  EACH(check, state->checks) {
    int listed = 0;
    EACH(container, check->containers) listed += container == a || container == b;
    if (listed == 2) return true;
    if ((check->first == a && check->second == b) || (check->first == b && check->second == a))
      return !check->may_coincide;
  }
  return false;
}
