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
    moved = expand_uses(state, scope_tasklet(state, site->tasklet), container, own)->tasklet;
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
        state, &(Scope){.name = "element", .trips = likely_trips(state, tasklets, d, false), .is_settled = true}, d,
        scope);
  return scope;
}
