/* Keeps only the rows of a transient that are alive at one time, and uses those in turn: t[i][j] becomes t[i % 3][j].
 */
#include "sluice/transform.h"

enum { MAX_ROLLING_ROWS = 16 };

/* How one dimension is stored: `rows` are used in turn, and `ends` at either end each keep a place of their own, as
 * those of a periodic grid must. */
typedef struct {
  int dim, rows, ends;
  isl_pw_aff *first, *last; /* Its least and greatest subscripts, if there are ends. */
} Folding;

/* How far the subscript lies from the last, or else from the first. */
static __isl_give isl_pw_aff *from_end(const Folding *folding, __isl_keep isl_pw_aff *row, bool is_last) {
  isl_pw_aff *end =
      isl_pw_aff_add_dims(COPY(is_last ? folding->last : folding->first), isl_dim_in, isl_pw_aff_dim(row, isl_dim_in));
  return is_last ? isl_pw_aff_sub(end, COPY(row)) : isl_pw_aff_sub(COPY(row), end);
}

static __isl_give isl_set *is_at_end(State *state, const Folding *folding, __isl_keep isl_pw_aff *row, bool is_last) {
  isl_pw_aff *distance = from_end(folding, row, is_last);
  return isl_pw_aff_pos_set(
      isl_pw_aff_neg(isl_pw_aff_add_constant_val(distance, isl_val_int_from_si(state->isl, -folding->ends))));
}

/* Uses of a container that count as simultaneous: those of one tasklet, or of all in loops that stay on the same rows.
 */
typedef struct {
  Site site;     /* Cut off at those loops. */
  isl_map *rows; /* From the iterations around it to the subscripts in one dimension. */
} Visit;

typedef VEC(Visit) VisitList;

static Visit visit_of(State *state, const Site *site, const Container *container, int dim) {
  const Tasklet *tasklet = site->tasklet;
  isl_map *rows = NULL;
  int depth = container->private_depth;
  AccessList accesses = tasklet_accesses(state, tasklet);
  EACH(access, accesses) {
    if (access.memlet->container != container) continue;
    isl_map *own =
        isl_map_project_out(isl_map_project_out(COPY(access.relation), isl_dim_out, dim + 1, container->rank - dim - 1),
                            isl_dim_out, 0, dim);
    rows = rows ? isl_map_union(rows, own) : own;
    for (int d = depth; d < tasklet->depth; d++)
      if (pw_aff_uses_dim(access.memlet->subscripts[dim].affine, d)) depth = d + 1;
  }
  for (int d = container->private_depth; d < depth; d++)
    if (site->loops[d]->gang) depth = d;
  Visit visit = {*site, KEEP(state->arena, isl_map_project_out(rows, isl_dim_in, depth, tasklet->depth - depth))};
  Tasklet *outer = arena_copy(state->arena, tasklet, sizeof *tasklet);
  outer->depth = depth;
  outer->is_border &= depth == tasklet->depth;
  visit.site.tasklet = outer;
  return visit;
}

/* The statements of a border stand for the loop that they were cut off. */
static bool is_same_visit(const Site *a, const Site *b) {
  int depth = a->tasklet->depth;
  return b->tasklet->depth == depth && sites_common_depth(a, b) == depth &&
         (a->position[depth] == b->position[depth] || (a->tasklet->is_border && b->tasklet->is_border));
}

static VisitList find_visits(State *state, SiteList users, const Container *container, int dim) {
  VisitList visits = {0};
  EACH(site, users) {
    Visit visit = visit_of(state, site, container, dim), *last = visits.count ? &visits.items[visits.count - 1] : NULL;
    if (last && is_same_visit(&last->site, &visit.site))
      last->rows = KEEP(state->arena, isl_map_coalesce(isl_map_union(COPY(last->rows), COPY(visit.rows))));
    else
      PUSH(state->arena, visits, visit);
  }
  return visits;
}

/* Rows x and x + k can share storage if every use of the one comes before every use of the other. This finds the
 * least such k among the rows that are not `kept` apart, or 0. */
static int rows_alive(State *state, VisitList visits, const Container *container, __isl_keep isl_set *kept) {
  int64_t behind = 0, ahead = 0;
  for (int i = 0; i < visits.count; i++)
    for (int j = 0; j < visits.count; j++) {
      const Visit *a = &visits.items[i], *b = &visits.items[j];
      isl_map *pairs = isl_map_from_domain_and_range(isl_map_domain(COPY(a->rows)), isl_map_domain(COPY(b->rows)));
      pairs = map_equate_outer(pairs, container->private_depth);
      int common = sites_common_depth(&a->site, &b->site);
      bool is_nested = a->site.position[common] == b->site.position[common];
      isl_map *same = is_nested ? map_equate_outer(COPY(pairs), common) : NULL;
      pairs = runs_before(pairs, &a->site, &b->site, container->private_depth);
      if (same) pairs = isl_map_union(pairs, same);
      pairs = isl_map_apply_range(isl_map_apply_domain(pairs, COPY(a->rows)), COPY(b->rows));
      if (kept) pairs = isl_map_subtract_range(isl_map_subtract_domain(pairs, COPY(kept)), COPY(kept));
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

static void fold_subscript(State *state, const Tasklet *tasklet, const Memlet *old, Subscript *subscripts, void *user) {
  const Folding *folding = user;
  memcpy(subscripts, old->subscripts, sizeof(Subscript) * (size_t)old->container->rank);
  isl_pw_aff *row = subscripts[folding->dim].affine;
  isl_pw_aff *place = isl_pw_aff_mod_val(COPY(row), isl_val_int_from_si(state->isl, folding->rows));
  for (int side = 0; folding->ends && side < 2; side++) {
    isl_set *there = KEEP(state->arena, is_at_end(state, folding, row, side));
    isl_pw_aff *own = isl_pw_aff_add_constant_val(
        from_end(folding, row, side), isl_val_int_from_si(state->isl, folding->rows + side * folding->ends));
    place = isl_pw_aff_union_add(isl_pw_aff_subtract_domain(place, COPY(there)),
                                 isl_pw_aff_intersect_domain(own, COPY(there)));
  }
  if (folding->ends) place = isl_pw_aff_coalesce(isl_pw_aff_gist(place, COPY(tasklet->domain)));
  subscripts[folding->dim].affine = KEEP(state->arena, place);
}

/* A modulus on the counter of a loop that would vectorize costs more than the array does. */
static bool can_fold(State *state, SiteList users, const Container *container, int dim) {
  EACH(site, users) {
    int inner = site->tasklet->depth - 1;
    for (int d = container->private_depth; d <= inner; d++)
      if (site->loops[d]->is_threaded) return false;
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

static bool has_border_user(SiteList users) {
  EACH(site, users)
    if (site->tasklet->is_border) return true;
  return false;
}

/* The least or greatest subscript, if that is one function of the symbols. */
static isl_pw_aff *end_of(State *state, __isl_keep isl_set *elements, bool is_last) {
  isl_set *hull = isl_set_from_basic_set(isl_set_simple_hull(isl_set_remove_divs(set_at_depth(COPY(elements), 1))));
  if (isl_set_is_bounded(KEEP(state->arena, hull)) != isl_bool_true) return NULL;
  isl_aff *end = pw_aff_single(KEEP(state->arena, (is_last ? isl_set_dim_max : isl_set_dim_min)(COPY(hull), 0)));
  return end ? KEEP(state->arena, isl_pw_aff_from_aff(isl_aff_from_range(end))) : NULL;
}

/* Has no rows if there is none. */
static Folding find_folding(State *state, const Container *container, int dim) {
  enum { MAX_ENDS = 4 };
  Folding folding = {dim, .rows = 0};
  SiteList users = sites_using(state, scope_sites(state, state->root), container, &(int){0});
  if (!can_fold(state, users, container, dim)) return folding;
  VisitList visits = find_visits(state, users, container, dim);
  folding.rows = rows_alive(state, visits, container, NULL);
  if (folding.rows || dim || container->rank < 2 || !has_border_user(users)) return folding;
  isl_set *elements = KEEP(state->arena, elements_used(state, state->root, container));
  folding.first = end_of(state, elements, false);
  folding.last = end_of(state, elements, true);
  isl_pw_aff *row = KEEP(state->arena, isl_pw_aff_from_aff(state_counter(state, 1, 0)));
  while (folding.first && folding.last && !folding.rows && folding.ends < MAX_ENDS) {
    folding.ends++;
    isl_set *ends = isl_set_union(is_at_end(state, &folding, row, false), is_at_end(state, &folding, row, true));
    folding.rows = rows_alive(state, visits, container, KEEP(state->arena, ends));
  }
  return folding;
}

bool can_roll(State *state, const Container *container) { return find_folding(state, container, 0).rows; }

Outcome roll_transient(State *state, const Container *container) {
  if (container->storage != STORAGE_TRANSIENT) return refused("it is no temporary");
  for (int dim = 0; dim < container->rank; dim++) {
    Folding folding = find_folding(state, container, dim);
    if (!folding.rows) continue;
    /* Where the modulus is taken for each element, it should be cheap. */
    while (dim == container->rank - 1 && folding.rows & (folding.rows - 1)) folding.rows++;
    Container *rolling = state_clone_container(state, container, container->rank);
    rolling->fold[dim] = folding.rows + 2 * folding.ends;
    return (Outcome){.result = replace_container(state, state->root, container, rolling, fold_subscript, &folding)};
  }
  return refused("too many of its rows are alive at one time");
}
