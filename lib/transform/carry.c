/* Passes the values of a recurrence from one iteration to the next in registers. LLVM does that for plain subscripts,
 * but not for several rows at once, nor for elements that are used in turn. */
#include "sluice/transform.h"

enum { MAX_DISTANCE = 4 };

typedef struct {
  const Scope *loop;
  const Site *site;                        /* Of the writer. */
  const Memlet *behind[MAX_DISTANCE + 1];  /* What it wrote that many iterations ago, */
  const Memlet *carried[MAX_DISTANCE + 1]; /* and the register that now holds that. */
  int distance;
} Carry;

static bool runs_alike(const Tasklet *a, const Tasklet *b) {
  return a->depth == b->depth && set_is_equal(a->domain, b->domain);
}

/* Only what the first iteration certainly reads may be read before it. */
static bool is_always_read(State *state, const Carry *carry, const Memlet *memlet) {
  TaskletList tasklets = scope_tasklets(state, carry->loop);
  EACH(tasklet, tasklets) {
    GuardedMemletList memlets = guarded_memlets(state, tasklet);
    EACH(guarded, memlets)
      if (guarded.memlet == memlet && !guarded.condition && runs_alike(tasklet, carry->site->tasklet)) return true;
  }
  return false;
}

/* Whether each element is written once in a run of the loop, and the lanes of one iteration are independent. */
static bool is_sole_writer(State *state, const Scope *loop, const Site *site) {
  const Tasklet *writer = site->tasklet;
  if (!writer->write || writer->write->container->is_value || !tasklet_always_runs(writer) ||
      !memlet_is_affine(writer->write) || !set_is_polyhedron(writer->domain) || writer->depth > MAX_RANK)
    return false;
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(other, tasklets)
    if (other != writer && tasklet_writes(other, writer->write->container)) return false;
  for (int d = loop->depth + 1; d < writer->depth; d++)
    if (!scope_is_lanes(site->loops[d]) || !loop_is_map(state, site->loops[d])) return false;
  isl_map *element = KEEP(state->arena, memlet_relation(state, writer->write, writer->domain));
  isl_map *twins = isl_map_apply_range(COPY(element), isl_map_reverse(COPY(element)));
  twins = map_equate_outer(twins, loop->depth);
  return isl_map_is_single_valued(KEEP(state->arena, twins)) == isl_bool_true;
}

/* The tasklet in the writer's lanes, whose depths move by `shift`. */
static const Scope *in_lanes(State *state, const Carry *carry, const Tasklet *tasklet, int shift) {
  const Scope *scope = scope_tasklet(state, tasklet);
  for (int d = carry->site->tasklet->depth - 1; d > carry->loop->depth; d--)
    scope = scope_loop(state, carry->site->loops[d], d + shift, scope);
  return scope;
}

static const Tasklet *copy(State *state, const Carry *carry, const Memlet *to, const Memlet *from) {
  const Tasklet *writer = carry->site->tasklet;
  return tasklet_create(state, (Tasklet){writer->domain, to, expr_read(state, from), .location = writer->location});
}

/* Fills the registers before the loop. Null unless all lanes begin in the same iteration. */
static const Scope *prologue(State *state, const Carry *carry) {
  const Tasklet *writer = carry->site->tasklet;
  int dim = carry->loop->depth, depth = writer->depth - 1;
  isl_set *later = isl_set_preimage_multi_aff(COPY(writer->domain), state_offset(state, writer->depth, dim, -1));
  Tasklet first = {.domain = KEEP(state->arena, set_tidy(isl_set_subtract(COPY(writer->domain), later)))};
  isl_aff *start = first.domain && set_is_polyhedron(first.domain) ? only_value(state, &first, dim) : NULL;
  if (!start) return NULL;
  isl_multi_aff *to_old = state_coordinates(state, depth, depth + 1);
  for (int d = dim; d < depth; d++) to_old = isl_multi_aff_set_at(to_old, d + 1, state_counter(state, depth, d));
  to_old = KEEP(state->arena, isl_multi_aff_set_at(to_old, dim, isl_aff_add_dims(start, isl_dim_in, depth - dim)));
  ScopeList loads = {0};
  for (int d = 1; d <= carry->distance; d++) {
    const Tasklet *load =
        tasklet_reindex(state, copy(state, carry, carry->carried[d], carry->behind[d]), COPY(to_old), NULL);
    PUSH(state->arena, loads, load ? in_lanes(state, carry, load, -1) : NULL);
  }
  const Scope *result = scope_sequence(state, loads);
  return result && has_simple_lanes(state, result) ? result : NULL;
}

typedef struct {
  const Carry *carry;
  int nearest; /* 0 once the writer has run. */
} Reading;

static const Memlet *read_carried(Rewrite *rewrite, const Memlet *memlet) {
  const Reading *reading = rewrite->user;
  for (int d = reading->nearest; d <= reading->carry->distance; d++)
    if (memlet == reading->carry->behind[d]) return reading->carry->carried[d];
  return memlet;
}

static const Scope *rewrite_body(State *state, const Carry *carry) {
  const Tasklet *writer = carry->site->tasklet;
  ScopeList items = {0};
  Reading reading = {carry, 1};
  EACH(child, carry->loop->children) {
    TaskletList tasklets = scope_tasklets(state, child);
    const Tasklet *tasklet = tasklets.items[0];
    bool is_alike =
        tasklets.count == 1 && runs_alike(tasklet, writer) && scope_is_lanes(child) == (writer->depth > child->depth);
    if (is_alike && scope_is_lanes(child)) is_alike = child->loop == carry->site->loops[child->depth]->loop;
    if (!is_alike) {
      PUSH(state->arena, items, child);
      continue;
    }
    Tasklet model = *tasklet_rewrite(&(Rewrite){state, &reading, .memlet = read_carried}, tasklet);
    if (tasklet == writer) {
      model = (Tasklet){model.domain, carry->carried[0], model.value, .location = model.location};
      reading.nearest = 0;
    }
    PUSH(state->arena, items,
         scope_replace_tasklet(state, child, tasklet, scope_tasklet(state, tasklet_create(state, model))));
    if (tasklet == writer)
      PUSH(state->arena, items, in_lanes(state, carry, copy(state, carry, writer->write, carry->carried[0]), 0));
  }
  for (int d = carry->distance; d > 0; d--)
    PUSH(state->arena, items, in_lanes(state, carry, copy(state, carry, carry->carried[d], carry->carried[d - 1]), 0));
  return scope_with_children(state, carry->loop, items);
}

/* The loop with the writer's values carried, or null. Its prologue is added to `before`. */
static const Scope *carry_one(State *state, const Scope *loop, const Site *site, const Scope **before) {
  const Tasklet *writer = site->tasklet;
  Carry carry = {loop, site, .behind = {writer->write}};
  if (!writer->write || !memlet_uses_dim(state, writer->write, loop->depth)) return NULL;
  for (int d = 1; d <= MAX_DISTANCE && carry.distance == d - 1; d++) {
    carry.behind[d] =
        memlet_pull_back(state, writer->write, KEEP(state->arena, state_offset(state, writer->depth, loop->depth, -d)));
    carry.distance += is_always_read(state, &carry, carry.behind[d]);
  }
  if (!carry.distance || !is_sole_writer(state, loop, site)) return NULL;
  int dims[MAX_DEPTH], rank = 0;
  for (int d = 0; d < writer->depth; d++)
    if (d != loop->depth) dims[rank++] = d;
  const Container *target = writer->write->container;
  for (int d = 0; d <= carry.distance; d++) {
    Container *registers =
        state_add_value(state, target->type, rank, arena_format(state->arena, "%s.carried%d", target->name, d));
    for (int lanes = loop->depth; lanes < rank; lanes++) registers->fold[lanes] = site->loops[dims[lanes]]->lanes;
    carry.carried[d] = memlet_of_counters(state, registers, writer->depth, dims);
  }
  const Scope *loads = prologue(state, &carry);
  if (!loads) return NULL;
  *before = scope_pair(state, *before, loads);
  return rewrite_body(state, &carry);
}

Outcome carry_values(State *state, const Scope *loop) {
  const Scope *before = NULL;
  SiteList sites = scope_sites(state, loop);
  for (int i = sites.count - 1; i >= 0; i--) {
    const Scope *carried = carry_one(state, loop, scope_sites(state, loop).items[i], &before);
    if (carried) loop = carried;
  }
  return before ? (Outcome){.result = scope_pair(state, before, loop)}
                : refused("no iteration always reads what the one before it always writes");
}
