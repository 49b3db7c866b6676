/* Estimates at run time how much work there is for threads, and starts the runtime once that pays. */
#include "threads.h"

/* An instance may take less than a cycle, so estimates are built in this fraction of one. */
enum { PER_CYCLE = 16 };

Value times_at_most(Emitter *emitter, Value work, Value factor) {
  factor = build_extremum(emitter, false, factor, index_constant(emitter, 1 << 24));
  return build_extremum(emitter, false, LLVMBuildMul(emitter->builder, work, factor, ""),
                        index_constant(emitter, (int64_t)1 << 38));
}

/* The most iterations in one run of the site's loop at `dim`. */
static Value estimate_iterations(Emitter *emitter, const Site *site, int dim) {
  isl_set *distances = KEEP(emitter->arena, isl_map_deltas(counter_pairs(site->tasklet->domain, dim)));
  if (site->loops[dim]->loop == LOOP_WHILE || isl_set_is_bounded(distances) != isl_bool_true)
    return index_constant(emitter, (int64_t)site->loops[dim]->trips);
  Interval bounds = emit_bounds(emitter, distances, dim);
  Value span = LLVMBuildAdd(emitter->builder, bounds.high, index_constant(emitter, 1), "");
  return LLVMBuildSelect(emitter->builder, bounds.is_empty, index_constant(emitter, 0), span, "");
}

static const Site *busiest_site(State *state, const Scope *loop) {
  return site_of(scope_sites(state, state->root), hottest_site(state, loop)->tasklet);
}

Value most_iterations(Emitter *emitter, const Scope *loop) {
  return estimate_iterations(emitter, busiest_site(emitter->state, loop), loop->depth);
}

/* The work is judged by the box around the busiest tasklet. */
Value cycles_of_run(Emitter *emitter, const Scope *loop, Value count) {
  State *state = emitter->state;
  const Site *site = busiest_site(state, loop);
  double each = PER_CYCLE * estimate_cycles(state, loop) / site_instances(hottest_site(state, loop));
  Value work = times_at_most(emitter, index_constant(emitter, (int64_t)MAX(1, MIN(each, 1 << 16))), count);
  for (int d = loop->depth + 1; d < site->tasklet->depth; d++)
    work = times_at_most(emitter, work, estimate_iterations(emitter, site, d));
  return LLVMBuildUDiv(emitter->builder, work, index_constant(emitter, PER_CYCLE), "");
}

Value cycles_of_all_runs(Emitter *emitter, const Scope *loop, Value once) {
  const Site *site = busiest_site(emitter->state, loop);
  for (int d = 0; d < loop->depth; d++) once = times_at_most(emitter, once, estimate_iterations(emitter, site, d));
  return once;
}

/* The first question starts the runtime, which changes errno. LLVM believes that it does not, and would move it ahead
 * of the code that saves errno, so it is asked in a function that LLVM does not look into. All objects of a program or
 * library share the counter, which stops growing at the threshold. */
static const char helper[] = "@sluice.unshared_cycles = weak hidden global i32 0, align 4\n"
                             "declare i32 @omp_in_parallel()\n"
                             "declare i32 @omp_get_max_threads()\n"
                             "define internal i32 @sluice.count_threads(i32 %cycles, i32 %enough)"
                             " noinline optnone nounwind {\n"
                             "  %before = load atomic i32, ptr @sluice.unshared_cycles monotonic, align 4\n"
                             "  %is_started = icmp uge i32 %before, %enough\n"
                             "  br i1 %is_started, label %ask, label %add\n"
                             "add:\n"
                             "  %total = add i32 %before, %cycles\n"
                             "  store atomic i32 %total, ptr @sluice.unshared_cycles monotonic, align 4\n"
                             "  %pays = icmp uge i32 %total, %enough\n"
                             "  br i1 %pays, label %ask, label %alone\n"
                             "alone:\n"
                             "  ret i32 1\n"
                             "ask:\n"
                             "  %level = call i32 @omp_in_parallel()\n"
                             "  %most = call i32 @omp_get_max_threads()\n"
                             "  %nested = icmp ne i32 %level, 0\n"
                             "  %threads = select i1 %nested, i32 1, i32 %most\n"
                             "  ret i32 %threads\n"
                             "}\n";

Value count_threads(Emitter *emitter, Value cycles) {
  LLVMBuilderRef builder = emitter->builder;
  LLVMTypeRef number = LLVMInt32TypeInContext(emitter->context);
  if (!LLVMGetNamedFunction(emitter->module, "sluice.count_threads"))
    emitter->has_failed |= !link_assembly(emitter->module, helper);
  LLVMBasicBlockRef before = current_block(emitter), after = new_block(emitter, "sluice.counted");
  cycles = build_extremum(emitter, false, LLVMBuildFreeze(builder, cycles, ""), index_constant(emitter, START_CYCLES));
  continue_if(emitter, LLVMBuildIsNotNull(builder, cycles, ""), after);
  Value arguments[] = {LLVMBuildTrunc(builder, cycles, number, ""), LLVMConstInt(number, START_CYCLES, false)};
  SavedErrno saved = save_errno(emitter);
  Value threads = call_library(emitter, "sluice.count_threads", number, arguments, LENGTH(arguments));
  restore_errno(emitter, saved);
  threads = LLVMBuildZExt(builder, threads, emitter->index, "");
  LLVMBasicBlockRef asked = current_block(emitter);
  continue_in(emitter, after);
  return asked == before ? threads : build_phi(emitter, index_constant(emitter, 1), before, threads, asked);
}
