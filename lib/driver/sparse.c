/* Lets the loops of a function keep copies of their sparse matrices. The loop itself need not be a state: it may print,
 * call and end as it likes. Its products are lifted and lowered one by one. All else in it is then watched, so that a
 * write to a matrix is noticed before the next product. */
#include "driver.h"
#include "sluice/bridge_calls.h"
#include "sluice/guard.h"
#include "sluice/lower.h"
#include "sluice/passes.h"

#include <llvm-c/DebugInfo.h>
#include <stdlib.h>

enum { MAX_PRODUCTS = 6, FEW_TRIPS = 8 };

/* An outermost loop, with the products in it. */
typedef struct {
  Arena *arena;
  Scratch *scratch;
  State model;
  LLVMBasicBlockRef header;
  ProductNestList nests;
  WriteList writes;   /* As the source has them. */
  Table unwatched;    /* Their instructions, until a state takes care of them. */
  WriteList products; /* What those write. */
  SlotList slots;
  Conversion *conversion;
} Solver;

bool may_convert_products(Run *run, LLVMValueRef function) {
  const Options *options = run->options;
  return options->sparse_bytes && !options->parallel && !options->print_only && !options->explore &&
         is_pass_selected(options, "sparse") && survey_reuses_product(&run->survey, run->host, function) &&
         may_call(function, "malloc") && may_call(function, "free") && !survey_is_recursive(&run->survey, function);
}

static void keep_layout(Solver *solver, const ProductNest *nest, const char *reason) {
  Location location = location_of(solver->arena, scratch_loop_location(solver->scratch, nest->rows));
  const char *message = arena_format(solver->arena, "the sparse matrix keeps its layout: %s", reason);
  PUSH(solver->arena, solver->conversion->remarks, (Remark){REMARK_MISSED, "MatrixKept", location, message});
}

/* Null unless each iteration of the loop around the nest may write anywhere. */
static const char *find_constant_change(Solver *solver, const ProductNest *nest, WriteList writes) {
  EACH(write, writes) {
    LLVMBasicBlockRef block = LLVMGetInstructionParent(write.place);
    if (write.address || scratch_loop_header(solver->scratch, block) != nest->around ||
        !scratch_dominates(solver->scratch, block, nest->latch))
      continue;
    int line = location_of(solver->arena, LLVMInstructionGetDebugLoc(write.culprit)).line;
    const char *where = line ? arena_format(solver->arena, " at line %d", line) : "";
    if (LLVMIsAStoreInst(write.culprit) && write.place != write.culprit)
      return arena_format(solver->arena,
                          "the store%s may change it in each iteration; index that array by the counters", where);
    if (!is_call(write.culprit)) return arena_format(solver->arena, "another thread may change it%s", where);
    LLVMValueRef callee =
        *callee_name(write.culprit) ? scratch_original(solver->scratch, LLVMGetCalledValue(write.culprit)) : NULL;
    const char *name = callee
                           ? arena_format(solver->arena, " of '%s'",
                                          (char *)arena_own(solver->arena, host_demangle(source_symbol(callee)), free))
                           : "";
    return arena_format(
        solver->arena,
        "the call%s%s may change it in each iteration; move it out of the loop, or show its body with -flto", name,
        where);
  }
  return NULL;
}

static WriteList calls_among(Arena *arena, WriteList writes) {
  WriteList calls = {0};
  EACH(write, writes)
    if (write.place == write.culprit) PUSH(arena, calls, write);
  return calls;
}

static Reuse reuse_of(Solver *solver, const ProductNest *nest) {
  Reuse reuse = {nest->preheader, .is_last = nest->around == nest->outermost};
  reuse.trips = scratch_expand_trips(solver->scratch, nest->around, &reuse.is_exact);
  return reuse;
}

static uint64_t limit_of(const Solver *solver) { return solver->model.options->budget / 2; }

static ValueList unwatched_in(const Solver *solver, const Region *region) {
  ValueList found = {0};
  EACH(block, region->blocks)
    EACH_INSTRUCTION(instruction, block)
      if (table_get(&solver->unwatched, instruction) && !is_allocation_call(instruction))
        PUSH(solver->arena, found, instruction);
  return found;
}

static void count_as_watched(Solver *solver, ValueList instructions) {
  EACH(instruction, instructions) table_put(solver->arena, &solver->unwatched, instruction, NULL);
}

static const char *lower_nest(Solver *solver, const Region *region, Reuse reuse) {
  State *state = region->state;
  Text printed = {.arena = solver->arena};
  const char *problem = run_pipeline(state, limit_of(solver), &printed);
  host_print(text_string(&printed));
  if (problem) return problem;
  if (!state->product) {
    EACH(remark, state->remarks)
      if (remark.kind != REMARK_PASSED) PUSH(solver->arena, solver->conversion->remarks, remark);
    return NULL;
  }
  budget_limit(state->isl, limit_of(solver));
  problem = plan_guard(state);
  if (!problem) problem = plan_late_loads(state);
  if (problem) return problem;
  ValueList own = unwatched_in(solver, region);
  if (budget_failed(state->isl) ||
      lower_product(solver->scratch, region, reuse, &solver->slots, &solver->products) != LOWERED)
    return "generating its code takes more than the budget allows; raise -sluice-budget";
  count_as_watched(solver, own);
  state->is_lowered = true;
  PUSH(solver->arena, solver->conversion->states, state);
  return NULL;
}

/* Tells whether the nest now runs on a copy. */
static bool convert_nest(Solver *solver, const ProductNest *nest) {
  Scratch *scratch = solver->scratch;
  const char *objection = find_constant_change(solver, nest, calls_among(solver->arena, solver->writes));
  Reuse reuse = objection ? (Reuse){0} : reuse_of(solver, nest);
  if (reuse.is_last && reuse.trips && LLVMIsAConstantInt(reuse.trips) &&
      LLVMConstIntGetZExtValue(reuse.trips) <= FEW_TRIPS && !solver->model.options->force)
    objection = "it is used only a few times";
  int slots = solver->slots.count;
  if (!objection) {
    Finder *finder = finder_create(&solver->model, scratch, NULL);
    finder_confine(finder, nest->blocks, true);
    Region *region = finder_next(finder, limit_of(solver));
    if (region && region->headers.items[0] == nest->rows) objection = lower_nest(solver, region, reuse);
    scratch_changed(scratch);
  }
  if (objection) keep_layout(solver, nest, objection);
  return solver->slots.count > slots;
}

/* Gives the writes that no region has taken care of. */
static WriteList watch_regions(Solver *solver) {
  Options *quiet = arena_copy(solver->arena, solver->model.options, sizeof *quiet);
  quiet->trace_guards = quiet->count_guards = false;
  State model = solver->model;
  model.options = quiet;
  model.is_reused = false;
  Finder *finder = finder_create(&model, solver->scratch, NULL);
  finder_confine(finder, blocks_of_loop(solver->arena, solver->scratch, solver->header), false);
  for (Region *region; (region = finder_next(finder, limit_of(solver)));) {
    ValueList covered = unwatched_in(solver, region);
    if (!covered.count) continue;
    budget_limit(model.isl, limit_of(solver));
    if (!plan_watch(region->state) || watch_region(solver->scratch, region, solver->slots) != LOWERED) {
      finder_split(finder, region);
      continue;
    }
    finder_lowered(finder, region);
    count_as_watched(solver, covered);
  }
  WriteList left = {0};
  /* Lowering has given some of them other operands. */
  WriteList all = find_writes(solver->arena, solver->scratch, solver->header, solver->nests);
  EACH(write, all)
    if (table_get(&solver->unwatched, write.culprit)) PUSH(solver->arena, left, write);
  return left;
}

static void watch_writes(Solver *solver, WriteList writes) {
  Table noted[2] = {0};
  EACH(write, writes)
    if (write.address || table_add(solver->arena, &noted[write.spares_integers], write.place))
      watch_write(solver->scratch, &solver->model, write, solver->slots);
}

static void mark_done(Solver *solver, const ProductNest *nest) {
  scratch_changed(solver->scratch);
  scratch_loop_add_property(solver->scratch, nest->rows, LOOP_DONE);
  scratch_loop_add_property(solver->scratch, nest->entries, LOOP_DONE);
  for (LLVMBasicBlockRef loop = nest->entries; loop; loop = scratch_outer_header(solver->scratch, loop))
    PUSH(solver->arena, solver->conversion->headers, loop);
}

/* Tells whether any product has a chance to run on a copy. */
static bool convert_solver(Solver *solver) {
  if (!scratch_can_call_on_leaving(solver->scratch, solver->header)) {
    EACH(nest, solver->nests) keep_layout(solver, &nest, "a copy could not be freed when a call in the loop throws");
    return false;
  }
  solver->writes = find_writes(solver->arena, solver->scratch, solver->header, solver->nests);
  EACH(write, solver->writes) table_add(solver->arena, &solver->unwatched, write.culprit);
  ProductNestList converted = {0};
  for (int i = solver->nests.count - 1; i >= 0 && solver->conversion->states.count < MAX_PRODUCTS; i--)
    if (convert_nest(solver, &solver->nests.items[i])) PUSH(solver->arena, converted, solver->nests.items[i]);
  if (!converted.count) return false;
  EACH(nest, converted) mark_done(solver, &nest);
  WriteList writes = watch_regions(solver);
  bool has_chance = false;
  scratch_changed(solver->scratch);
  EACH(nest, converted) {
    const char *objection = find_constant_change(solver, &nest, writes);
    if (objection) keep_layout(solver, &nest, objection);
    has_chance |= !objection;
  }
  watch_writes(solver, writes);
  watch_writes(solver, solver->products);
  release_slots(solver->scratch, &solver->model, solver->header, solver->slots);
  return has_chance;
}

static bool is_header(Scratch *scratch, LLVMBasicBlockRef block) {
  return scratch_loop_header(scratch, block) == block;
}

Conversion convert_products(Scratch *scratch, const State *model) {
  Arena *arena = model->arena;
  Conversion conversion = {0};
  Table old_blocks = {0}, solved = {0};
  EACH_BLOCK(block, scratch_function(scratch)) table_add(arena, &old_blocks, block);
  ProductNestList nests = find_product_nests(arena, scratch);
  bool has_chance = false;
  EACH(first, nests) {
    if (!table_add(arena, &solved, first.outermost)) continue;
    Solver solver = {arena, scratch, *model, first.outermost, .conversion = &conversion};
    solver.model.is_reused = true;
    EACH(nest, nests)
      if (nest.outermost == first.outermost) PUSH(arena, solver.nests, nest);
    has_chance |= convert_solver(&solver);
    scratch_changed(scratch);
  }
  if (!has_chance) return (Conversion){.remarks = conversion.remarks};
  EACH_BLOCK(block, scratch_function(scratch))
    if (!table_get(&old_blocks, block) && is_header(scratch, block)) PUSH(arena, conversion.headers, block);
  return conversion;
}
