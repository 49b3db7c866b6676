/* Where transients are used, and the rewrite that changes how one is stored. */
#include "sluice/analysis.h"

SiteList sites_using(State *state, SiteList sites, const Container *container, int *common_depth) {
  SiteList users = {0};
  *common_depth = MAX_DEPTH;
  EACH(site, sites) {
    if (!tasklet_reads(site->tasklet, container) && !tasklet_writes(site->tasklet, container)) continue;
    PUSH(state->arena, users, site);
    *common_depth = MIN(*common_depth, sites_common_depth(users.items[0], site));
  }
  return users;
}

MemletList memlets_of(State *state, const Tasklet *tasklet, const Container *container) {
  MemletList memlets = {0};
  if (tasklet_writes(tasklet, container)) PUSH(state->arena, memlets, tasklet->write);
  EACH(node, tasklet->nodes)
    if (node->memlet && node->memlet->container == container && node->memlet != tasklet->write)
      PUSH(state->arena, memlets, node->memlet);
  return memlets;
}

MapList relations_to(State *state, const Scope *scope, const Container *container, bool only_certain_writes) {
  MapList relations = {0};
  Table seen = {0};
  TaskletList tasklets = scope_tasklets(state, scope);
  EACH(tasklet, tasklets) {
    if (!tasklet_writes(tasklet, container) && (only_certain_writes || !tasklet_reads(tasklet, container))) continue;
    AccessList accesses = tasklet_accesses(state, tasklet);
    EACH(access, accesses)
      if (access.memlet->container == container && (!only_certain_writes || (access.is_write && access.is_exact)) &&
          (access.is_write || access.memlet != tasklet->write) &&
          (!access.relation || table_add(state->arena, &seen, access.relation)))
        PUSH(state->arena, relations, access.relation);
  }
  return relations;
}

isl_set *elements_used(State *state, const Scope *scope, const Container *container) {
  isl_set *elements = isl_set_empty(state_space(state, container->rank));
  MapList relations = relations_to(state, scope, container, false);
  EACH(relation, relations) elements = isl_set_union(elements, isl_map_range(COPY(relation)));
  return isl_set_coalesce(elements);
}

typedef struct {
  const Container *old, *replacement;
  SubscriptConverter convert;
  void *user;
  const Table *only;
  const Tasklet *tasklet;
  Table converted; /* From memlets to their replacements, in the domain of that tasklet. */
} Replacement;

static const Memlet *replace_memlet(Rewrite *rewrite, const Memlet *memlet) {
  Replacement *job = rewrite->user;
  if (memlet->container != job->old || (job->only && !table_get(job->only, memlet))) return memlet;
  const Memlet *converted = table_get(&job->converted, memlet);
  if (converted) return converted;
  Subscript subscripts[MAX_RANK] = {0};
  job->convert(rewrite->state, job->tasklet, memlet, subscripts, job->user);
  converted = memlet_create(rewrite->state, job->replacement, subscripts);
  table_put(rewrite->state->arena, &job->converted, memlet, converted);
  return converted;
}

static const Scope *replace_in_tasklet(State *state, const Tasklet *tasklet, void *user) {
  Replacement *job = user;
  if (job->tasklet && job->tasklet->domain != tasklet->domain) job->converted = (Table){0};
  job->tasklet = tasklet;
  if (tasklet_reads(tasklet, job->old) || tasklet_writes(tasklet, job->old))
    tasklet = tasklet_rewrite(&(Rewrite){state, job, .memlet = replace_memlet}, tasklet);
  return scope_tasklet(state, tasklet);
}

const Scope *replace_memlets(State *state, const Scope *root, const Container *old, const Table *only,
                             const Container *replacement, SubscriptConverter convert, void *user) {
  return scope_map(state, root, 0, replace_in_tasklet, &(Replacement){old, replacement, convert, user, .only = only});
}

const Scope *replace_container(State *state, const Scope *root, const Container *old, const Container *replacement,
                               SubscriptConverter convert, void *user) {
  return replace_memlets(state, root, old, NULL, replacement, convert, user);
}

/* How one dimension's subscripts depend on the first few loops. */
typedef struct {
  isl_aff *outer; /* The part that all have in common, over those loops; null if they differ in it. */
  bool is_fixed;  /* They have no other part. */
} Anchor;

static Anchor anchor_of(State *state, SiteList users, const Container *container, int dim, int depth) {
  Anchor anchor = {.is_fixed = true};
  isl_aff *whole = NULL;
  Table seen = {0};
  EACH(site, users) {
    MemletList memlets = memlets_of(state, site->tasklet, container);
    EACH(memlet, memlets) {
      if (!table_add(state->arena, &seen, memlet)) continue;
      isl_aff *own = KEEP(state->arena, pw_aff_single(memlet->subscripts[dim].affine));
      if (!aff_is_linear(own) || memlet->subscripts[dim].computed) return (Anchor){0};
      int inner = site->tasklet->depth - depth;
      anchor.is_fixed &= isl_aff_involves_dims(own, isl_dim_in, depth, inner) == isl_bool_false;
      own = KEEP(state->arena, isl_aff_align_params(isl_aff_drop_dims(COPY(own), isl_dim_in, depth, inner),
                                                    isl_set_get_space(state->context)));
      anchor.is_fixed &= !whole || isl_aff_plain_is_equal(whole, own) == isl_bool_true;
      /* A use that does not move lies in a single iteration, or else the container is not private anyway. */
      if (whole && isl_aff_involves_dims(own, isl_dim_in, 0, depth) == isl_bool_false) continue;
      for (int d = 0; whole && d < depth; d++)
        if (aff_coefficient(whole, d) != aff_coefficient(own, d)) return (Anchor){0};
      whole = own;
    }
  }
  anchor.outer = aff_constant(state_space(state, depth), 0);
  for (int d = 0; d < depth; d++)
    anchor.outer =
        isl_aff_set_coefficient_val(anchor.outer, isl_dim_in, d, isl_aff_get_coefficient_val(whole, isl_dim_in, d));
  KEEP(state->arena, anchor.outer);
  return anchor;
}

/* Whether no element is used in two iterations of the first `depth` loops. */
static bool is_private(State *state, SiteList users, const Container *container, const Anchor *anchors, int depth) {
  isl_map *key = isl_map_from_domain(state_universe(state, depth));
  for (int d = 0; d < container->rank; d++)
    if (anchors[d].is_fixed) key = isl_map_flat_range_product(key, isl_map_from_aff(COPY(anchors[d].outer)));
  if (isl_map_is_injective(KEEP(state->arena, key)) == isl_bool_true) return true;
  isl_map *used = NULL;
  EACH(site, users) {
    AccessList accesses = tasklet_accesses(state, site->tasklet);
    EACH(access, accesses) {
      if (access.memlet->container != container || (!access.is_write && access.memlet == site->tasklet->write))
        continue;
      isl_map *own = isl_map_project_out(COPY(access.relation), isl_dim_in, depth, site->tasklet->depth - depth);
      used = used ? isl_map_union(used, own) : own;
    }
  }
  return isl_map_is_injective(KEEP(state->arena, isl_map_coalesce(used))) == isl_bool_true;
}

static void subtract_anchors(State *state, const Tasklet *tasklet, const Memlet *old, Subscript *subscripts,
                             void *user) {
  const Anchor *anchors = user;
  for (int d = 0; d < old->container->rank; d++) {
    if (anchors[d].is_fixed) continue;
    Subscript subscript = old->subscripts[d];
    isl_aff *outer = anchors[d].outer;
    if (outer) {
      outer = isl_aff_add_dims(COPY(outer), isl_dim_in, tasklet->depth - isl_aff_dim(outer, isl_dim_in));
      subscript.affine = KEEP(state->arena, isl_pw_aff_sub(COPY(subscript.affine), isl_pw_aff_from_aff(outer)));
    }
    *subscripts++ = subscript;
  }
}

int64_t lanes_reach(State *state, SiteList users, const Container *container, int dim) {
  int64_t reach = 0;
  EACH(site, users) {
    MemletList memlets = memlets_of(state, site->tasklet, container);
    EACH(memlet, memlets) {
      isl_aff *aff = KEEP(state->arena, pw_aff_single(memlet->subscripts[dim].affine));
      int64_t low, high;
      if (!memlet_is_affine(memlet) || !aff_is_linear(aff) ||
          isl_aff_involves_dims(aff, isl_dim_param, 0, isl_aff_dim(aff, isl_dim_param)) ||
          !val_to_int(isl_aff_get_constant_val(aff), &low))
        return 0;
      high = low;
      for (int d = 0; d < site->tasklet->depth; d++) {
        int64_t step = aff_coefficient(aff, d);
        if (step && !(site->loops[d] && scope_is_lanes(site->loops[d]))) return 0;
        if (step) *(step < 0 ? &low : &high) += step * (site->loops[d]->lanes - 1);
      }
      if (low < 0) return 0;
      reach = MAX(reach, high + 1);
    }
  }
  return reach;
}

static const Scope *rebase(State *state, const Scope *root, SiteList users, const Container *container, Anchor *anchors,
                           int depth) {
  enum { MAX_FOLD = 4096 };
  int rank = 0;
  Container *smaller = state_clone_container(state, container, 0);
  bool is_moved[MAX_RANK];
  for (int d = 0; d < container->rank; d++) {
    if (anchors[d].is_fixed) continue;
    is_moved[rank] = anchors[d].outer && isl_aff_plain_is_zero(anchors[d].outer) != isl_bool_true;
    smaller->extent[rank] = is_moved[rank] ? NULL : container->extent[d];
    smaller->fold[rank] = is_moved[rank] ? 0 : container->fold[d];
    rank++;
  }
  smaller->rank = rank;
  smaller->private_depth = depth;
  for (int d = 0; d < depth; d++)
    smaller->is_per_thread |= users.items[0]->loops[d] && users.items[0]->loops[d]->is_threaded;
  root = replace_container(state, root, container, smaller, subtract_anchors, anchors);
  for (int d = 0; d < rank; d++) {
    int64_t low, high;
    if (is_moved[d] && set_constant_bounds(KEEP(state->arena, elements_used(state, root, smaller)), d, &low, &high) &&
        low >= 0 && high < MAX_FOLD) {
      int64_t reach = lanes_reach(state, sites_using(state, scope_sites(state, root), smaller, &(int){0}), smaller, d);
      smaller->fold[d] = (int)MAX(high + 1, reach < MAX_FOLD ? reach : 0);
    }
  }
  return root;
}

/* When no value outlives an iteration of the outer loops, all iterations can use the same storage. Subscripts then
 * count from where each iteration begins, and a dimension with one subscript in each iteration goes. */
const Scope *drop_private_dims(State *state, const Scope *root, const Container *container) {
  int common;
  SiteList users = sites_using(state, scope_sites(state, root), container, &common);
  for (int depth = users.count ? common : -1; depth >= container->private_depth; depth--) {
    Anchor anchors[MAX_RANK];
    bool shrinks = false;
    for (int d = 0; d < container->rank; d++) {
      anchors[d] = anchor_of(state, users, container, d, depth);
      shrinks |= anchors[d].is_fixed || (anchors[d].outer && isl_aff_plain_is_zero(anchors[d].outer) == isl_bool_false);
    }
    /* A while loop's counter has no bound, so it must not remain in a subscript. */
    for (int d = 0; d < container->rank; d++)
      EACH(site, users)
        for (int inner = depth; inner < site->tasklet->depth && !anchors[d].is_fixed && container->extent[d]; inner++)
          if (site->loops[inner]->loop == LOOP_WHILE) anchors[d].outer = NULL;
    if (shrinks && is_private(state, users, container, anchors, depth))
      return rebase(state, root, users, container, anchors, depth);
  }
  return root;
}

int long_dims(const Container *container) {
  int count = 0;
  for (int d = 0; d < container->rank; d++) count += !container->fold[d];
  return count;
}

const Scope *settle_values(State *state, const Scope *root) {
  ContainerList containers = scope_containers(state, root);
  EACH(container, containers)
    if (container->storage == STORAGE_TRANSIENT && container->rank && !container->private_depth &&
        (container->is_value || container->was_in_loop || container->is_expanded))
      root = drop_private_dims(state, root, container);
  return root;
}
