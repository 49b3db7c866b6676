/* What is left to do for the few iterations that have been cut off a loop. */
#include "sluice/transform.h"

static bool is_counter_of_loop(State *state, const Tasklet *tasklet, Subscript subscript, int dim) {
  isl_pw_aff *counter = KEEP(state->arena, isl_pw_aff_from_aff(state_counter(state, tasklet->depth, dim)));
  return !subscript.computed && isl_pw_aff_is_equal(subscript.affine, counter) == isl_bool_true;
}

ContainerList values_by_counters(State *state, const Scope *loop, unsigned dims) {
  ContainerList locals = {0}, containers = scope_containers(state, loop);
  SiteList sites = scope_sites(state, state->root);
  EACH(container, containers) {
    int common = 0;
    SiteList users = container->storage == STORAGE_TRANSIENT && !(dims >> container->rank)
                         ? sites_using(state, sites, container, &common)
                         : (SiteList){0};
    bool is_local = !(dims >> common);
    EACH(site, users) {
      MemletList memlets = memlets_of(state, site->tasklet, container);
      EACH(memlet, memlets)
        for (int d = 0; is_local && dims >> d; d++)
          is_local = !(dims >> d & 1) || is_counter_of_loop(state, site->tasklet, memlet->subscripts[d], d);
    }
    if (is_local) PUSH(state->arena, locals, container);
  }
  return locals;
}

ContainerList local_values(State *state, const Scope *loop) {
  return values_by_counters(state, loop, 1U << loop->depth);
}

static const Memlet *in_own_container(Rewrite *rewrite, const Memlet *memlet) {
  const Container *own = table_get(rewrite->user, memlet->container);
  return own ? memlet_create(rewrite->state, own, memlet->subscripts) : memlet;
}

static const Scope *mark_as_border(State *state, const Tasklet *tasklet, void *own_values) {
  Tasklet marked = *tasklet_rewrite(&(Rewrite){state, own_values, .memlet = in_own_container}, tasklet);
  marked.is_border = true;
  return scope_tasklet(state, arena_copy(state->arena, &marked, sizeof marked));
}

ScopeList as_border(State *state, const Scope *loop, ScopeList items, ContainerList locals) {
  enum { FEW_TRIPS = 2 };
  Table own_values = {0};
  EACH(value, locals) table_put(state->arena, &own_values, value, state_clone_container(state, value, value->rank));
  ScopeList border = {0};
  EACH(item, items) {
    const Scope *marked = scope_map(state, item, 0, mark_as_border, &own_values);
    Scope model = *marked;
    model.is_settled = true;
    if (model.name == loop->name) model.trips = FEW_TRIPS;
    PUSH(state->arena, border,
         marked->kind == SCOPE_LOOP ? scope_loop(state, &model, model.depth, scope_body(state, marked)) : marked);
  }
  return border;
}
