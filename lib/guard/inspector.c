/* Inspectors: slices of a state that only read, and that the guard runs to learn facts about the data. */
#include "sluice/guard.h"

static const Scope *drop_counter(State *state, const Tasklet *tasklet, void *user) {
  return scope_tasklet(state, tasklet_project(state, tasklet, *(int *)user));
}

/* Taking a minimum or making a test twice changes nothing, so a loop that only repeats it can go. */
static const Scope *drop_repetition(State *state, const Scope *loop) {
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets) {
    bool is_bound = tasklet->write && tasklet->write->container->storage == STORAGE_OUTPUT;
    if (loop->loop == LOOP_WHILE || (tasklet->write && !is_bound) || tasklet_uses_dim(state, tasklet, loop->depth))
      return loop;
    /* A test may protect the reads of a later one, so none may overtake another. */
    if (is_bound && tasklet->write->container->type.bits == 1 &&
        !set_is_equal(KEEP(state->arena, set_at_depth(COPY(tasklet->domain), loop->depth + 1)),
                      KEEP(state->arena, set_at_depth(COPY(tasklets.items[0]->domain), loop->depth + 1))))
      return loop;
  }
  return scope_map(state, scope_body(state, loop), -1, drop_counter, &(int){loop->depth});
}

/* Where others keep the loop, a test of memory that does not move with it is made only in its first iteration. */
static const Scope *drop_repeated_tests(State *state, const Tasklet *tasklet, void *user) {
  (void)user;
  bool is_test = tasklet->write && tasklet->write->container->storage == STORAGE_OUTPUT && !tasklet->may_be_cut;
  EACH(node, tasklet->nodes)
    is_test &= !node->memlet || node->memlet == tasklet->write || node->memlet->container->storage == STORAGE_MEMORY;
  for (int d = tasklet->depth - 1; is_test && tasklet && d >= 0; d--) {
    if (tasklet_uses_dim(state, tasklet, d)) continue;
    isl_set *again = isl_set_preimage_multi_aff(COPY(tasklet->domain), state_offset(state, tasklet->depth, d, -1));
    isl_set *first = KEEP(state->arena, set_tidy(isl_set_subtract(COPY(tasklet->domain), again)));
    if (set_is_polyhedron(first)) tasklet = tasklet_restrict(state, tasklet, COPY(first));
  }
  return scope_tasklet(state, tasklet);
}

static const Scope *quiet_root(State *state, const Tasklet *tasklet, void *user) {
  (void)user;
  return scope_tasklet(state, tasklet_quiet_root(state, tasklet));
}

static bool has_only_affine_uses(State *state, const Tasklet *tasklet, const Container *container) {
  MemletList memlets = memlets_of(state, tasklet, container);
  EACH(memlet, memlets)
    if (!memlet_is_affine(memlet)) return false;
  return true;
}

/* Whether each element is written only after the reader is done with it, so that the reader can run ahead. */
static bool writes_afterwards(State *state, const Site *writer, const Site *reader) {
  const Container *array = writer->tasklet->write->container;
  if (array->rows || array->base_count > 1 || !has_only_affine_uses(state, writer->tasklet, array) ||
      !has_only_affine_uses(state, reader->tasklet, array))
    return false;
  return !KEEP(state->arena, dependences(state, writer, reader, 0)) && !budget_failed(state->isl);
}

const Scope *inspector_slice(State *state, const Scope *root, const Table *seeds) {
  root = scope_map(state, root, 0, quiet_root, NULL);
  SiteList sites = scope_sites(state, root), needed = {0};
  Table kept = {0};
  EACH(site, sites)
    if (table_get(seeds, site->tasklet) && table_add(state->arena, &kept, site->tasklet))
      PUSH(state->arena, needed, site);
  for (int i = 0; i < needed.count; i++) {
    const Site *user = needed.items[i];
    if (user->tasklet->errno_effect) return NULL;
    EACH(node, user->tasklet->nodes) {
      const Container *read = node->memlet ? node->memlet->container : NULL;
      for (int bank = 0; read && read->storage == STORAGE_MEMORY && bank < read->base_count; bank++)
        if (read->bases[bank]->kind == SYMBOL_ALLOCATION) return NULL;
      if ((read && read->storage == STORAGE_TRANSIENT && !read->is_value) ||
          (node->symbol && node->symbol->kind == SYMBOL_ALLOCATION))
        return NULL;
    }
    EACH(site, sites) {
      const Memlet *write = site->tasklet->write;
      bool feeds = write && tasklet_reads(user->tasklet, write->container);
      if (feeds && write->container->storage == STORAGE_MEMORY) {
        /* The regions of scripts end at such a test. */
        if (state->is_scripted || !writes_afterwards(state, site, user)) return NULL;
        state->is_beyond_scripts = true;
        continue;
      }
      if ((feeds || is_exit_around(site, user)) && table_add(state->arena, &kept, site->tasklet))
        PUSH(state->arena, needed, site);
    }
  }
  const Scope *slice = settle_values(state, scope_filter(state, root, &kept));
  ContainerList containers = scope_containers(state, slice);
  EACH(container, containers)
    if (container->storage == STORAGE_TRANSIENT && container->rank) return NULL;
  return scope_map(state, scope_map_loops(state, slice, drop_repetition), 0, drop_repeated_tests, NULL);
}
