/* Steps that move data: packing an operand, and computing a transient where it will end up. */
#include "sluice/transform.h"

typedef struct {
  const Expr *old, *replacement;
} Swap;

static const Expr *swap_expr(Rewrite *rewrite, const Expr *expr) {
  const Swap *swap = rewrite->user;
  return expr == swap->old ? swap->replacement : expr;
}

const Expr *operand_around(State *state, const Tasklet *tasklet, const Memlet *memlet) {
  const Expr *operand = expr_read(state, memlet);
  for (;;) {
    const Expr *user = NULL;
    int uses = 0;
    EACH(node, tasklet->nodes)
      for (int i = 0; i < node->count; i++)
        if (node->operands[i] == operand && node != user) user = node, uses++;
    bool is_alone = uses == 1 && user->type.kind == TYPE_FLOAT && user->op != OP_CALL && user->op != OP_FNEG &&
                    user->op != OP_CHOOSE;
    for (int i = 0; is_alone && i < user->count; i++)
      is_alone = user->operands[i] == operand || user->operands[i]->kind <= EXPR_SYMBOL;
    if (!is_alone) return operand;
    operand = user;
  }
}

/* The copy's loops are those of the reader that the memlet uses. Its lanes stay vectors only if they are dense. */
static const Scope *copy_loops(State *state, const Site *site, const Tasklet *copy, const int *dims, int depth) {
  const Expr *read = NULL;
  EACH(node, copy->nodes)
    if (node->memlet) read = node;
  const Scope *scope = scope_tasklet(state, copy);
  int last = copy->depth - 1;
  if (last < depth) return scope;
  const Scope *lanes = site->loops[dims[last]];
  bool is_dense =
      lanes->loop == LOOP_VECTOR && read && is_contiguous(state, read->memlet, last) && set_is_polyhedron(copy->domain);
  for (int d = last; d >= depth; d--) {
    Scope model = *site->loops[dims[d]];
    bool is_unrolled =
        d == last && scope_is_lanes(lanes) && lanes->lanes <= 2 * TINY_LOOP && set_is_polyhedron(copy->domain);
    model.loop = d == last && is_dense ? LOOP_VECTOR : is_unrolled ? LOOP_UNROLLED : LOOP_COUNTED;
    model.is_settled = true;
    scope = scope_loop(state, &model, d, scope);
  }
  return scope;
}

/* Whether a write in the same iteration of the first `depth` loops reaches the memlet before the reader does. */
static bool is_overwritten(State *state, int depth, SiteList sites, const Site *reader, const Memlet *memlet) {
  EACH(site, sites) {
    if (!tasklet_writes(site->tasklet, memlet->container)) continue;
    isl_map *pairs = writes_meeting(state, site->tasklet, reader->tasklet, memlet);
    pairs = map_equate_outer(pairs, depth);
    if (!map_was_empty(runs_before(pairs, site, reader, depth))) return true;
  }
  return false;
}

/* Makes the reader use the copy, and so every other tasklet that would read the same values. */
static const Scope *read_copy(State *state, const Scope *loop, const Tasklet *reader, const Memlet *memlet, Swap swap,
                              int depth) {
  const Scope *result = loop;
  SiteList sites = scope_sites(state, loop);
  EACH(site, sites) {
    const Tasklet *tasklet = site->tasklet;
    bool has_operand = false;
    EACH(node, tasklet->nodes) has_operand |= node == swap.old && memlet != tasklet->write;
    if (!has_operand || (tasklet != reader && (!set_is_subset(tasklet->domain, reader->domain) ||
                                               is_overwritten(state, depth, sites, site, memlet))))
      continue;
    Tasklet model = *tasklet_rewrite(&(Rewrite){state, &swap, .expr = swap_expr}, tasklet);
    model.update = tasklet->update;
    model.may_commute = tasklet->may_commute;
    result = scope_replace_tasklet(state, result, tasklet, scope_tasklet(state, tasklet_create(state, model)));
  }
  return result;
}

static const Scope *pack_memlet(State *state, const Scope *loop, const Site *site, const Memlet *memlet,
                                bool is_before) {
  const Tasklet *reader = site->tasklet;
  const Expr *operand = operand_around(state, reader, memlet);
  int depth = loop->depth + !is_before, dims[MAX_DEPTH], rank = 0;
  for (int d = 0; d < reader->depth; d++)
    if (d < depth || memlet_uses_dim(state, memlet, d)) dims[rank++] = d;
  if (rank > MAX_RANK || (rank == depth && !is_before) || rank == reader->depth) return NULL;
  const Container *source = memlet->container;
  Container *panel = state_add_container(state, STORAGE_TRANSIENT, operand->type, rank,
                                         arena_format(state->arena, "%s.panel", source->name));
  panel->is_value = panel->is_panel = true;
  for (int d = depth; d < rank; d++)
    panel->fold[d] = scope_is_lanes(site->loops[dims[d]]) ? site->loops[dims[d]]->lanes : 0;
  Swap swap = {operand, expr_read(state, memlet_of_counters(state, panel, reader->depth, dims))};
  const Tasklet *copy =
      tasklet_create(state, (Tasklet){reader->domain, swap.replacement->memlet, operand, .location = reader->location});
  for (int d = reader->depth - 1; d >= depth; d--)
    if (!memlet_uses_dim(state, memlet, d)) copy = tasklet_project(state, copy, d);
  if (budget_failed(state->isl)) return NULL;
  const Scope *packed = read_copy(state, loop, reader, memlet, swap, depth);
  const Scope *copies = copy_loops(state, site, copy, dims, depth);
  return is_before ? scope_pair(state, copies, packed)
                   : scope_loop(state, loop, loop->depth, scope_pair(state, copies, scope_body(state, packed)));
}

/* Whether the memlet is one of the container that moves with the loop or, for a copy before the loop, does not. */
static bool is_operand(State *state, const Scope *loop, const Memlet *memlet, const Container *container,
                       bool is_before) {
  return memlet && memlet->container == container && memlet_uses_dim(state, memlet, loop->depth) != is_before;
}

static const Tasklet *hottest_reader(State *state, const Scope *loop, const Container *container, bool is_before) {
  Table readers = {0};
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets)
    EACH(node, tasklet->nodes)
      if (is_operand(state, loop, node->memlet, container, is_before)) table_add(state->arena, &readers, tasklet);
  return hottest_site(state, is_before && readers.count ? scope_filter(state, loop, &readers) : loop)->tasklet;
}

Outcome pack_operand(State *state, const Scope *loop, const Container *container, bool is_before) {
  const Scope *result = loop;
  for (bool again = true; again && result->kind == SCOPE_LOOP;) {
    again = false;
    SiteList sites = scope_sites(state, result);
    const Site *site = site_of(sites, hottest_reader(state, result, container, is_before));
    const Tasklet *reader = site->tasklet;
    GuardedMemletList memlets = guarded_memlets(state, reader);
    EACH(guarded, memlets) {
      const Memlet *memlet = guarded.memlet;
      if (again || !is_operand(state, loop, memlet, container, is_before) || memlet == reader->write ||
          reader->may_be_cut || !memlet_is_affine(memlet) ||
          (guarded.condition && !is_safe_read(state, reader->domain, memlet)) ||
          is_overwritten(state, loop->depth + !is_before, sites, site, memlet))
        continue;
      const Scope *packed = pack_memlet(state, result, site, memlet, is_before);
      again = packed != NULL;
      if (packed) result = packed;
    }
  }
  return result != loop ? (Outcome){.result = result}
                        : refused("it has no reused, unconditional read of that array that stays unchanged");
}

static void map_subscripts(State *state, const Tasklet *tasklet, const Memlet *old, Subscript *subscripts, void *user) {
  isl_multi_aff *to_target = user;
  isl_multi_aff *element = state_coordinates(state, tasklet->depth, old->container->rank);
  for (int d = 0; d < old->container->rank; d++)
    element = isl_multi_aff_set_at(element, d, pw_aff_single(old->subscripts[d].affine));
  element = KEEP(state->arena, isl_multi_aff_pullback_multi_aff(COPY(to_target), element));
  for (int d = 0; d < isl_multi_aff_size(to_target); d++)
    subscripts[d].affine = KEEP(state->arena, isl_pw_aff_from_aff(isl_multi_aff_get_at(element, d)));
}

/* From the transient's elements to those that `last` stores them in, if that is one to one and affine. */
static isl_multi_aff *destination_of(State *state, const Tasklet *last, const Memlet *read) {
  isl_set *everywhere = KEEP(state->arena, state_universe(state, last->depth));
  isl_map *to = KEEP(state->arena, isl_map_apply_domain(memlet_relation(state, last->write, everywhere),
                                                        memlet_relation(state, read, everywhere)));
  if (isl_map_is_bijective(to) != isl_bool_true) return NULL;
  isl_pw_multi_aff *pieces = isl_pw_multi_aff_from_map(COPY(to));
  isl_multi_aff *function = state_coordinates(state, read->container->rank, last->write->container->rank);
  for (int d = 0; function && d < last->write->container->rank; d++) {
    isl_aff *subscript = pw_aff_single(KEEP(state->arena, isl_pw_multi_aff_get_at(pieces, d)));
    function = subscript ? isl_multi_aff_set_at(function, d, subscript) : isl_multi_aff_free(function);
  }
  isl_pw_multi_aff_free(pieces);
  return KEEP(state->arena, function);
}

/* The transient may live in the destination if `last` ends the life of each element that it takes, and nothing uses
 * that place between the element's first write and then. */
static bool has_room(State *state, SiteList sites, const Site *last, const Memlet *read, isl_multi_aff *to_target) {
  Arena *arena = state->arena;
  const Container *transient = read->container, *target = last->tasklet->write->container;
  isl_map *taken = KEEP(arena, memlet_relation(state, read, last->tasklet->domain));
  isl_map *into = KEEP(arena, isl_map_from_multi_aff(COPY(to_target)));
  if (isl_map_is_injective(taken) != isl_bool_true) return false;
  EACH(site, sites) {
    AccessList accesses = tasklet_accesses(state, site->tasklet);
    EACH(access, accesses) {
      const Container *container = access.memlet->container;
      if ((container != transient && container != target) || (site == last && access.is_write)) continue;
      for (int d = 0; container == transient && d < container->rank; d++)
        if (access.memlet->subscripts[d].computed || isl_pw_aff_n_piece(access.memlet->subscripts[d].affine) != 1)
          return false;
      isl_map *elements =
          KEEP(arena, container == transient ? COPY(access.relation)
                                             : isl_map_apply_range(COPY(access.relation), isl_map_reverse(COPY(into))));
      isl_map *same = isl_map_apply_range(COPY(taken), isl_map_reverse(COPY(elements)));
      isl_map *late = KEEP(arena, runs_before(COPY(KEEP(arena, same)), last, site, 0));
      if (container == transient && isl_map_is_empty(late) != isl_bool_true) return false;
      if (container == transient) continue;
      /* Each use of the destination, with the element that it meets there, unless `last` has finished with that. */
      isl_map *early =
          KEEP(arena, isl_map_apply_range(isl_map_reverse(isl_map_subtract(COPY(same), COPY(late))), COPY(taken)));
      EACH(writer, sites) {
        if (!tasklet_writes(writer->tasklet, transient)) continue;
        isl_map *pairs = isl_map_apply_range(memlet_relation(state, writer->tasklet->write, writer->tasklet->domain),
                                             isl_map_reverse(COPY(early)));
        if (!map_was_empty(runs_before(pairs, writer, site, 0))) return false;
      }
    }
  }
  return true;
}

static const Scope *drop_self_copy(State *state, const Tasklet *tasklet, void *user) {
  (void)user;
  return tasklet->write && tasklet->value->memlet == tasklet->write ? NULL : scope_tasklet(state, tasklet);
}

/* The read of the transient by which the tasklet makes an element of another array; or null. */
static const Memlet *final_read(State *state, const Tasklet *last, const Container *container, bool only_copies) {
  MemletList reads = memlets_of(state, last, container);
  bool is_final = reads.count == 1 && last->write && !tasklet_writes(last, container) && tasklet_always_runs(last) &&
                  memlet_is_affine(last->write) && memlet_is_affine(reads.items[0]) &&
                  type_equal(last->write->container->type, container->type) && !last->write->container->is_value;
  return is_final && (!only_copies || last->value->memlet == reads.items[0]) ? reads.items[0] : NULL;
}

/* Whether the tasklets that store as the one at `first` does, such as those on and off a diagonal, take all elements.
 */
static bool receives_all(State *state, SiteList sites, int first, const Memlet *read, isl_multi_aff *to_target,
                         bool only_copies) {
  const Memlet *write = sites.items[first]->tasklet->write;
  isl_set *left = KEEP(state->arena, elements_used(state, state->root, read->container));
  for (int i = first; i >= 0 && !set_is_empty(left); i--) {
    const Tasklet *last = sites.items[i]->tasklet;
    if (!last->write || last->write->container != write->container) continue;
    const Memlet *own = final_read(state, last, read->container, only_copies);
    isl_map *stored = own ? KEEP(state->arena, memlet_relation(state, last->write, last->domain)) : NULL;
    isl_map *taken = own ? KEEP(state->arena, memlet_relation(state, own, last->domain)) : NULL;
    isl_map *meant = own ? isl_map_apply_range(COPY(taken), isl_map_from_multi_aff(COPY(to_target))) : NULL;
    if (own && isl_map_is_equal(KEEP(state->arena, meant), stored) == isl_bool_true &&
        has_room(state, sites, sites.items[i], own, to_target))
      left = KEEP(state->arena, isl_set_subtract(COPY(left), isl_map_range(COPY(taken))));
  }
  return set_is_empty(left);
}

Outcome overlay_transient(State *state, const Container *container, bool only_copies) {
  SiteList sites = scope_sites(state, state->root);
  for (int i = sites.count - 1; i >= 0 && container->storage == STORAGE_TRANSIENT; i--) {
    const Tasklet *last = sites.items[i]->tasklet;
    const Memlet *read = final_read(state, last, container, only_copies);
    isl_multi_aff *to_target = read ? destination_of(state, last, read) : NULL;
    if (!to_target || !receives_all(state, sites, i, read, to_target, only_copies)) continue;
    const Scope *root =
        replace_container(state, state->root, container, last->write->container, map_subscripts, to_target);
    return (Outcome){.result = scope_map(state, root, 0, drop_self_copy, NULL)};
  }
  return refused("no array receives all of it, and is unused until then");
}
