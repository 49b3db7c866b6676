/* Keeps an array in a layout of its own for as long as a loop runs. An array of records becomes one plane for each
 * field:
 *
 *   for t: for i: ... cells[i][q] ...     =>     planes[q][i] = cells[i][q];
 *                                                for t: for i: ... planes[q][i] ...
 *                                                cells[i][q] = planes[q][i];
 *
 * Only elements that the loop is certain to touch are copied in. Unless it is certain to write them, only those go back
 * whose bits have changed, since another thread may be reading the others. */
#include "sluice/transform.h"

typedef struct {
  isl_set *read, *written;
  isl_set *surely_touched, *surely_written;
} Reach;

static void widen_by(isl_set **set, isl_set *more) { *set = isl_set_coalesce(isl_set_union(*set, COPY(more))); }

/* isl does not always see that many parts make up a box. */
static isl_set *in_one_piece(State *state, __isl_take isl_set *set) {
  isl_set *hull = KEEP(state->arena, isl_set_from_basic_set(isl_set_simple_hull(COPY(set))));
  return set_is_subset(hull, KEEP(state->arena, set)) ? hull : set;
}

static Reach reach_of(State *state, const Scope *loop, const Container *container) {
  isl_set *none = KEEP(state->arena, isl_set_empty(state_space(state, container->rank)));
  Reach reach = {COPY(none), COPY(none), COPY(none), COPY(none)};
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets) {
    GuardedMemletList memlets =
        memlets_of(state, tasklet, container).count ? guarded_memlets(state, tasklet) : (GuardedMemletList){0};
    EACH(guarded, memlets) {
      if (guarded.memlet->container != container) continue;
      isl_set *elements = KEEP(state->arena, isl_map_range(memlet_relation(state, guarded.memlet, tasklet->domain)));
      bool is_exact = !tasklet->may_be_cut && memlet_is_affine(guarded.memlet),
           is_write = guarded.memlet == tasklet->write;
      if (is_write) widen_by(&reach.written, elements);
      if (!is_write || tasklet_reads(tasklet, container)) widen_by(&reach.read, elements);
      if (is_exact && !guarded.condition) widen_by(&reach.surely_touched, elements);
      if (is_exact && is_write && !tasklet->predicate) widen_by(&reach.surely_written, elements);
    }
  }
  return (Reach){in_one_piece(state, reach.read), in_one_piece(state, reach.written),
                 in_one_piece(state, reach.surely_touched), in_one_piece(state, reach.surely_written)};
}

/* The dimension along which the busiest user's lanes, or else its innermost long loop, move. */
static int walked_dim(State *state, const Scope *loop, const Container *container) {
  const Site *busiest = NULL;
  SiteList users = sites_using(state, scope_sites(state, loop), container, &(int){0});
  EACH(site, users)
    if (!busiest || site_instances(site) > site_instances(busiest)) busiest = site;
  int inner = 0, walked = container->rank - 1;
  for (int d = 0; d < busiest->tasklet->depth && !busiest->loops[inner]->gang; d++)
    if (busiest->loops[d]->gang || busiest->loops[d]->trips > 4 * TINY_LOOP) inner = d;
  const Memlet *memlet = memlets_of(state, busiest->tasklet, container).items[0];
  while (walked && !pw_aff_uses_dim(memlet->subscripts[walked].affine, inner)) walked--;
  return walked;
}

static void reorder(State *state, const Tasklet *tasklet, const Memlet *old, Subscript *subscripts, void *order) {
  (void)state, (void)tasklet;
  for (int d = 0; d < old->container->rank; d++) subscripts[d] = old->subscripts[((const int *)order)[d]];
}

/* An element that has no value yet cannot be compared with its copy. */
static bool reads_before_writing(State *state, const Scope *loop, const Container *container) {
  bool reads = container->type.kind == TYPE_FLOAT;
  SiteList users = sites_using(state, scope_sites(state, loop), container, &(int){0});
  for (int w = 0; reads && w < users.count; w++) {
    const Tasklet *writer = users.items[w]->tasklet;
    reads = !tasklet_writes(writer, container);
    for (int r = 0; r <= w; r++) {
      const Tasklet *reader = users.items[r]->tasklet;
      EACH(node, reader->nodes)
        reads = reads ||
                (node->memlet == writer->write && sites_common_depth(users.items[r], users.items[w]) == writer->depth &&
                 (!reader->predicate || reader->predicate == writer->predicate) &&
                 set_is_subset(writer->domain, reader->domain));
    }
  }
  return reads;
}

static const Expr *bits_of(State *state, const Memlet *element) {
  Type type = {TYPE_INTEGER, element->container->type.bits};
  return expr_unary(state, OP_FREEZE, type, expr_convert(state, expr_read(state, element), type));
}

static const Scope *copy_elements(State *state, isl_set *elements, const Memlet *to, const Memlet *from,
                                  const Expr *condition, Location location) {
  if (set_is_empty(elements)) return NULL;
  Tasklet copy = {KEEP(state->arena, set_tidy(COPY(elements))), to, expr_read(state, from), condition,
                  .location = location};
  return in_element_loops(state, tasklet_create(state, copy), 0);
}

Outcome stage_array(State *state, const Scope *loop, const Container *container) {
  if (loop->depth || container->storage != STORAGE_MEMORY || !container->rank || container->has_picked_rows ||
      container->base_count > 1 || !scope_uses(loop, container))
    return refused("that is no plain array of the program which an outermost loop uses");
  Reach reach = reach_of(state, loop, container);
  bool writes_surely = set_is_subset(reach.written, reach.surely_written);
  if (!set_is_subset(reach.read, reach.surely_touched) ||
      !(writes_surely || reads_before_writing(state, loop, container)))
    return refused("data decides which of its elements the loop touches");
  int rank = container->rank, walked = walked_dim(state, loop, container), order[MAX_RANK];
  for (int d = 0; d < rank; d++) order[d] = d == rank - 1 ? walked : d + (d >= walked);
  Container *planes = state_add_container(state, STORAGE_TRANSIENT, container->type, rank,
                                          arena_format(state->arena, "%s.planes", container->name));
  const Memlet *outside = memlet_of_counters(state, container, rank, NULL),
               *inside = memlet_of_counters(state, planes, rank, order);
  const Scope *in = copy_elements(state, set_is_empty(reach.read) ? reach.read : reach.surely_touched, inside, outside,
                                  NULL, loop->location);
  const Expr *has_changed = writes_surely ? NULL
                                          : expr_compare(state, COMPARE_LESS | COMPARE_GREATER, bits_of(state, inside),
                                                         bits_of(state, outside));
  const Scope *out = copy_elements(state, reach.written, outside, inside, has_changed, loop->location);
  const Scope *staged = replace_container(state, loop, container, planes, reorder, order);
  return (Outcome){.result = scope_pair(state, scope_pair(state, in, staged), out)};
}
