/* Skips the iterations of a scalar loop that have no work, as those of a search for neighbours mostly are. Vectors test
 * a strip of them first, and no branch is left for the processor to mispredict. */
#include "sluice/passes.h"

#include <math.h>

enum { STRIP = 4 * SIEVE_WORD, FEW_OPERATIONS = 6, LONG_ITERATION = 200 };

/* LLVM's vectors, or those of a gang if they are faster. Tells whether there are any. */
static bool test_in_vectors(State *state, const Scope *tests) {
  bool is_left_to_llvm = scope_is_innermost(tests) && loop_vectorizes(state, tests);
  /* A gang of two reals is no faster than branches that are predicted. */
  if (state->target->vector_bytes < 32) return is_left_to_llvm;
  double plain = estimate_cycles(state, with_private_storage(state, tests)), in_lanes = cycles_in_lanes(state, tests);
  return in_lanes > 0 && (!is_left_to_llvm || in_lanes < plain) ? try_gang(state, tests) > 0 : is_left_to_llvm;
}

static int operations_in(State *state, const Scope *loop) {
  int operations = 0;
  Table seen = {0};
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets)
    EACH(node, tasklet->nodes)
      operations += !tasklet->is_border && table_add(state->arena, &seen, node) ? node_cost(node) : 0;
  return operations;
}

/* A flag in each record, say, which a vector must collect one by one. */
static bool only_collects(State *state, const Scope *tests) {
  TaskletList tasklets = operations_in(state, tests) < FEW_OPERATIONS ? scope_tasklets(state, tests) : (TaskletList){0};
  EACH(tasklet, tasklets)
    EACH(node, tasklet->nodes)
      if (node->memlet && node->memlet->container->storage == STORAGE_MEMORY &&
          memlet_uses_dim(state, node->memlet, tests->depth) && !is_contiguous(state, node->memlet, tests->depth))
        return true;
  return false;
}

/* A branch on counters alone follows a pattern, which the processor learns. */
static bool reads_data(State *state, const Scope *tests) {
  ContainerList containers = scope_containers(state, tests);
  EACH(container, containers)
    if (!scope_writes(tests, container)) return true;
  return false;
}

/* No sieve is as fast as a tiny body behind a predicted branch, and beside a long body the branch does not count. */
static bool has_costly_branch(State *state, const Scope *loop) {
  if (scope_is_innermost(loop) && (loop_vectorizes(state, loop) || operations_in(state, loop) < FEW_OPERATIONS))
    return false;
  return estimate_cycles(state, loop) < LONG_ITERATION * loop->trips;
}

static double own_cycles(State *state, const Scope *loop) {
  double cycles = estimate_cycles(state, loop);
  for (const Scope *at = parent_of(state->root, loop); at && at->kind == SCOPE_LOOP; at = parent_of(state->root, at))
    cycles *= at->trips;
  return cycles;
}

/* The state's cycles if every iteration has work. */
static double cycles_at_worst(State *state, const Scope *sifted) {
  const Scope *root = state->root;
  Scope model = *sifted;
  model.is_sifted = false;
  const Scope *full = scope_loop(state, &model, sifted->depth, scope_body(state, sifted));
  state->root = scope_replace(state, root, sifted, full);
  double cycles = estimate_cycles(state, with_private_storage(state, parent_of(state->root, full)));
  state->root = root;
  return cycles;
}

static bool is_candidate(State *state, const Scope *loop) {
  return loop->loop == LOOP_COUNTED && !loop->is_settled && loop->trips >= 4 * TINY_LOOP && !holds_gang(loop) &&
         scope_tasklets(state, loop).count <= MANY_TASKLETS && has_conditional_work(state, loop) &&
         (state->options->force || has_costly_branch(state, loop));
}

double try_sifting(State *state, const Scope *loop) {
  bool is_forced = state->options->force;
  if (!is_candidate(state, loop)) return 0;
  double before = estimate_cycles(state, with_private_storage(state, loop)), own = own_cycles(state, loop);
  const Scope *tiles = apply_step(state, (Step){STEP_SIFT, loop, .number = is_forced ? 70 : STRIP}).result;
  if (!tiles) return 0;
  const Scope *tests = tiles->children.items[0], *sifted = tiles->children.items[1];
  if (!is_innermost_when_unrolled(state, tests) ||
      ((!reads_data(state, tests) || only_collects(state, tests) || !test_in_vectors(state, tests)) && !is_forced))
    return 0;
  double after = estimate_cycles(state, with_private_storage(state, parent_of(state->root, sifted)));
  /* How many iterations have work is up to the data, so the vectors alone must about pay for the sieve. */
  double worst = cycles_at_worst(state, sifted);
  return is_forced || (before - after > 0.2 * own && worst - before < 0.1 * own) ? sqrt(after * worst) : 0;
}

static bool sift(State *state, const Scope *loop) {
  if (!is_candidate(state, loop)) return false;
  double rival = scope_is_innermost(loop) && !state->options->force ? cycles_if_distributed(state, loop) : 0;
  double cycles = try_sifting(state, loop);
  if (cycles <= 0 || (rival > 0 && rival < cycles)) return false;
  state_remark(state, REMARK_PASSED, "Sifted", loop->location,
               "tests strips of the loop over '%s' in vectors, and visits only the iterations that have work",
               loop->name);
  state_propose(state);
  return true;
}

void sift_iterations(State *state) { visit_loops(state, sift); }
