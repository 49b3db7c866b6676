/* Runs a loop over records in lanes, where its body has several short loops over their fields, as the cells of a
 * lattice do. LLVM would fill a few lanes with the fields of one record, and leave the code between those loops scalar.
 *
 * The short loops become straight code, so that whole records are stored. The loop that fills a temporary for it runs
 * in lanes too, and contraction then stores that temporary field by field. */
#include "sluice/passes.h"

enum { MAX_FIELDS = 32 };

/* Whether each iteration moves on by one record of a few elements. */
static bool walks_records(State *state, const Memlet *memlet, int dim) {
  int64_t bytes, size = type_bytes(memlet->container->type);
  return memlet->container->storage == STORAGE_MEMORY && poly_is_constant(stride_bytes(state, memlet, dim), &bytes) &&
         bytes > TINY_LOOP / 2 * size && bytes <= MAX_FIELDS * size;
}

static bool writes_fields_in_loops(State *state, const Scope *loop) {
  if (scope_loops(state, loop).count < 3 || !is_innermost_when_unrolled(state, loop)) return false;
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets)
    if (tasklet->write && tasklet->depth == loop->depth + 2 && tasklet->write->container->type.kind == TYPE_FLOAT &&
        walks_records(state, tasklet->write, loop->depth) && is_contiguous(state, tasklet->write, loop->depth + 1))
      return true;
  return false;
}

static const Scope *make_gang(State *state, const Scope *loop) {
  int lanes = vector_width(state, loop);
  const Scope *gang = lanes > 1 ? apply_step(state, (Step){STEP_LANES, loop, .number = lanes}).result : NULL;
  if (gang)
    state_remark(state, REMARK_PASSED, "Lanes", loop->location,
                 "runs %d iterations of the loop over '%s' at once, in the lanes of vectors", lanes, loop->name);
  return gang;
}

/* Whether the loop only copies fields of records to a temporary that the gang reads. */
static bool feeds(State *state, const Scope *loop, const Scope *gang) {
  if (!scope_is_innermost(loop) || loop->is_settled || loop->trips <= MAX_FIELDS) return false;
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets)
    if (!tasklet->write || tasklet->predicate || !tasklet->value->memlet ||
        !walks_records(state, tasklet->value->memlet, loop->depth) ||
        tasklet->write->container->storage != STORAGE_TRANSIENT || !scope_reads(gang, tasklet->write->container))
      return false;
  return true;
}

static bool take_records(State *state, const Scope *loop) {
  if (!writes_fields_in_loops(state, loop)) return false;
  ScopeList loops = scope_loops(state, state->root);
  int place = 0;
  while (loops.items[place] != loop) place++;
  for (; !scope_is_innermost(loop); loop = scope_loops(state, state->root).items[place])
    if (scope_tasklets(state, loop).count > LONG_BODY_TASKLETS ||
        !apply_step(state, (Step){STEP_UNWIND, .loop = scope_loops(state, loop).items[1]}).result)
      return false;
  select_writes(state);
  const Scope *gang = make_gang(state, scope_loops(state, state->root).items[place]);
  if (!gang) return false;
  loops = scope_loops(state, state->root);
  EACH(other, loops)
    if (feeds(state, other, gang)) make_gang(state, other);
  state_propose(state);
  return true;
}

void run_records_in_lanes(State *state) { visit_loops(state, take_records); }
