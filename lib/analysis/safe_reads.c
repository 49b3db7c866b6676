/* Finds the conditional reads that can be made whatever their condition says. A load without a mask is faster than one
 * with it, and for bytes it is the only kind that most processors have.
 *
 * A read is safe if the original is certain to touch the same element, at any time in the state. It then cannot trap,
 * and it races with no thread that the original does not race with. */
#include "sluice/analysis.h"

enum { MAX_PARTS = 16 };

/* Of a site in a while loop: the instances before which no exit has had an iteration. Null if that is hard to tell. */
static __isl_give isl_set *before_exits(State *state, SiteList sites, const Site *site) {
  int depth = site->tasklet->depth;
  for (int d = 0; d < depth; d++)
    if ((site->loops[d]->loop == LOOP_WHILE) != (d == depth - 1)) return NULL;
  isl_set *instances = COPY(site->tasklet->domain);
  bool is_past = false;
  EACH(exit, sites) {
    is_past |= exit == site;
    if (!is_exit_around(exit, site)) continue;
    isl_map *later = map_equate_outer(isl_map_universe(isl_space_map_from_set(state_space(state, depth))), depth - 1);
    later = (is_past ? isl_map_order_lt : isl_map_order_le)(later, isl_dim_in, depth - 1, isl_dim_out, depth - 1);
    instances = isl_set_subtract(instances, isl_set_apply(set_at_depth(COPY(exit->tasklet->domain), depth), later));
  }
  return instances;
}

static bool is_read_either_way(State *state, GuardedMemletList memlets, GuardedMemlet one) {
  if (!one.condition) return true;
  EACH(other, memlets)
    if (other.memlet == one.memlet && other.condition == expr_not(state, one.condition)) return true;
  return false;
}

/* A read whose subscripts follow from one entry of a table that nothing writes, as in x[2 * index[i] + 1]. */
typedef struct {
  const Memlet *entry; /* Null if it is no such read. */
  const Expr *pattern; /* Equal for two reads whose elements are the same if their entries are. */
} Lookup;

static const Expr *hide_entry(Rewrite *rewrite, const Expr *expr) {
  Lookup *lookup = rewrite->user;
  if (expr->memlet != lookup->entry) return expr;
  return expr_intern(rewrite->state,
                     (Expr){EXPR_OPERATION, expr->type, (uint64_t)expr->memlet->container->index, .op = OP_FREEZE});
}

static Lookup lookup_of(State *state, const Memlet *memlet) {
  Lookup lookup = {.pattern = expr_constant(state, INDEX_TYPE, (uint64_t)memlet->container->index)};
  for (int d = 0; d < memlet->container->rank; d++) {
    const Expr *subscript = subscript_expr(state, memlet, d);
    ExprList nodes = expr_nodes(state, subscript);
    EACH(node, nodes) {
      if (node->index || node->callee || node->op == OP_FREEZE ||
          (node->memlet && lookup.entry && node->memlet != lookup.entry))
        return (Lookup){0};
      if (node->memlet) lookup.entry = node->memlet;
    }
    if (lookup.entry) subscript = rewrite_expr(&(Rewrite){state, &lookup, .expr = hide_entry}, subscript);
    lookup.pattern = expr_intern(state, (Expr){EXPR_OPERATION, INDEX_TYPE, .op = OP_PTRADD, .count = 2,
                                               .operands = {lookup.pattern, subscript}});
  }
  const Container *table = lookup.entry ? lookup.entry->container : NULL;
  bool is_fixed = table && table->storage == STORAGE_MEMORY && memlet_is_affine(lookup.entry) &&
                  !scope_writes(state->lifted, table) && !table->may_see.count;
  return is_fixed ? lookup : (Lookup){0};
}

/* An affine read is its own entry. */
static Lookup place_of(State *state, const Memlet *memlet) {
  return memlet_is_affine(memlet) ? (Lookup){memlet, NULL} : lookup_of(state, memlet);
}

static __isl_give isl_set *add_certain(State *state, __isl_take isl_set *entries, const Scope *root,
                                       const Container *container, const Expr *pattern) {
  SiteList sites = scope_sites(state, root);
  EACH(site, sites) {
    const Tasklet *tasklet = site->tasklet;
    if (!memlets_of(state, tasklet, container).count) continue;
    isl_set *instances = tasklet->may_be_cut ? KEEP(state->arena, before_exits(state, sites, site)) : tasklet->domain;
    GuardedMemletList memlets = instances ? guarded_memlets(state, tasklet) : (GuardedMemletList){0};
    EACH(guarded, memlets) {
      if (guarded.memlet->container != container || !is_read_either_way(state, memlets, guarded)) continue;
      Lookup own = place_of(state, guarded.memlet);
      if (own.entry && own.pattern == pattern && isl_set_n_basic_set(entries) < MAX_PARTS)
        entries = isl_set_coalesce(isl_set_union(entries, isl_map_range(memlet_relation(state, own.entry, instances))));
    }
  }
  return entries;
}

/* Some of the elements, or of the entries that lead to them, which the original touches whatever its data is. Where
 * data picks among neighbours, only the rewritten state shows which those are. */
static isl_set *certain_entries(State *state, const Container *container, Lookup wanted) {
  const void *key = wanted.pattern ? (const void *)wanted.pattern : container;
  isl_set *entries = table_get(&state->safe_reads, key);
  if (entries) return entries;
  entries = isl_set_empty(state_space(state, wanted.entry->container->rank));
  entries = add_certain(state, entries, state->lifted, container, wanted.pattern);
  if (isl_set_plain_is_empty(entries) == isl_bool_true)
    entries = add_certain(state, entries, state->root, container, wanted.pattern);
  KEEP(state->arena, entries);
  if (!budget_failed(state->isl)) table_put(state->arena, &state->safe_reads, key, entries);
  return entries;
}

isl_set *certain_elements(State *state, const Memlet *any) {
  return certain_entries(state, any->container, (Lookup){.entry = any});
}

bool is_written_anyway(State *state, const Tasklet *tasklet) {
  const Container *container = tasklet->write->container;
  MapList relations =
      memlet_is_affine(tasklet->write) ? relations_to(state, state->root, container, true) : (MapList){0};
  if (!relations.count || relations.count > MAX_PARTS) return false;
  isl_set *written = isl_set_empty(state_space(state, container->rank));
  EACH(relation, relations) written = isl_set_union(written, isl_map_range(COPY(relation)));
  isl_set *wanted = isl_map_range(memlet_relation(state, tasklet->write, tasklet->domain));
  return set_is_subset(KEEP(state->arena, isl_set_intersect_params(wanted, COPY(state->context))),
                       KEEP(state->arena, written));
}

bool is_safe_read(State *state, isl_set *instances, const Memlet *memlet) {
  static const bool answers[] = {false, true};
  const Container *container = memlet->container;
  if (container->storage != STORAGE_MEMORY) return !container->rank;
  Table *known = table_get(&state->safe_reads, memlet);
  if (!known) table_put(state->arena, &state->safe_reads, memlet, known = NEW(state->arena, Table));
  const bool *answer = table_get(known, instances);
  if (answer) return *answer;
  isl_set *domain = KEEP(state->arena, isl_set_intersect_params(COPY(instances), COPY(state->context)));
  Lookup place = place_of(state, memlet);
  isl_set *read = place.entry ? KEEP(state->arena, isl_map_range(memlet_relation(state, place.entry, domain))) : NULL;
  bool is_safe =
      read && isl_set_n_basic_set(read) <= MAX_PARTS && set_is_subset(read, certain_entries(state, container, place));
  if (!budget_failed(state->isl)) table_put(state->arena, known, instances, &answers[is_safe]);
  return is_safe;
}
