/* Runs a sparse product on a copy of its matrix, in which rows lie side by side. */
#include "sluice/sparse.h"
#include "sluice/passes.h"

/* Whether the two begin a fixed number of elements apart, as x[column[k]] and x[i] do. */
static bool have_one_origin(State *state, const Memlet *a, const Memlet *b) {
  for (int d = 0; d < a->container->rank; d++) {
    isl_pw_aff *ends[] = {COPY(a->subscripts[d].affine), COPY(b->subscripts[d].affine)};
    for (int i = 0; i < 2; i++)
      ends[i] =
          isl_pw_aff_pullback_multi_aff(ends[i], state_coordinates(state, 0, isl_pw_aff_dim(ends[i], isl_dim_in)));
    if (isl_pw_aff_is_cst(KEEP(state->arena, isl_pw_aff_sub(ends[0], ends[1]))) != isl_bool_true) return false;
  }
  return true;
}

typedef struct {
  const Container *whole, *part;
  TaskletList tasklets;
} Carving;

static const Memlet *carve(Rewrite *rewrite, const Memlet *memlet) {
  const Carving *carving = rewrite->user;
  if (memlet->container != carving->whole || memlet_is_affine(memlet)) return memlet;
  EACH(tasklet, carving->tasklets)
    if (tasklet_writes(tasklet, carving->whole) && have_one_origin(rewrite->state, memlet, tasklet->write))
      return memlet;
  return memlet_create(rewrite->state, carving->part, memlet->subscripts);
}

static const Scope *carve_tasklet(State *state, const Tasklet *tasklet, void *carving) {
  return scope_tasklet(state, tasklet_rewrite(&(Rewrite){state, carving, .memlet = carve}, tasklet));
}

static bool has_plain_writes(State *state, TaskletList tasklets, const Container *container) {
  EACH(tasklet, tasklets) {
    MemletList memlets = memlets_of(state, tasklet, container);
    EACH(memlet, memlets)
      for (int d = 0; d < container->rank; d++)
        if (!aff_is_linear(KEEP(state->arena, pw_aff_single(memlet->subscripts[d].affine)))) return false;
    if (tasklet_writes(tasklet, container) && !memlet_is_affine(tasklet->write)) return false;
  }
  return true;
}

/* Solvers cut their vectors from one block. What data picks from it becomes a container of its own, which the guard
 * then keeps apart from the results. */
static void separate_operands(State *state, Container *whole) {
  TaskletList tasklets = scope_tasklets(state, state->root);
  if (whole->storage != STORAGE_MEMORY || !scope_writes(state->root, whole) || !is_measured(state, whole) ||
      !has_plain_writes(state, tasklets, whole))
    return;
  Container *part = state_clone_container(state, whole, whole->rank);
  part->may_overlap = part->may_see = (Table){0};
  table_add(state->arena, &part->may_see, whole);
  EACH(other, state->containers) {
    if (other != whole && !table_get(&whole->may_overlap, other)) continue;
    table_add(state->arena, &part->may_overlap, other);
    table_add(state->arena, &other->may_overlap, part);
  }
  Carving carving = {whole, part, tasklets};
  state->root = scope_map(state, state->root, 0, carve_tasklet, &carving);
  state->with_fewer_picks = NULL;
  state->lifted = scope_map(state, state->lifted, 0, carve_tasklet, &carving);
}

static const char *describe_matrix(State *state, const Product *product) {
  Text names = {.arena = state->arena};
  Table seen = {0};
  EACH(reading, product->readings)
    if (reading.is_stream && table_add(state->arena, &seen, reading.memlet->container))
      text_add(&names, "%s'%s'", names.length ? ", " : "", reading.memlet->container->name);
  return text_string(&names);
}

void slice_matrix(State *state) {
  EACH(container, state->containers) separate_operands(state, container);
  const char *objection = find_product(state);
  if (objection) {
    state_remark(state, REMARK_MISSED, "MatrixKept", state->location, "the sparse matrix keeps its layout: %s",
                 objection);
    return;
  }
  const Product *product = state->product;
  uint64_t cap = state->options->sparse_bytes;
  state_remark(
      state, REMARK_PASSED, "MatrixSliced", product->loop->location,
      "once reuse pays for it, the rows of %s run side by side from a copy: up to %d bytes for each entry and 10 "
      "for each row, and never more than %s",
      describe_matrix(state, product), stream_bytes(product, true) + stream_bytes(product, false),
      cap == UINT64_MAX ? "1.5 times the matrix"
                        : arena_format(state->arena, "1.5 times the matrix or %llu bytes", (unsigned long long)cap));
}
