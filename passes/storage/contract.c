/* Shrinks each transient to what is alive at one time: a scalar, one tile, or a few rows that are used in turn. */
#include "sluice/passes.h"

enum { MAX_ROLLING_ROWS = 16 };

/* From the tasklet's instances to the subscripts that they use in one dimension. */
static isl_map *rows_used(State *state, const Tasklet *tasklet, const Container *container, int dim) {
  isl_map *rows = NULL;
  AccessList accesses = tasklet_accesses(state, tasklet);
  EACH(access, accesses) {
    if (access.memlet->container != container) continue;
    isl_map *own =
        isl_map_project_out(isl_map_project_out(COPY(access.relation), isl_dim_out, dim + 1, container->rank - dim - 1),
                            isl_dim_out, 0, dim);
    rows = rows ? isl_map_union(rows, own) : own;
  }
  return KEEP(state->arena, isl_map_coalesce(rows));
}

/* Rows x and x + k can share storage if every use of the one comes before every use of the other. This finds the
 * least such k, or 0. */
static int rows_alive(State *state, SiteList users, const Container *container, int dim) {
  int64_t behind = 0, ahead = 0;
  Table rows = {0};
  EACH(site, users) table_put(state->arena, &rows, site, rows_used(state, site->tasklet, container, dim));
  EACH(a, users)
    EACH(b, users) {
      isl_map *pairs = isl_map_from_domain_and_range(COPY(a->tasklet->domain), COPY(b->tasklet->domain));
      pairs = map_equate_outer(pairs, container->private_depth);
      isl_map *same = a == b ? isl_map_intersect(isl_map_identity(isl_map_get_space(pairs)), COPY(pairs)) : NULL;
      pairs = runs_before(pairs, a, b, container->private_depth);
      if (same) pairs = isl_map_union(pairs, same);
      pairs = isl_map_apply_range(isl_map_apply_domain(pairs, isl_map_copy(table_get(&rows, a))),
                                  isl_map_copy(table_get(&rows, b)));
      if (isl_map_is_empty(KEEP(state->arena, pairs)) == isl_bool_true) continue;
      int64_t least, greatest;
      distance_bounds(pairs, 0, 0, &least, &greatest);
      behind = MAX(behind, least == INT64_MIN ? INT64_MAX : -least);
      ahead = MAX(ahead, greatest);
      if (MIN(behind, ahead) >= MAX_ROLLING_ROWS) return 0;
    }
  /* A dimension that is short anyway has nothing to gain. */
  return MAX(behind, ahead) < (container->is_per_thread ? 1 : 4) * MAX_ROLLING_ROWS ? 0 : (int)MIN(behind, ahead) + 1;
}

typedef struct {
  int dim, rows;
} Folding;

static void fold_subscript(State *state, const Tasklet *tasklet, const Memlet *old, Subscript *subscripts, void *user) {
  (void)tasklet;
  const Folding *folding = user;
  memcpy(subscripts, old->subscripts, sizeof(Subscript) * (size_t)old->container->rank);
  isl_pw_aff **row = &subscripts[folding->dim].affine;
  *row = KEEP(state->arena, isl_pw_aff_mod_val(COPY(*row), isl_val_int_from_si(state->isl, folding->rows)));
}

/* A modulus on the counter of a loop that would vectorize costs more than the array does. */
static bool can_fold(State *state, SiteList users, const Container *container, int dim) {
  EACH(site, users) {
    int inner = site->tasklet->depth - 1;
    for (int d = 0; d <= inner; d++)
      if ((site->loops[d]->is_threaded || site->loops[d]->gang) && d >= container->private_depth) return false;
    MemletList memlets = memlets_of(state, site->tasklet, container);
    EACH(memlet, memlets)
      if (memlet->subscripts[dim].computed ||
          (inner >= 0 && pw_aff_uses_dim(memlet->subscripts[dim].affine, inner) &&
           (site->loops[inner]->loop == LOOP_VECTOR ||
            (!scope_is_lanes(site->loops[inner]) && loop_vectorizes(state, site->loops[inner])))))
        return false;
  }
  return !container->fold[dim];
}

static int rolling_rows(State *state, const Container *container, int dim) {
  SiteList users = sites_using(state, scope_sites(state, state->root), container, &(int){0});
  return can_fold(state, users, container, dim) ? rows_alive(state, users, container, dim) : 0;
}

static const Container *roll(State *state, const Container *container) {
  for (int dim = 0; dim < container->rank; dim++) {
    Folding folding = {dim, rolling_rows(state, container, dim)};
    if (!folding.rows) continue;
    /* Where the modulus is taken for each element, it should be cheap. */
    while (dim == container->rank - 1 && folding.rows & (folding.rows - 1)) folding.rows++;
    Container *rolling = state_clone_container(state, container, container->rank);
    rolling->fold[dim] = folding.rows;
    state->root = replace_container(state, state->root, container, rolling, fold_subscript, &folding);
    return rolling;
  }
  return container;
}

typedef struct {
  int order[MAX_RANK];
} Permutation;

static void permute(State *state, const Tasklet *tasklet, const Memlet *old, Subscript *subscripts, void *user) {
  (void)state, (void)tasklet;
  for (int d = 0; d < old->container->rank; d++) subscripts[d] = old->subscripts[((Permutation *)user)->order[d]];
}

/* Lanes lose far more than scalars do from a long stride. */
static double say_in_layout(const Site *site) {
  bool is_in_gang = false;
  for (int d = 0; d < site->tasklet->depth; d++) is_in_gang |= site->loops[d]->gang;
  return site_instances(site) * (is_in_gang ? 4 : 1);
}

/* The dimension that the busiest user walks along goes last. An array keeps its order unless that user is a vector. */
static void lay_out(State *state, const Container *container) {
  const Site *busiest = NULL;
  SiteList users = sites_using(state, scope_sites(state, state->root), container, &(int){0});
  EACH(site, users)
    if (!busiest || say_in_layout(site) > say_in_layout(busiest)) busiest = site;
  const Memlet *memlet = memlets_of(state, busiest->tasklet, container).items[0];
  int last = container->rank - 1, walked = last, inner = busiest->tasklet->depth - 1;
  for (int d = container->private_depth; d < inner; d++)
    if (busiest->loops[d]->gang) inner = d;
  while (walked >= 0 && inner >= 0 && !pw_aff_uses_dim(memlet->subscripts[walked].affine, inner)) walked--;
  if (walked < 0 || walked == last ||
      !(container->is_value || busiest->loops[inner]->loop == LOOP_VECTOR || busiest->loops[inner]->gang))
    return;
  Permutation permutation;
  Container *permuted = state_clone_container(state, container, container->rank);
  for (int d = 0; d <= last; d++) {
    int old = permutation.order[d] = d == last ? walked : d + (d >= walked);
    permuted->fold[d] = container->fold[old];
    permuted->extent[d] = container->extent[old];
  }
  state->root = replace_container(state, state->root, container, permuted, permute, &permutation);
}

static const char *describe_size(State *state, const Container *container) {
  if (!container->rank) return "a scalar";
  for (int d = 0; d < container->rank; d++)
    if (container->fold[d])
      return arena_format(state->arena, "%d %s", container->fold[d],
                          container->rank == 1   ? "elements"
                          : container->rank == 2 ? "rows"
                                                 : "planes");
  return container->rank == 1 ? "one row" : "one slice";
}

/* A recurrence must not wait for its own stores to elements that are used in turn. */
static void carry_recurrences(State *state, const Container *container) {
  ScopeList loops = scope_loops(state, state->root);
  EACH(loop, loops) {
    bool is_recurrence = !holds_gang(state->root) && scope_writes(loop, container) && loop->loop == LOOP_COUNTED &&
                         loop_latency(state, loop);
    const Scope *carried = is_recurrence ? carry_values(state, loop).result : NULL;
    if (carried) state->root = scope_replace(state, state->root, loop, carried);
  }
}

static void contract(State *state, const Container *container) {
  const Scope *root = drop_private_dims(state, state->root, container);
  const Container *smaller = root == state->root ? container : state->containers.items[state->containers.count - 1];
  state->root = root;
  if (!container->is_value && smaller->rank == 1 && rolling_rows(state, smaller, 0)) carry_recurrences(state, smaller);
  if (!container->is_value) smaller = roll(state, smaller);
  if (smaller->rank > 1) lay_out(state, smaller);
  if (!is_worth_removing(container) || long_dims(smaller) >= container->source_rank) return;
  state_remark(state, REMARK_PASSED, "Contracted", container->location, "%s became %s",
               describe_transient(state, container), describe_size(state, smaller));
  state_propose(state);
}

void contract_transients(State *state) {
  ContainerList containers = scope_containers(state, state->root);
  EACH(container, containers)
    if (container->storage == STORAGE_TRANSIENT && container->rank && !budget_failed(state->isl))
      contract(state, container);
}
