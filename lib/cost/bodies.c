/* The cycles that the processor needs for the instructions of each loop, if all data is in the first cache.
 *
 * A body is what is left of a loop once the short loops in it are unrolled. Its tasklets run as scalars, as the vectors
 * that LLVM makes of them, as register tiles, or in the lanes of a gang. An iteration takes as long as its arithmetic,
 * its loads and stores, or the chain that it carries. */
#include "model.h"
#include "sluice/gang.h"
#include "sluice/gates.h"

#include <math.h>
#include <stdlib.h>

/* The cycles for which the two kinds of ports are busy. */
typedef struct {
  double arithmetic, memory;
} Ports;

typedef VEC(const Poly *) StrideList;

enum { NEAR_BYTES = 256 };

typedef struct {
  const Worker *worker;
  Ports plain, vector; /* For one instance as the graph has it, and for one vector of LLVM's. */
  int depth;           /* Without the loops of a register tile. */
  int tile_points;
  double partial; /* The share that a tile costs more if it is not full. */
  StrideList far; /* Of its accesses that may need a new line in each iteration; null where it is not known. */
  /* For a record that is tested before it is stored: its vectors, and the loops that offer it new values, as bits. */
  int tested_vectors;
  unsigned offering_dims;
  const Scope *gang;
  bool has_tail;   /* It uses arrays of the program, which need masks in the last step of the gang. */
  bool diverges;   /* It lies in a while loop, which the gang runs until its last lane is done. */
  int ragged_rows; /* Its reads of rows that begin or end at a diagonal, near which each lane loads under its mask. */
} Work;

struct Body {
  const Scope *loop; /* Null outside all loops. */
  VEC(Work) works;
  int lanes; /* Of LLVM's vectors; 0 if it makes none. */
  double latency, dividing, testing, gathering, leaving;
};

/* What the tasklets of a body share. */
typedef struct {
  Table nodes, extracted;
  Table scattered; /* The arrays to which a gang has stored its lanes one by one. */
} Counted;

/* The way in which one tasklet is to be priced. */
typedef struct {
  State *state;
  const Scope *loop, *inner; /* The loop that is left after unrolling, and the innermost. */
  const Tasklet *tasklet;
  int vector_dim, lanes, row_dim, rows; /* A dimension is -1 if there is none. */
  const GangPlan *gang;
  Counted *counted;
  bool is_original;
  bool is_steady; /* Its vectors test whether they need their mask, and mostly do not. */
} Pricing;

bool lives_in_registers(const Container *container) {
  if (container->storage == STORAGE_MEMORY || container->is_panel) return false;
  return !container->rank || is_small_local(container) ||
         (container->is_value && (!container->private_depth || !long_dims(container)));
}

static bool has_dim(unsigned dims, int dim) { return dim >= 0 && dims >> dim & 1; }

/* A transient that has lost its dimensions still changes with the loop that writes it. */
static bool reads_local(const Pricing *pricing, const Expr *expr, Table *known) {
  bool reads = expr->memlet && expr->memlet->container->storage != STORAGE_MEMORY && pricing->loop &&
               (pricing->gang ? table_get(&pricing->gang->varying, expr->memlet->container) != NULL
                              : scope_writes(pricing->loop, expr->memlet->container));
  for (int i = 0; i < expr->count; i++) reads |= table_get(known, expr->operands[i]) != NULL;
  for (int d = 0; expr->memlet && d < expr->memlet->container->rank; d++)
    reads |= table_get(known, expr->memlet->subscripts[d].computed) != NULL;
  if (reads) table_add(pricing->state->arena, known, expr);
  return reads;
}

/* The elements between those of neighbouring lanes; 0 if that is unknown, or so many that LLVM gathers them. */
static int64_t lane_distance(const Pricing *pricing, const Memlet *memlet) {
  enum { LONGEST_RECORD = 7 };
  State *state = pricing->state;
  const Container *container = memlet->container;
  int64_t step;
  if (pricing->gang) return has_lane_step(state, pricing->gang, memlet, &step) ? llabs(step) : 0;
  if (container->storage != STORAGE_MEMORY) {
    StrideClass stride = stride_class(state, memlet, pricing->vector_dim);
    return stride == STRIDE_LONG ? 0 : stride == STRIDE_SHORT ? 3 : 1;
  }
  int64_t bytes;
  if (!poly_is_constant(stride_bytes(state, memlet, pricing->vector_dim), &bytes)) return 0;
  int64_t elements = llabs(bytes) / type_bytes(container->type);
  return elements <= LONGEST_RECORD ? elements : 0;
}

static bool is_read_first(State *state, const Tasklet *tasklet, const Memlet *memlet) {
  GuardedMemletList memlets = guarded_memlets(state, tasklet);
  EACH(guarded, memlets)
    if (guarded.memlet == memlet && !guarded.condition) return true;
  return false;
}

static bool needs_mask(const Pricing *pricing, const Memlet *memlet, bool is_write) {
  const Tasklet *tasklet = pricing->tasklet;
  /* A condition that is the same for all lanes becomes a branch. */
  const Scope *across = pricing->gang ? pricing->gang->loop : pricing->loop;
  bool differs = tasklet->predicate && (!across || changes_in(pricing->state, across, tasklet->predicate));
  bool is_skipped = is_write && pricing->rows && (tasklet_keeps_record(tasklet) || pricing->is_steady);
  bool is_whole =
      is_write && differs && !pricing->is_original && is_blended(pricing->state, tasklet, pricing->vector_dim);
  if (!pricing->gang)
    return differs && !is_skipped && !is_whole && (is_write || !is_read_first(pricing->state, tasklet, memlet));
  /* Each lane has room in a private array, so a choice does for a mask. */
  if (is_private_to_gang(memlet->container, pricing->gang->loop) && memlet_is_affine(memlet)) return false;
  bool may_leave = may_leave_gang(pricing->gang, tasklet);
  if (is_write) return (differs && !is_skipped && !is_whole) || may_leave;
  bool is_certain = false;
  GuardedMemletList memlets = may_leave || table_get(&pricing->gang->parts, tasklet)
                                  ? (GuardedMemletList){0}
                                  : guarded_memlets(pricing->state, tasklet);
  EACH(guarded, memlets)
    is_certain |=
        guarded.memlet == memlet && (!guarded.condition || (!differs && guarded.condition == tasklet->predicate));
  return !is_certain && !is_safe_in_gang(pricing->state, pricing->gang, tasklet, memlet);
}

/* A subscript that data picks is taken out of its vector: once for all arrays, and for all copies of an unrolled body
 * that share it. */
static double extraction_cycles(const Pricing *pricing, const Expr *computed) {
  State *state = pricing->state;
  if (!computed || (pricing->gang && !varies_in_gang(state, pricing->gang, computed)) ||
      !table_add(state->arena, &pricing->counted->extracted, computed))
    return 0;
  bool is_shared = pricing->inner != pricing->loop && !changes_in(state, pricing->inner, computed);
  return pricing->lanes * TUNING.move_lane / (is_shared ? pricing->inner->trips : 1);
}

static double vector_access(const Pricing *pricing, const Memlet *memlet, bool is_write) {
  const Machine *machine = pricing->state->target;
  double vectors = vectors_of(machine, memlet->container->type, pricing->lanes);
  double each = is_write ? TUNING.store : TUNING.load, one_by_one = pricing->lanes * (each + TUNING.move_lane);
  for (int d = 0; d < memlet->container->rank; d++)
    one_by_one += extraction_cycles(pricing, memlet->subscripts[d].computed);
  /* A gang loads short pieces of its rows, and transposes them. */
  if (!is_write && pricing->gang && (pricing->inner == pricing->loop || pricing->inner->trips >= TINY_LOOP) &&
      is_transposable(pricing->state, pricing->gang, pricing->inner, pricing->tasklet, memlet))
    return 3 * vectors * TUNING.load;
  bool is_masked = needs_mask(pricing, memlet, is_write);
  bool has_masks = can_mask(machine, type_bytes(memlet->container->type));
  int64_t distance = lane_distance(pricing, memlet);
  if (is_masked && (!has_masks || distance != 1)) return one_by_one + pricing->lanes * TUNING.branch / 2;
  if (is_masked && is_write) each += machine->has_slow_masked_stores ? TUNING.slow_masked_store : TUNING.store;
  if (distance == 1) return vectors * (is_write && !is_masked ? TUNING.vector_store : each);
  if (distance && (!pricing->rows || pricing->gang)) return fmin(one_by_one, vectors * (each + 0.5 * (double)distance));
  return one_by_one;
}

static void add_access(const Pricing *pricing, const Memlet *memlet, bool is_write, int copies, bool is_vector,
                       Ports *ports) {
  if (lives_in_registers(memlet->container)) return;
  ports->memory += copies * (is_vector  ? vector_access(pricing, memlet, is_write)
                             : is_write ? TUNING.store
                                        : TUNING.load);
  if (!is_vector || !pricing->gang || memlet_is_affine(memlet) || pricing->state->target->has_mask_registers ||
      !needs_mask(pricing, memlet, is_write))
    return;
  /* For each lane the mask and the subscripts leave their vectors, and the element enters one. */
  int moves = 2;
  for (int d = 0; d < memlet->container->rank; d++) moves += memlet->subscripts[d].computed != NULL;
  ports->arithmetic += copies * moves * pricing->lanes * TUNING.move_lane;
}

/* A function in pieces is a choice, which is made before the loop unless it follows the counter. The source mostly
 * finds its piece by a branch or two, and new code by all the conditions. */
static double choosing_cycles(const Pricing *pricing, isl_pw_aff *function) {
  int pieces = isl_pw_aff_n_piece(function), parts = 0;
  if (pieces < 2 || (pricing->loop && !pw_aff_uses_dim(function, pricing->loop->depth))) return 0;
  PieceList all = pricing->is_original ? (PieceList){0} : pw_aff_pieces(pricing->state->arena, function);
  EACH(piece, all) parts += isl_set_n_basic_set(piece.where);
  bool is_per_lane = parts && pricing->lanes > 1 && pw_aff_uses_dim(function, pricing->vector_dim);
  return 2 * TUNING.operation * (MAX(pieces, parts) - 1) * (is_per_lane ? pricing->lanes : 1);
}

static Ports price(const Pricing *pricing) {
  State *state = pricing->state;
  const Tasklet *tasklet = pricing->tasklet;
  int first = pricing->loop ? pricing->loop->depth : 0;
  Ports ports = {0};
  Table local = {0};
  EACH(node, tasklet->nodes) {
    unsigned dims = expr_dims(state, node);
    bool is_local = reads_local(pricing, node, &local);
    bool is_vector = pricing->lanes > 1 && (is_local || has_dim(dims, pricing->vector_dim));
    int copies = has_dim(dims, pricing->row_dim) ? pricing->rows : 1;
    bool is_invariant =
        !is_local && !(dims >> first) &&
        !(node->memlet && pricing->loop && scope_writes(pricing->loop, node->memlet->container) && pricing->rows) &&
        !(node->callee && node->callee->errno_effect) && !(node->memlet && tasklet->predicate);
    bool is_reloaded = is_vector && node->memlet && table_get(&pricing->counted->scattered, node->memlet->container);
    if (is_invariant || (!table_add(state->arena, &pricing->counted->nodes, node) && !is_reloaded)) continue;
    /* A vector cannot be forwarded from the stores of its elements. */
    if (is_reloaded && lane_distance(pricing, node->memlet)) ports.memory += TUNING.reload;
    if (node->memlet) add_access(pricing, node->memlet, false, copies, is_vector, &ports);
    if (node->op) ports.arithmetic += copies * operation_cycles(state->target, node, is_vector ? pricing->lanes : 1);
    if (node->index) ports.arithmetic += choosing_cycles(pricing, node->index);
    for (int d = 0; node->memlet && d < node->memlet->container->rank; d++)
      ports.arithmetic += choosing_cycles(pricing, node->memlet->subscripts[d].affine);
  }
  unsigned dims = tasklet->write ? memlet_dims(state, tasklet->write) : 0;
  bool is_vector = pricing->lanes > 1 && (has_dim(dims, pricing->vector_dim) || pricing->gang);
  if (tasklet->write && (dims >> first || is_vector))
    add_access(pricing, tasklet->write, true, MAX(1, pricing->rows), is_vector, &ports);
  if (pricing->gang && tasklet->write && tasklet->write->container->storage == STORAGE_MEMORY &&
      lane_distance(pricing, tasklet->write) != 1)
    table_add(state->arena, &pricing->counted->scattered, tasklet->write->container);
  if (tasklet->predicate) ports.arithmetic += TUNING.branch * MAX(1, pricing->rows) / 2;
  if (is_under_range_test(pricing->loop, tasklet) &&
      (pricing->is_original || has_tangled_conditions(state, pricing->loop)))
    ports.arithmetic += pricing->lanes > 1 ? TUNING.range_mask : TUNING.branch / 2;
  if (pricing->lanes == 1 && pricing->inner && is_guessed_wrong(state, tasklet, pricing->inner))
    ports.arithmetic += TUNING.mispredict / 2;
  return ports;
}

static StrideList far_accesses(State *state, const Tasklet *tasklet, int dim) {
  StrideList strides = {0};
  Table containers = {0};
  AccessList accesses = tasklet_accesses(state, tasklet);
  EACH(access, accesses)
    if (!lives_in_registers(access.memlet->container) && memlet_is_affine(access.memlet) &&
        stride_class(state, access.memlet, dim) == STRIDE_LONG) {
      int64_t bytes;
      bool is_near =
          access.memlet->container->storage != STORAGE_MEMORY
              ? access.memlet->container->is_panel || access.memlet->container->private_depth
              : poly_is_constant(stride_bytes(state, access.memlet, dim), &bytes) && llabs(bytes) <= NEAR_BYTES;
      if (!is_near && table_add(state->arena, &containers, access.memlet->container))
        PUSH(state->arena, strides,
             access.memlet->container->storage == STORAGE_MEMORY ? stride_bytes(state, access.memlet, dim) : NULL);
    }
  return strides;
}

static int widest_element(State *state, const Scope *loop) {
  int widest = 1;
  ContainerList containers = scope_containers(state, loop);
  EACH(container, containers)
    if (!lives_in_registers(container) || container->type.kind == TYPE_FLOAT)
      widest = MAX(widest, type_bytes(container->type));
  return widest;
}

typedef struct {
  State *state;
  bool is_original;
  Table bodies, unrolled;
  Counted counted[2];
  BodyList list;
} Builder;

static bool is_unrolled(Builder *builder, const Scope *loop) {
  static const bool answers[] = {false, true};
  const bool *known = table_get(&builder->unrolled, loop);
  if (known) return *known;
  bool answer = !scope_is_lanes(loop) && !(builder->is_original && loop->hints.has_guessed_bound) &&
                is_unrolled_fully(builder->state, loop);
  EACH(child, loop->children) answer = answer && (child->tasklet || is_unrolled(builder, child));
  table_put(builder->state->arena, &builder->unrolled, loop, &answers[answer]);
  return answer;
}

bool counts_in_bins(const Tasklet *tasklet) {
  return tasklet->write && !memlet_is_affine(tasklet->write) && tasklet->value->op == OP_ADD &&
         tasklet_reads(tasklet, tasklet->write->container);
}

/* A sum whose element does not move with the loop waits for itself. */
static double chain_in(State *state, const Scope *loop, const Site *site) {
  const Tasklet *tasklet = site->tasklet;
  if (counts_in_bins(tasklet) && tasklet->depth > loop->depth + 1 && !loop->gang)
    return tasklet->write->container->stands_for || tasklet->is_border ? 0 : PICKED_AGAIN + 1;
  if (!tasklet->write || has_dim(memlet_dims(state, tasklet->write), loop->depth) ||
      !tasklet_reads(tasklet, tasklet->write->container) || tasklet->write->container->private_depth > loop->depth)
    return 0;
  double links = 1;
  for (int d = loop->depth + 1; d < tasklet->depth; d++)
    if (!scope_is_lanes(site->loops[d]) && !has_dim(memlet_dims(state, tasklet->write), d))
      links *= site->loops[d]->trips;
  /* LLVM keeps a scalar sum in a register, but not a tile under masks. */
  bool is_in_memory =
      scope_is_lanes(site->loops[tasklet->depth - 1]) && tasklet->write->container->storage == STORAGE_MEMORY;
  return links * (chain_latency(state, tasklet, loop) + (is_in_memory ? TUNING.masked_reload : 0));
}

/* In the original, a sum in memory is loaded again after each store that may have changed it. */
static double reloading_cycles(State *state, const Scope *loop, const Tasklet *tasklet) {
  const Container *sum = tasklet->write ? tasklet->write->container : NULL;
  if (!sum || !scope_is_innermost(loop) || memlet_uses_dim(state, tasklet->write, loop->depth) ||
      !tasklet_reads(tasklet, sum))
    return 0;
  EACH(other, loop->children)
    if (other->tasklet->write && table_get(&sum->may_see, other->tasklet->write->container)) return TUNING.reload;
  return 0;
}

static bool is_short_search(State *state, const Scope *loop) {
  int64_t first, last;
  const Tasklet *any = scope_tasklets(state, loop).items[0];
  return set_constant_bounds(any->domain, loop->depth, &first, &last) && last - first < UNROLLED_TRIPS;
}

static Body *body_of(Builder *builder, const Scope *loop, bool is_in_gang) {
  State *state = builder->state;
  Body *body = table_get(&builder->bodies, loop ? (const void *)loop : builder);
  if (body) return body;
  body = NEW(state->arena, Body);
  body->loop = loop;
  table_put(state->arena, &builder->bodies, loop ? (const void *)loop : builder, body);
  PUSH(state->arena, builder->list, body);
  builder->counted[0] = builder->counted[1] = (Counted){0};
  if (!loop) return body;
  bool is_leaf = true;
  EACH(child, loop->children) is_leaf &= child->tasklet || is_unrolled(builder, child);
  bool is_asked_for = builder->is_original && loop->hints.vectorizes;
  if (is_leaf && !is_in_gang &&
      (is_asked_for || (vectorizes_when_unrolled(state, loop) &&
                        gathers_in(state, loop) <= (builder->is_original ? GATHERS_PLAIN : GATHERS_NONE) &&
                        !(builder->is_original && stays_scalar_as_written(state, loop)))))
    body->lanes = state->target->vector_bytes / widest_element(state, loop);
  if (!loop->gang) body->latency = MAX(loop_latency(state, loop), is_leaf ? cycle_latency(state, loop) : 0);
  /* Where data ends a short loop, it seldom does so twice at the same count. */
  if (loop->loop == LOOP_WHILE && is_short_search(state, loop)) body->leaving = TUNING.mispredict;
  EACH(child, loop->children)
    if (is_in_gang && child->tasklet && is_guessed_wrong(state, child->tasklet, loop))
      body->latency = fmax(body->latency, TUNING.gathered_chain);
  if (builder->is_original) body->dividing = hidden_division_cycles(loop);
  if (builder->is_original) body->gathering = lookup_cycles(state, loop);
  if (builder->is_original && !loop->depth) body->testing = overlap_test_cycles(state, loop);
  return body;
}

static bool uses_shared_array(State *state, const GangPlan *plan, const Tasklet *tasklet) {
  if (!tasklet->write || !is_private_to_gang(tasklet->write->container, plan->loop)) return true;
  EACH(node, tasklet->nodes)
    if (node->memlet && !is_private_to_gang(node->memlet->container, plan->loop) &&
        !is_same_in_lanes(state, plan, node->memlet))
      return true;
  return false;
}

/* Whether most runs of the innermost loop begin or end by that counter, and not only those at the end of a band. */
static bool has_diagonal(State *state, const Tasklet *tasklet, int across) {
  int dim = tasklet->depth - 1;
  isl_set *domain = tasklet->domain;
  isl_set *fixed = KEEP(state->arena, isl_set_drop_constraints_involving_dims(COPY(domain), isl_dim_set, across, 1));
  if (isl_set_dim_has_lower_bound(fixed, isl_dim_set, dim) != isl_bool_true ||
      isl_set_dim_has_upper_bound(fixed, isl_dim_set, dim) != isl_bool_true)
    return true;
  isl_set *bare =
      isl_set_drop_constraints_involving_dims(COPY(domain), isl_dim_param, 0, isl_set_dim(domain, isl_dim_param));
  bare = KEEP(state->arena, isl_set_drop_constraints_not_involving_dims(bare, isl_dim_set, dim, 1));
  return isl_set_involves_dims(bare, isl_dim_set, across, 1) == isl_bool_true;
}

static int count_ragged_rows(State *state, const GangPlan *plan, const Tasklet *tasklet) {
  int dim = tasklet->depth - 1, rows = 0;
  int64_t step;
  if (dim == plan->loop->depth || !table_get(&plan->parts, tasklet) || !has_diagonal(state, tasklet, plan->loop->depth))
    return 0;
  EACH(node, tasklet->nodes)
    rows += node->memlet && node->memlet->container->storage == STORAGE_MEMORY &&
            memlet_uses_dim(state, node->memlet, dim) && !is_same_in_lanes(state, plan, node->memlet) &&
            !has_lane_step(state, plan, node->memlet, &step);
  return rows;
}

static bool lacks_masks(State *state, const Tasklet *tasklet) {
  bool is_narrow = false;
  EACH(node, tasklet->nodes)
    is_narrow |= node->memlet && node->memlet->container->storage == STORAGE_MEMORY && type_bytes(node->type) < 4 &&
                 tasklet->depth && memlet_uses_dim(state, node->memlet, tasklet->depth - 1);
  return !(is_narrow ? state->target->has_mask_registers : state->target->has_masked_memory);
}

/* Processors have an instruction for the sum of the distances between bytes, which LLVM's vectorizer uses. */
static bool sums_distances_of_bytes(const Tasklet *tasklet) {
  EACH(node, tasklet->nodes) {
    const Expr *difference =
        node->callee && !strncmp(node->callee->name, "llvm.abs.", strlen("llvm.abs.")) ? node->operands[0] : NULL;
    bool is_of_bytes = tasklet->may_commute && difference && difference->op == OP_SUB;
    for (int i = 0; i < 2; i++)
      is_of_bytes =
          is_of_bytes && difference->operands[i]->op == OP_ZEXT && difference->operands[i]->operands[0]->type.bits == 8;
    if (is_of_bytes) return true;
  }
  return false;
}

static void add_work(Builder *builder, const Worker *worker) {
  State *state = builder->state;
  const Site *site = worker->site;
  Work work = {worker, .depth = site->tasklet->depth, .tile_points = 1};
  work.partial = lacks_masks(state, site->tasklet)       ? TUNING.unmasked_tile
                 : state->target->has_slow_masked_stores ? 2 * TUNING.partial_tile
                                                         : TUNING.partial_tile;
  Pricing pricing = {state,         .tasklet = site->tasklet,           .vector_dim = -1, .lanes = 1,
                     .row_dim = -1, .is_original = builder->is_original};
  for (; work.depth && site->loops[work.depth - 1] && scope_is_lanes(site->loops[work.depth - 1]); work.depth--) {
    const Scope *lanes = site->loops[work.depth - 1];
    bool is_vector = lanes->loop == LOOP_VECTOR;
    *(is_vector ? &pricing.vector_dim : &pricing.row_dim) = lanes->depth;
    *(is_vector ? &pricing.lanes : &pricing.rows) = lanes->lanes;
    pricing.rows = MAX(1, pricing.rows);
    work.tile_points *= lanes->lanes;
  }
  pricing.is_steady = pricing.lanes > 1 && has_steady_vectors(state, site);
  if (pricing.lanes > 1 && tasklet_keeps_record(site->tasklet) && !site->tasklet->write->container->is_value) {
    work.tested_vectors =
        (int)vectors_of(state->target, site->tasklet->write->container->type, pricing.lanes) * pricing.rows;
    work.offering_dims = ~memlet_dims(state, site->tasklet->write);
  }
  for (int d = 0; d < work.depth; d++)
    if (site->loops[d] && site->loops[d]->gang) work.gang = site->loops[d];
  if (work.gang) {
    pricing.gang = plan_gang(state, work.gang);
    pricing.vector_dim = work.gang->depth;
    pricing.lanes = work.gang->gang;
    pricing.rows = 1;
    work.ragged_rows = count_ragged_rows(state, pricing.gang, site->tasklet);
    work.has_tail = uses_shared_array(state, pricing.gang, site->tasklet);
    for (int d = work.gang->depth; d < work.depth; d++)
      work.diverges |= table_get(&pricing.gang->varying, site->loops[d]) != NULL;
  }
  int depth = work.depth;
  while (depth && site->loops[depth - 1] && work.tile_points == 1 && is_unrolled(builder, site->loops[depth - 1]))
    depth--;
  pricing.loop = depth ? site->loops[depth - 1] : NULL;
  pricing.inner = work.depth ? site->loops[work.depth - 1] : NULL;
  Body *body = body_of(builder, pricing.loop, work.gang);
  pricing.counted = &builder->counted[0];
  work.plain = price(&pricing);
  if (body->lanes > 1) {
    pricing.counted = &builder->counted[1];
    pricing.vector_dim = pricing.loop->depth;
    pricing.lanes = body->lanes;
    work.vector = price(&pricing);
    if (sums_distances_of_bytes(site->tasklet)) work.vector.arithmetic /= 2;
  }
  /* Unrolled neighbours pair up in short vectors. */
  if (depth < work.depth && !work.gang && loop_vectorizes(state, site->loops[work.depth - 1]))
    work.plain = (Ports){work.plain.arithmetic / 2, work.plain.memory / 2};
  if (pricing.loop && builder->is_original && pricing.loop->children.count <= MANY_TASKLETS) {
    double share = share_after_pairing(state, pricing.loop, site->tasklet);
    work.plain = (Ports){work.plain.arithmetic * share, work.plain.memory * share};
  }
  if (pricing.loop) {
    if (work.tile_points == 1) work.far = far_accesses(state, site->tasklet, depth - 1);
    bool is_reordered = site->tasklet->may_commute && (body->lanes > 1 || pricing.loop->gang);
    double reloading = builder->is_original ? reloading_cycles(state, pricing.loop, site->tasklet) : 0;
    if (!is_reordered) body->latency = fmax(body->latency, chain_in(state, pricing.loop, site) + reloading);
  }
  PUSH(state->arena, body->works, work);
}

BodyList build_bodies(State *state, WorkerList workers, bool is_original) {
  Builder builder = {state, .is_original = is_original};
  EACH(worker, workers) add_work(&builder, worker);
  return builder.list;
}

static double overlapped(double a, double b) { return fmax(a, b) + TUNING.unhidden * fmin(a, b); }

/* The steps of a gang for each of its iterations. */
static double steps_per_iteration(const Work *work) {
  double trips = work->gang ? mean_trips(&work->worker->counts, work->gang->depth) : 0;
  if (trips <= 0) return 1;
  double steps = trips / work->gang->gang;
  steps = ceil(steps) + (work->has_tail && steps < ceil(steps) ? TUNING.partial_gang : 0);
  return steps / trips * (work->diverges ? TUNING.divergence : 1);
}

/* How often the work is done. A register tile that sticks out of its domain costs more than a full one. */
static double repetitions(const Work *work) {
  const Counts *counts = &work->worker->counts;
  double tiles = counts->points[work->depth] * steps_per_iteration(work);
  if (work->tile_points == 1 || tiles <= 0) return tiles;
  double empty = 1 - counts->points[work->worker->site->tasklet->depth] / (tiles * work->tile_points);
  return tiles * (1 + work->partial * fmin(1, 3 * fmax(0, empty)));
}

/* Of k values in a random order, about 1 + ln k are records. Data is seldom quite random. */
static double record_cycles(const Work *work) {
  double offers = 1;
  for (int d = 0; d < work->depth; d++)
    if (work->offering_dims >> d & 1) offers *= fmax(1, mean_trips(&work->worker->counts, d));
  return TUNING.new_record * fmin(work->tested_vectors, 2 * work->tile_points * (1 + log(offers)) / offers);
}

static void add_ports(Ports *sum, Ports part, double times) {
  sum->arithmetic += times * part.arithmetic;
  sum->memory += times * part.memory;
}

double body_cycles(const Body *body, Sizes sizes) {
  int dim = body->loop ? body->loop->depth : -1;
  Ports plain = {0}, vector = {0};
  double iterations = 0, runs = 0, far = 0;
  for (const Work *work = body->works.items; work < body->works.items + body->works.count; work++) {
    const Counts *counts = &work->worker->counts;
    double times = repetitions(work), trips = dim < 0 ? 1 : mean_trips(counts, dim), steps = steps_per_iteration(work);
    add_ports(&plain, work->plain, times);
    if (work->tested_vectors) far += times * record_cycles(work);
    if (work->ragged_rows && trips > 0)
      far += times * fmin(1, work->gang->gang / trips) * work->gang->gang * work->ragged_rows * TUNING.masked_lane;
    EACH(stride, work->far)
      if (trips > 64 && (!stride || !sizes || fabs(poly_value(stride, sizes)) > NEAR_BYTES))
        far += times * TUNING.far_access;
    if (dim >= 0 && counts->points[dim + 1] * steps > iterations) {
      iterations = counts->points[dim + 1] * steps;
      runs = counts->points[dim] * (work->gang == body->loop ? 1 : steps);
    }
    if (body->lanes < 2 || trips <= 0) continue;
    /* After the whole vectors come some of half the width, and then scalars. */
    double rest = fmod(trips, body->lanes), left = body->lanes >= 8 ? fmod(rest, body->lanes / 2.0) : rest;
    add_ports(&vector, work->vector, times / trips * ((trips - rest) / body->lanes + 0.6 * (rest > left)));
    add_ports(&vector, work->plain, times / trips * left);
  }
  /* The processor begins the next run of a loop early, unless it has mispredicted the end of this one. */
  double early = body->loop && body->loop->loop == LOOP_WHILE ? 1 : TUNING.overlapped_iterations;
  double waiting = runs > 0 ? body->latency * iterations * iterations / (iterations + runs * early) : 0;
  double cycles =
      fmax(overlapped(plain.arithmetic + iterations * (TUNING.iteration + body->dividing), plain.memory), waiting);
  if (body->lanes > 1)
    cycles = fmin(cycles, overlapped(vector.arithmetic, vector.memory)) +
             runs * (TUNING.vector_loop_start + (iterations >= runs * body->lanes ? body->testing : 0)) +
             iterations * body->gathering;
  return cycles + far + runs * (TUNING.loop_start + body->leaving);
}
