/* Moves a workspace, an array of the program that each iteration of a loop writes before it reads it, into
 * transients. The array itself then receives only the values that the loop leaves behind. */
#include "sluice/transform.h"

bool may_be_workspace(State *state, const Scope *loop, const Container *container) {
  SiteList users = sites_using(state, scope_sites(state, loop), container, &(int){0});
  if (container->storage != STORAGE_MEMORY || !state->may_use_heap || !users.count ||
      tasklet_reads(users.items[0]->tasklet, container))
    return false;
  bool repeats = false;
  EACH(site, users) {
    const Tasklet *tasklet = site->tasklet;
    bool writes = tasklet_writes(tasklet, container);
    if ((writes && !tasklet_always_runs(tasklet)) || tasklet->depth + container->rank > MAX_RANK) return false;
    repeats |= writes && !memlet_uses_dim(state, tasklet->write, loop->depth);
    MemletList memlets = memlets_of(state, tasklet, container);
    EACH(memlet, memlets)
      if (!memlet_is_affine(memlet)) return false;
  }
  return repeats && scope_reads(loop, container);
}

/* Stores the writer's last values, in plain loops that stand at `depth`. No later write reaches those elements, so this
 * may happen at any time after the write. */
static const Scope *copy_out(State *state, const Scope *loop, SiteList sites, const Site *writer, const Memlet *from,
                             int depth) {
  const Tasklet *old = writer->tasklet;
  Tasklet model = {old->domain, old->write, expr_read(state, from), .location = old->location};
  const Scope *copy = scope_tasklet(state, tasklet_restrict(state, tasklet_create(state, model),
                                                            surviving_writes(state, sites, writer, loop->depth)));
  for (int d = old->depth - 1; d >= depth; d--) {
    Scope plain = *writer->loops[d];
    plain.loop = LOOP_COUNTED;
    plain.is_settled = true;
    copy = scope_loop(state, &plain, d, copy);
  }
  return copy;
}

/* Returns `result` with the web in a transient of its own. */
static const Scope *move_web(State *state, const Scope *loop, SiteList sites, Web web, const Container *container,
                             const Scope *result) {
  const Site *first = web.users.items[0];
  int depth = web.depth;
  while (scope_is_lanes(first->loops[depth - 1])) depth--;
  Container *own = state_add_container(state, STORAGE_TRANSIENT, container->type, depth + container->rank,
                                       arena_format(state->arena, "%s.private", container->name));
  own->is_expanded = true;
  const Scope *copies = NULL;
  const Tasklet *moved = NULL;
  EACH(site, web.users) {
    moved = expand_uses(state, site->tasklet, container, own);
    result = scope_replace_tasklet(state, result, site->tasklet, scope_tasklet(state, moved));
    if (tasklet_writes(moved, own))
      copies = scope_pair(state, copies, copy_out(state, loop, sites, site, moved->write, depth));
  }
  const Scope *home = site_of(scope_sites(state, result), moved)->loops[depth - 1];
  return scope_replace(state, result, home,
                       scope_loop(state, home, depth - 1, scope_pair(state, scope_body(state, home), copies)));
}

Outcome privatize_workspace(State *state, const Scope *loop, const Container *container) {
  if (!may_be_workspace(state, loop, container))
    return refused("that is no array of the program which its iterations certainly overwrite, and then read");
  SiteList sites = scope_sites(state, loop);
  bool is_carried;
  WebList webs = find_webs(state, sites, container, &is_carried);
  EACH(web, webs) is_carried |= web.depth <= loop->depth;
  if (is_carried || budget_failed(state->isl)) return refused("an iteration may read what it has not written itself");
  const Scope *result = loop;
  EACH(web, webs)
    if (!budget_failed(state->isl)) result = move_web(state, loop, sites, web, container, result);
  return (Outcome){.result = result};
}

const Scope *in_element_loops(State *state, const Tasklet *tasklet, int first) {
  const Scope *scope = scope_tasklet(state, tasklet);
  TaskletList tasklets = scope_tasklets(state, scope);
  for (int d = tasklet->depth - 1; d >= first; d--)
    scope = scope_loop(
        state, &(Scope){.name = "element", .trips = estimate_trips(tasklets, d, false), .is_settled = true}, d, scope);
  return scope;
}

/* At the end of an iteration, stores the elements that no later iteration of that run of the loop writes. */
static const Scope *copy_last_values(State *state, const Scope *loop, const Container *from, const Container *to,
                                     isl_map *written) {
  int dim = loop->depth, depth = dim + 1 + to->rank, dims[MAX_DEPTH];
  isl_map *later = map_equate_outer(isl_map_universe(isl_space_map_from_set(state_space(state, dim + 1))), dim);
  later = isl_map_order_lt(later, isl_dim_in, dim, isl_dim_out, dim);
  isl_map *last = isl_map_subtract(COPY(written), isl_map_apply_range(later, COPY(written)));
  for (int d = 0; d < to->rank; d++) dims[d] = dim + 1 + d;
  Tasklet copy = {KEEP(state->arena, set_tidy(isl_set_flatten(isl_map_wrap(last)))),
                  memlet_of_counters(state, to, depth, dims),
                  expr_read(state, memlet_of_counters(state, from, depth, NULL)), .location = loop->location};
  if (!copy.domain || set_is_empty(copy.domain)) return NULL;
  return in_element_loops(state, tasklet_create(state, copy), dim + 1);
}

static const Scope *expand_tasklet(State *state, const Tasklet *tasklet, void *pair) {
  const Container **containers = pair;
  return scope_tasklet(state, expand_uses(state, tasklet, containers[0], containers[1]));
}

Outcome privatize_whole(State *state, const Scope *loop, const Container *container) {
  int rank = loop->depth + 1 + container->rank;
  /* The lanes of a gang need one more dimension. */
  if (rank >= MAX_RANK || container->is_value || container->storage == STORAGE_OUTPUT ||
      !scope_reads(loop, container) || hottest_site(state, loop)->tasklet->may_be_cut)
    return refused("that is no array which its iterations write and then read");
  isl_map *written = elements_defined_first(state, loop, container);
  if (!written) return refused("an iteration may read what it has not written itself");
  Container *own = state_add_container(state, STORAGE_TRANSIENT, container->type, rank,
                                       arena_format(state->arena, "%s.private", container->name));
  own->is_expanded = true;
  const Scope *body =
      scope_map(state, scope_body(state, loop), 0, expand_tasklet, (void *)(const Container *[]){container, own});
  if (container->storage == STORAGE_MEMORY || scope_reads(scope_replace(state, state->root, loop, NULL), container))
    body = scope_pair(state, body, copy_last_values(state, loop, own, container, written));
  return (Outcome){.result = scope_loop(state, loop, loop->depth, body)};
}
