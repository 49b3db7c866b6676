/* Continues a sum that one iteration has made, where the next would add the same terms up again from the start.
 *
 *   for (i...) { s = 0; for (k = 0; k <= i; k++) s += a[k]; b[i] = s; }
 *
 * The terms keep their order, so any update qualifies, and floating point keeps its bits. */
#include "sluice/passes.h"

typedef struct {
  State *state;
  const Site *site; /* Of a tasklet in `inner`, from the root. */
  const Scope *inner;
  int dim; /* Of the loop whose iterations repeat the work of `inner`. */
  MemletList sums;
  isl_set *runs; /* The iterations around `inner` in which the sums are set to their first values. */
} Repetition;

static bool is_scratch_of(State *state, const Container *container, const Scope *inner) {
  int depth;
  SiteList users = sites_using(state, scope_sites(state, state->root), container, &depth);
  return container->is_value && container->rank > inner->depth && depth > inner->depth &&
         users.items[0]->loops[inner->depth] == inner;
}

/* The tasklet beside `inner` that writes the container last before it, if that is what does. */
static const Tasklet *last_writer(const Repetition *repetition, const Container *container) {
  const Tasklet *writer = NULL;
  EACH(child, repetition->site->loops[repetition->inner->depth - 1]->children) {
    if (child == repetition->inner) break;
    if (scope_writes(child, container)) writer = child->tasklet;
  }
  return writer;
}

/* Whether the memlet is one element throughout `inner`, which starts from the same value in each repetition. */
static bool add_sum(Repetition *repetition, const Memlet *sum) {
  State *state = repetition->state;
  EACH(known, repetition->sums)
    if (known->container == sum->container) return known == sum;
  int depth = repetition->inner->depth;
  const Tasklet *start = last_writer(repetition, sum->container);
  if (!start || !tasklet_always_runs(start) || !memlet_is_affine(sum) || memlet_dims(state, sum) >> depth ||
      expr_uses_dim(state, start->value, repetition->dim) ||
      expr_at_depth(state, expr_read(state, start->write), depth, repetition->site->tasklet->depth)->memlet != sum)
    return false;
  EACH(node, start->nodes)
    if (node->memlet && scope_writes(repetition->site->loops[repetition->dim], node->memlet->container)) return false;
  if (!repetition->runs) repetition->runs = start->domain;
  PUSH(state->arena, repetition->sums, sum);
  return set_is_equal(repetition->runs, start->domain);
}

/* Whether nothing overwrites what the tasklet has read of the container, while the repetitions last. */
static bool stays_unchanged(const Repetition *repetition, const Site *reader, const Container *container) {
  State *state = repetition->state;
  SiteList sites = scope_sites(state, state->root);
  EACH(site, sites) {
    if (!tasklet_writes(site->tasklet, container) || sites_common_depth(site, reader) <= repetition->dim) continue;
    AccessList reads = tasklet_accesses(state, reader->tasklet), others = tasklet_accesses(state, site->tasklet);
    EACH(read, reads) {
      if (read.memlet->container != container) continue;
      isl_map *pairs =
          isl_map_apply_range(COPY(read.relation), isl_map_reverse(COPY(others.items[others.count - 1].relation)));
      if (!map_was_empty(runs_before(map_equate_outer(pairs, repetition->dim), reader, site, repetition->dim)))
        return false;
    }
  }
  return true;
}

static bool does_same_work(Repetition *repetition, const Site *site) {
  State *state = repetition->state;
  const Tasklet *tasklet = site->tasklet;
  if (!tasklet->write || tasklet->may_be_cut || tasklet->errno_effect) return false;
  EACH(node, tasklet->nodes)
    if (node->index && pw_aff_uses_dim(node->index, repetition->dim)) return false;
  AccessList accesses = tasklet_accesses(state, tasklet);
  EACH(access, accesses) {
    const Container *container = access.memlet->container;
    if (scope_writes(repetition->inner, container)) {
      if (is_scratch_of(state, container, repetition->inner)) continue;
      if (!memlet_is_affine(access.memlet) || memlet_dims(state, access.memlet) >> repetition->inner->depth)
        return false;
      const Expr *sum =
          expr_at_depth(state, expr_read(state, access.memlet), tasklet->depth, repetition->site->tasklet->depth);
      if (!add_sum(repetition, sum->memlet)) return false;
      continue;
    }
    for (int d = 0; d < container->rank; d++)
      if (pw_aff_uses_dim(access.memlet->subscripts[d].affine, repetition->dim)) return false;
    if (!stays_unchanged(repetition, site, container)) return false;
  }
  return true;
}

static __isl_give isl_set *one_later(State *state, isl_set *set, int dim) {
  return isl_set_preimage_multi_aff(COPY(set), state_offset(state, set_depth(set), dim, -1));
}

/* The iterations of `inner` that the repetition before has run, if they are the same instances and come first. */
static isl_set *repeated_iterations(const Repetition *repetition, isl_set *continued) {
  State *state = repetition->state;
  Arena *arena = state->arena;
  int depth = repetition->inner->depth + 1;
  TaskletList tasklets = scope_tasklets(state, repetition->inner);
  isl_set *all = isl_set_empty(state_space(state, depth));
  EACH(tasklet, tasklets) all = isl_set_union(all, set_at_depth(COPY(tasklet->domain), depth));
  all = KEEP(arena, isl_set_coalesce(all));
  isl_set *old =
      KEEP(arena, isl_set_intersect(one_later(state, all, repetition->dim), set_at_depth(COPY(continued), depth)));
  EACH(tasklet, tasklets) {
    isl_set *within = KEEP(arena, set_at_depth(COPY(old), tasklet->depth));
    if (!set_is_equal(KEEP(arena, isl_set_intersect(COPY(tasklet->domain), COPY(within))),
                      KEEP(arena, isl_set_intersect(one_later(state, tasklet->domain, repetition->dim), COPY(within)))))
      return NULL;
  }
  isl_map *pairs =
      map_equate_outer(isl_map_from_domain_and_range(isl_set_subtract(COPY(all), COPY(old)), COPY(old)), depth - 1);
  return map_was_empty(isl_map_order_lt(pairs, isl_dim_in, depth - 1, isl_dim_out, depth - 1)) && !set_is_empty(old)
             ? old
             : NULL;
}

static const Scope *without_part(State *state, const Tasklet *tasklet, void *part) {
  isl_set *rest = isl_set_subtract(COPY(tasklet->domain), set_at_depth(isl_set_copy(part), tasklet->depth));
  return scope_tasklet(state, tasklet_restrict(state, tasklet, rest));
}

static const Scope *copy_element(State *state, isl_set *domain, const Memlet *to, const Memlet *from,
                                 Location location) {
  return scope_tasklet(state,
                       tasklet_create(state, (Tasklet){domain, to, expr_read(state, from), .location = location}));
}

static bool continue_sums(Repetition *repetition) {
  State *state = repetition->state;
  const Scope *inner = repetition->inner;
  SiteList sites = scope_sites(state, state->root);
  EACH(site, sites)
    if (site->tasklet->depth > inner->depth && site->loops[inner->depth] == inner && !does_same_work(repetition, site))
      return false;
  if (!repetition->runs) return false;
  isl_set *continued =
      KEEP(state->arena,
           set_tidy(isl_set_intersect(one_later(state, repetition->runs, repetition->dim), COPY(repetition->runs))));
  isl_set *old = continued ? repeated_iterations(repetition, continued) : NULL;
  if (!old) return false;
  const Scope *result = drop_single_iterations(state, scope_map(state, inner, 0, without_part, old), false);
  int dims[MAX_DEPTH];
  for (int d = 0; d + 1 < inner->depth; d++) dims[d] = d + (d >= repetition->dim);
  EACH(deep, repetition->sums) {
    const Memlet *sum =
        expr_at_depth(state, expr_read(state, deep), repetition->site->tasklet->depth, inner->depth)->memlet;
    const char *name = state_unique_name(state, arena_format(state->arena, "%s.so_far", sum->container->name));
    Container *kept = state_add_value(state, sum->container->type, inner->depth - 1, name);
    const Memlet *place = memlet_of_counters(state, kept, inner->depth, dims);
    result = scope_pair(state, copy_element(state, continued, sum, place, inner->location), result);
    result = scope_pair(state, result, copy_element(state, repetition->runs, place, sum, inner->location));
  }
  state_remark(state, REMARK_PASSED, "PrefixReused", inner->location,
               "'%s' goes on from its value in the last iteration of the loop over '%s'",
               repetition->sums.items[0]->container->name, repetition->site->loops[repetition->dim]->name);
  state->root = scope_replace(state, state->root, inner, result);
  state_propose(state);
  return true;
}

static bool reuse_prefix(State *state, const Scope *inner) {
  if (!inner->depth || inner->depth > MAX_RANK || inner->trips <= TINY_LOOP) return false;
  const Site *site = site_of(scope_sites(state, state->root), hottest_site(state, inner)->tasklet);
  for (int dim = inner->depth - 1; dim >= 0; dim--) {
    /* Only a bound that follows the counter makes a prefix. */
    isl_set *own =
        KEEP(state->arena,
             isl_set_gist(COPY(site->tasklet->domain),
                          set_at_depth(set_at_depth(COPY(site->tasklet->domain), inner->depth), site->tasklet->depth)));
    if (isl_set_involves_dims(own, isl_dim_set, dim, 1) == isl_bool_true &&
        continue_sums(&(Repetition){state, site, inner, .dim = dim}))
      return true;
  }
  return false;
}

void reuse_prefixes(State *state) { visit_loops(state, reuse_prefix); }
