/* Value-based dataflow: which write each read sees. It is found for one read at a time, from that container alone. */
#include "sluice/analysis.h"

#include <isl/flow.h>

Site *site_of(SiteList sites, const Tasklet *tasklet) {
  EACH(site, sites)
    if (site->tasklet == tasklet) return site;
  return NULL;
}

/* isl numbers the levels of a nest from the outside: twice the shared loops, plus one if `a` comes first in the text.
 */
static int level_before(void *first, void *second) {
  const Site *a = first, *b = second;
  int common = sites_common_depth(a, b);
  return 2 * common + (a->position[common] < b->position[common]);
}

static const Access *write_of(State *state, const Tasklet *tasklet) {
  AccessList accesses = tasklet_accesses(state, tasklet);
  return &accesses.items[accesses.count - 1];
}

typedef struct {
  State *state;
  Flow *flow;
} Collector;

static isl_stat collect_source(isl_map *dependence, int is_must, void *source, void *user) {
  Collector *collector = user;
  Arena *arena = collector->state->arena;
  if (isl_map_is_empty(dependence) != isl_bool_false) {
    isl_map_free(dependence);
    return isl_stat_ok;
  }
  isl_map *instances = KEEP(arena, isl_map_coalesce(isl_map_reverse(dependence)));
  PUSH(arena, collector->flow->sources, (Source){((const Site *)source)->tasklet, instances, is_must});
  return isl_stat_ok;
}

/* With one writer that writes each element once, before all reads, the relation is the answer. */
static bool find_simple_flow(State *state, SiteList writers, const Site *reader, isl_map *read, bool is_affine,
                             Flow *flow) {
  const Site *writer = writers.items[0];
  const Access *write = write_of(state, writer->tasklet);
  if (writers.count != 1 || !memlet_is_affine(write->memlet) || isl_map_is_injective(write->relation) != isl_bool_true)
    return false;
  isl_map *pairs =
      runs_before(isl_map_apply_range(COPY(write->relation), isl_map_reverse(COPY(read))), writer, reader, 0);
  isl_set *covered = write->is_exact && is_affine ? isl_map_range(COPY(pairs))
                                                  : isl_set_empty(isl_set_get_space(reader->tasklet->domain));
  flow->unwritten = KEEP(state->arena, isl_set_subtract(COPY(reader->tasklet->domain), covered));
  collect_source(pairs, write->is_exact && is_affine, (void *)writer, &(Collector){state, flow});
  return true;
}

static const Flow *find_flow(State *state, SiteList sites, const Site *reader, const Memlet *memlet) {
  Arena *arena = state->arena;
  Flow *flow = NEW(arena, Flow);
  isl_map *read = NULL;
  AccessList accesses = tasklet_accesses(state, reader->tasklet);
  EACH(access, accesses)
    if (access.memlet == memlet) read = access.relation;
  SiteList writers = {0};
  EACH(site, sites)
    if (tasklet_writes(site->tasklet, memlet->container)) PUSH(arena, writers, site);
  flow->unwritten = reader->tasklet->domain;
  bool is_affine = memlet_is_affine(memlet);
  if (!read || !writers.count || find_simple_flow(state, writers, reader, read, is_affine, flow)) return flow;

  /* isl does not align the parameters of these maps by itself. */
  isl_map *sink = COPY(read);
  EACH(writer, writers)
    sink = isl_map_align_params(sink, isl_map_get_space(write_of(state, writer->tasklet)->relation));
  isl_space *parameters = KEEP(arena, isl_map_get_space(sink));
  isl_access_info *info = isl_access_info_alloc(sink, (void *)reader, level_before, writers.count);
  EACH(writer, writers) {
    const Access *write = write_of(state, writer->tasklet);
    info = isl_access_info_add_source(info, isl_map_align_params(COPY(write->relation), isl_space_copy(parameters)),
                                      write->is_exact, writer);
  }
  isl_flow *result = isl_access_info_compute_flow(info);
  if (!result) return flow;
  isl_flow_foreach(result, collect_source, &(Collector){state, flow});
  isl_map *unwritten = isl_map_union(isl_flow_get_no_source(result, true), isl_flow_get_no_source(result, false));
  flow->unwritten = KEEP(arena, isl_set_coalesce(isl_map_domain(unwritten)));
  isl_flow_free(result);
  for (int i = 0; i < flow->sources.count; i++) flow->sources.items[i].is_exact &= is_affine;
  return flow;
}

/* A flow stays valid while the reader, the container's writers and their order stay the same. Updates that commute may
 * trade places and yet stay the same tasklets. */
typedef struct {
  const Tasklet *tasklet;
  int to_reader, to_previous;
} Writer;

typedef VEC(Writer) WriterList;

typedef struct {
  WriterList writers;
  const Flow *flow;
} KnownFlow;

const Flow *flow_into(State *state, SiteList sites, const Site *reader, const Memlet *memlet) {
  WriterList writers = {0};
  Site *previous = (Site *)reader;
  EACH(site, sites) {
    if (!tasklet_writes(site->tasklet, memlet->container)) continue;
    PUSH(state->arena, writers,
         (Writer){site->tasklet, level_before(site, (void *)reader), level_before(previous, site)});
    previous = site;
  }
  Table *row = table_get(&state->flows, reader->tasklet);
  if (!row) table_put(state->arena, &state->flows, reader->tasklet, row = NEW(state->arena, Table));
  const KnownFlow *known = table_get(row, memlet);
  bool is_current = known && known->writers.count == writers.count;
  for (int i = 0; is_current && i < writers.count; i++) {
    Writer then = known->writers.items[i], now = writers.items[i];
    is_current = then.tasklet == now.tasklet && then.to_reader == now.to_reader && then.to_previous == now.to_previous;
  }
  if (is_current) return known->flow;
  KnownFlow found = {writers, find_flow(state, sites, reader, memlet)};
  if (!budget_failed(state->isl)) table_put(state->arena, row, memlet, arena_copy(state->arena, &found, sizeof found));
  return found.flow;
}

isl_set *surviving_writes(State *state, SiteList sites, const Site *writer, int depth) {
  const Access *write = write_of(state, writer->tasklet);
  isl_set *surviving = COPY(writer->tasklet->domain);
  EACH(other, sites) {
    if (!tasklet_writes(other->tasklet, write->memlet->container) || !memlet_is_affine(write->memlet)) continue;
    const Access *later = write_of(state, other->tasklet);
    if (!later->is_exact) continue;
    isl_map *same = isl_map_apply_range(COPY(write->relation), isl_map_reverse(COPY(later->relation)));
    same = map_equate_outer(same, depth);
    surviving = isl_set_subtract(surviving, isl_map_domain(runs_before(same, writer, other, depth)));
  }
  return isl_set_coalesce(surviving);
}

int carrying_depth(isl_map *instances, int limit) {
  for (int d = 0; d < limit; d++) {
    if (!map_was_empty(isl_map_order_gt(COPY(instances), isl_dim_in, d, isl_dim_out, d))) return d;
  }
  return limit;
}
