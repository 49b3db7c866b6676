/* Checks rewrites of storage, which keep the order of all work and so pass the test of dependences. Folding `t[i]` to
 * `t[i % 2]` is right only if each read still sees the write that it saw, and dataflow tells that. Three things are
 * checked:
 *
 * - If only the memlets differ between two trees, each read has the same sources in both.
 * - Whatever else differs, no read of a transient has been left with no source at all.
 * - Transients that share storage are not in use at the same time. */
#include "sluice/analysis_verify.h"

typedef struct {
  State *state;
  SiteList before, after;
} Versions;

static const char *describe(State *state, const Site *reader, const Memlet *memlet, const char *problem) {
  int line = reader->tasklet->location.line;
  return arena_format(state->arena, "a read of '%s'%s %s", memlet->container->name,
                      line ? arena_format(state->arena, " at line %d", line) : "", problem);
}

/* ---- The same sources ---- */

static bool is_same_place(const Site *a, const Site *b) {
  const Tasklet *x = a->tasklet, *y = b->tasklet;
  return x->depth == y->depth && !memcmp(a->position, b->position, sizeof(int) * (size_t)(x->depth + 1)) &&
         !x->write == !y->write && !x->predicate == !y->predicate &&
         (x->domain == y->domain || isl_set_plain_is_equal(x->domain, y->domain) == isl_bool_true);
}

typedef struct {
  int site;
  const Memlet *before, *after;
} ReadPair;

typedef struct {
  Arena *arena;
  int site;
  Table seen;
  VEC(ReadPair) reads;
} Pairing;

/* Tells whether the two differ only in their memlets. */
static bool pair_reads(Pairing *pairing, const Expr *a, const Expr *b) {
  if (!a || !b) return a == b;
  if (table_get(&pairing->seen, a) == b) return true;
  table_put(pairing->arena, &pairing->seen, a, b);
  if (a->kind != b->kind || a->op != b->op || a->count != b->count || (!a->memlet && !a->op && a != b)) return false;
  if (a->memlet) PUSH(pairing->arena, pairing->reads, (ReadPair){pairing->site, a->memlet, b->memlet});
  for (int i = 0; i < a->count; i++)
    if (!pair_reads(pairing, a->operands[i], b->operands[i])) return false;
  return true;
}

/* A tasklet with a history has been moved, which is for the test of dependences to judge. */
static bool pair_sites(Versions versions, Pairing *pairing) {
  if (versions.before.count != versions.after.count) return false;
  for (int i = 0; i < versions.before.count; i++) {
    const Site *a = versions.before.items[i], *b = versions.after.items[i];
    pairing->site = i;
    pairing->seen = (Table){0};
    if (!is_same_place(a, b) || (a->tasklet != b->tasklet && b->tasklet->previous) ||
        !pair_reads(pairing, a->tasklet->value, b->tasklet->value) ||
        !pair_reads(pairing, a->tasklet->predicate, b->tasklet->predicate))
      return false;
  }
  return true;
}

/* The pairs of instances in which the read may, or certainly does, see that writer. */
static isl_map *flow_from(State *state, const Flow *flow, const Tasklet *writer, bool is_certain, isl_map *model) {
  isl_map *all = isl_map_empty(isl_map_get_space(model));
  EACH(source, flow->sources)
    if (source.writer == writer && (source.is_exact || !is_certain)) all = isl_map_union(all, COPY(source.instances));
  return KEEP(state->arena, all);
}

/* A certain source must stay. A pass may know that some of the possible ones are none, but one of them must stay,
 * unless the read may also see what the array held at the start. */
static bool keeps_sources(Versions versions, ReadPair read) {
  State *state = versions.state;
  const Site *reader = versions.before.items[read.site];
  const Flow *old = flow_into(state, versions.before, reader, read.before);
  const Flow *now = flow_into(state, versions.after, versions.after.items[read.site], read.after);
  isl_set *had = KEEP(state->arena, isl_set_empty(isl_set_get_space(reader->tasklet->domain))), *has = had;
  EACH(source, old->sources) {
    int writer = 0;
    while (versions.before.items[writer]->tasklet != source.writer) writer++;
    isl_map *kept = flow_from(state, now, versions.after.items[writer]->tasklet, source.is_exact, source.instances);
    if (source.is_exact && isl_map_is_subset(source.instances, kept) == isl_bool_false) return false;
    had = KEEP(state->arena, isl_set_union(COPY(had), isl_map_domain(COPY(source.instances))));
    has = KEEP(state->arena,
               isl_set_union(COPY(has), isl_map_domain(isl_map_intersect(COPY(source.instances), COPY(kept)))));
  }
  if (read.before->container->storage != STORAGE_TRANSIENT)
    had = KEEP(state->arena, isl_set_subtract(COPY(had), COPY(old->unwritten)));
  return isl_set_is_subset(had, has) != isl_bool_false;
}

static const char *find_other_source(Versions versions) {
  Pairing pairing = {.arena = versions.state->arena};
  if (!pair_sites(versions, &pairing)) return NULL;
  Table rewritten = {0};
  for (int i = 0; i < versions.before.count; i++) {
    const Memlet *old = versions.before.items[i]->tasklet->write, *now = versions.after.items[i]->tasklet->write;
    if (!old || !now || old == now) continue;
    table_add(pairing.arena, &rewritten, old->container);
    table_add(pairing.arena, &rewritten, now->container);
  }
  EACH(read, pairing.reads) {
    /* Forwarding puts a read of other storage in the place of one, and leaves the writes alone. */
    if (!table_get(&rewritten, read.before->container) || keeps_sources(versions, read)) continue;
    return describe(versions.state, versions.after.items[read.site], read.after, "sees another write");
  }
  return NULL;
}

/* ---- Some source ---- */

/* A write whose element data picks reaches only those below the extent. If that is a product of sizes, isl cannot tell
 * that a read stays there too. */
static __isl_give isl_set *instances_in_bounds(State *state, const Tasklet *reader, const Memlet *memlet) {
  const Container *array = memlet->container;
  isl_map *read = memlet_relation(state, memlet, reader->domain);
  for (int d = 0; d < array->rank; d++)
    if (array->extent[d] && poly_degree(array->extent[d]) > 1)
      read = isl_map_intersect_range(read, isl_aff_lt_set(state_counter(state, array->rank, d),
                                                          state_affine(state, array->extent[d], array->rank)));
  return isl_map_domain(read);
}

static bool has_sourceless_instance(State *state, SiteList sites, const Site *reader, const Memlet *memlet) {
  const Flow *flow = flow_into(state, sites, reader, memlet);
  isl_set *bare = isl_set_intersect_params(COPY(flow->unwritten), COPY(state->context));
  bare = isl_set_intersect(bare, instances_in_bounds(state, reader->tasklet, memlet));
  EACH(check, state->checks)
    if (check->assumed) bare = isl_set_intersect_params(bare, COPY(check->assumed));
  EACH(source, flow->sources) bare = isl_set_subtract(bare, isl_map_domain(COPY(source.instances)));
  return isl_set_is_empty(KEEP(state->arena, bare)) == isl_bool_false;
}

static const char *find_sourceless_read(State *state, SiteList sites) {
  EACH(site, sites)
    EACH(node, site->tasklet->nodes)
      if (node->memlet && node->memlet->container->storage == STORAGE_TRANSIENT &&
          has_sourceless_instance(state, sites, site, node->memlet))
        return describe(state, site, node->memlet, "sees no write");
  return NULL;
}

/* ---- Shared storage ---- */

static const Container *storage_of(const Container *container) {
  return container->shares ? container->shares : container;
}

/* Whether all nests that use `first` come before all that use `second`. */
static bool is_done_before(ScopeList nests, const Container *first, const Container *second) {
  bool has_begun = false;
  EACH(nest, nests) {
    has_begun |= scope_uses(nest, second);
    if (has_begun && scope_uses(nest, first)) return false;
  }
  return true;
}

static const char *find_shared_use(State *state, const Scope *root) {
  ContainerList containers = scope_containers(state, root);
  ScopeList nests = scope_items(state, root);
  EACH(a, containers)
    EACH(b, containers)
      if (a != b && a->shares && storage_of(a) == storage_of(b) && !is_done_before(nests, a, b) &&
          !is_done_before(nests, b, a))
        return arena_format(state->arena, "'%s' and '%s' share storage while both are in use", a->name, b->name);
  return NULL;
}

const char *find_changed_read(State *state, const Scope *before, const Scope *after) {
  Versions versions = {state, scope_sites(state, before), scope_sites(state, after)};
  const char *problem = find_shared_use(state, after);
  if (!problem) problem = find_other_source(versions);
  if (problem) return problem;
  /* The program itself may read what it has not written. */
  problem = find_sourceless_read(state, versions.after);
  return problem && !find_sourceless_read(state, versions.before) ? problem : NULL;
}
