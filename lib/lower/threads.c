/* Runs a loop on the OpenMP runtime. The iterations are cut into consecutive parts; each thread takes the part with
 * its own number, and then any that is left. Too little work, or a call from a parallel region, forks nothing: the
 * caller then runs the same function itself. */
#include "threads.h"

/* Cycles of work: from which a fork pays, and for which a part is worth its own turn. */
enum { FORK_CYCLES = 1 << 15, PART_CYCLES = 1 << 18 };
enum { MAX_PARTS_PER_THREAD = 16 };

typedef struct {
  const Scope *loop;
  ThreadPlan plan;
  bool is_uneven;
  bool rounds; /* It has a floating-point reduction, whose result depends on the parts. */
  CopiesList copies;
  Value threads; /* How many it may use. */
} Fork;

typedef VEC(Fork *) ForkList;

/* The words that all threads of one fork update. */
enum { PARTS_TAKEN, LATEST_ERROR, SHARED_WORDS };

static LLVMTypeRef int_type(Emitter *emitter) { return LLVMInt32TypeInContext(emitter->context); }

static Value ask_runtime(Emitter *emitter, const char *name) {
  return LLVMBuildZExt(emitter->builder, call_library(emitter, name, int_type(emitter), NULL, 0), emitter->index, "");
}

/* A row inside other loops is often short, and then not even worth a call. */
static bool is_inner_row(State *state, const Scope *loop) {
  const Site *hottest = hottest_site(state, loop);
  return loop->depth && (hottest->tasklet->depth == loop->depth + 1 || scope_is_lanes(hottest->loops[loop->depth + 1]));
}

/* The loops around such a row have often just brought its data into the cache of one core. */
static Value fork_cycles(Emitter *emitter, const Scope *loop) {
  return index_constant(emitter, is_inner_row(emitter->state, loop) ? 8 * FORK_CYCLES : FORK_CYCLES);
}

/* The work of all runs of those loops that are long enough to fork. */
static Value shared_cycles(Emitter *emitter, ForkList forks) {
  LLVMBuilderRef builder = emitter->builder;
  Value total = index_constant(emitter, 0);
  EACH(fork, forks) {
    /* How a sum rounds must not depend on what the program has done before. */
    if (fork->rounds || emitter->state->options->force) return index_constant(emitter, START_CYCLES);
    Value count = most_iterations(emitter, fork->loop), once = cycles_of_run(emitter, fork->loop, count);
    /* For a loop among tiles, that count can be one too high. */
    Value least = index_constant(emitter, fork->loop->depth ? 3 : 2);
    Value forks_at_all = build_and(emitter, build_compare(emitter, LLVMIntSGE, once, fork_cycles(emitter, fork->loop)),
                                   build_compare(emitter, LLVMIntSGE, count, least));
    Value more = LLVMBuildAdd(builder, total, cycles_of_all_runs(emitter, fork->loop, once), "");
    total = LLVMBuildSelect(builder, forks_at_all, more, total, "");
  }
  return total;
}

CopiesList prepare_threads(Emitter *emitter) {
  State *state = emitter->state;
  CopiesList all = {0};
  ForkList forks = {0};
  ScopeList loops = scope_loops(state, state->root);
  EACH(loop, loops) {
    if (!loop->is_threaded) continue;
    /* Later rewrites have changed the storage, so the plan is made anew. */
    ThreadPlan plan = plan_threads(state, loop);
    if (plan.problem) continue;
    Fork *fork = NEW(emitter->arena, Fork);
    *fork = (Fork){loop, plan, .is_uneven = is_uneven(state, loop)};
    EACH(reduction, plan.reductions) {
      Copies *copies = arena_copy(emitter->arena, &(Copies){.reduction = reduction}, sizeof(Copies));
      PUSH(emitter->arena, fork->copies, copies);
      PUSH(emitter->arena, all, copies);
      fork->rounds |= reduction.container->type.kind == TYPE_FLOAT;
    }
    table_put(emitter->arena, &emitter->forks, loop, fork);
    PUSH(emitter->arena, forks, fork);
  }
  if (forks.count) emitter->threads = count_threads(emitter, shared_cycles(emitter, forks));
  EACH(fork, forks) {
    fork->threads = emitter->threads;
    EACH(scatter, fork->plan.scatters) fork->threads = unless_duplicates(emitter, scatter, fork->threads);
  }
  return all;
}

static Value choose_threads(Emitter *emitter, const Fork *fork, Value count, Value cycles) {
  LLVMBuilderRef builder = emitter->builder;
  Value threads = build_extremum(emitter, false, fork->threads, count);
  if (emitter->state->options->force && !is_inner_row(emitter->state, fork->loop)) return threads;
  /* Clearing and merging the copies of a reduction takes about a cycle for each byte. */
  Value overhead = fork_cycles(emitter, fork->loop);
  EACH(copies, fork->copies)
    overhead = LLVMBuildAdd(builder, overhead, times_at_most(emitter, threads, copies->bytes), "");
  Value pays = build_compare(emitter, LLVMIntSGE, cycles, overhead);
  return LLVMBuildSelect(builder, pays, threads, index_constant(emitter, 1), "");
}

/* With more parts than threads, no thread waits long for one that has more to do, starts late, or shares its core. */
static Value choose_parts(Emitter *emitter, const Fork *fork, Value threads, Value count, Value cycles) {
  LLVMBuilderRef builder = emitter->builder;
  if (fork->rounds) return threads;
  Value one = index_constant(emitter, 1), each = index_constant(emitter, MAX_PARTS_PER_THREAD);
  if (!fork->is_uneven) {
    Value turn = LLVMBuildMul(builder, threads, index_constant(emitter, PART_CYCLES), "");
    each =
        build_extremum(emitter, false, each, LLVMBuildAdd(builder, LLVMBuildUDiv(builder, cycles, turn, ""), one, ""));
  }
  Value parts = build_extremum(emitter, false, LLVMBuildMul(builder, threads, each, ""), count);
  return LLVMBuildSelect(builder, build_compare(emitter, LLVMIntSGT, threads, one), parts, one, "");
}

static Value local_like(Emitter *emitter, Value local) {
  return build_local(emitter, LLVMGetAllocatedType(local), (int)LLVMGetAlignment(local));
}

static void copy_local(Emitter *emitter, Value to, Value from, LLVMTypeRef type) {
  LLVMBuildStore(emitter->builder, LLVMBuildLoad2(emitter->builder, type, from, ""), to);
}

static const Copies *copies_of(const Fork *fork, const Container *container) {
  EACH(copies, fork->copies)
    if (copies->reduction.container == container) return copies;
  return NULL;
}

/* A scalar that the threads share is handed over in a stand-in, so that the caller's own stays in a register. */
typedef struct {
  const Container *container;
  Placement outside;
  Value stand_in;
} Handover;

typedef VEC(Handover) HandoverList;

static HandoverList hand_over(Emitter *emitter, const Fork *fork) {
  HandoverList handovers = {0};
  ContainerList containers = scope_containers(emitter->state, fork->loop);
  EACH(container, containers) {
    Handover handover = {container, .outside = *placement_of(emitter, container)};
    if (container->storage != STORAGE_MEMORY && !container->rank && !is_private_to(container, fork->loop) &&
        !copies_of(fork, container)) {
      handover.stand_in = local_like(emitter, handover.outside.base[0]);
      copy_local(emitter, handover.stand_in, handover.outside.base[0], LLVMGetAllocatedType(handover.stand_in));
    }
    PUSH(emitter->arena, handovers, handover);
  }
  return handovers;
}

static LLVMTypeRef element_bits(Emitter *emitter, const Container *container) {
  return LLVMIntTypeInContext(emitter->context, 8U * (unsigned)type_bytes(container->type));
}

static void place_in_worker(Emitter *emitter, const Fork *fork, Handover handover, Value thread) {
  const Container *container = handover.container;
  Placement *placement = placement_of(emitter, container);
  const Copies *copies = copies_of(fork, container);
  if (copies) {
    *placement = copies->layout;
    placement->scope = handover.outside.scope;
    placement->apart = handover.outside.apart;
    Value own = placement->base[0] = copy_of_thread(emitter, copies, thread);
    if (!copies->is_single) return;
    placement->base[0] = build_local(emitter, element_bits(emitter, container), MAX(8, container->alignment));
    copy_local(emitter, placement->base[0], own, element_bits(emitter, container));
    for (int d = 0; d < container->rank; d++) placement->stride[d] = index_constant(emitter, 0);
  } else if (is_private_to(container, fork->loop)) {
    placement->base[0] = placement->thread_stride
                             ? build_offset(emitter, placement->base[0],
                                            LLVMBuildMul(emitter->builder, thread, placement->thread_stride, ""))
                             : local_like(emitter, placement->base[0]);
  } else if (handover.stand_in && !scope_writes(fork->loop, container)) {
    placement->base[0] = local_like(emitter, handover.stand_in);
    copy_local(emitter, placement->base[0], handover.stand_in, LLVMGetAllocatedType(handover.stand_in));
  } else {
    if (handover.stand_in) placement->base[0] = handover.stand_in;
    /* Lanes that are masked off may belong to another thread. */
    placement->is_register = false;
  }
}

/* One run of the loop, as the caller has worked it out. */
typedef struct {
  Value low, high, step, count;
  Value threads, parts, shared;
} Share;

static Value shared_word(Emitter *emitter, const Share *share, int word) {
  return build_offset(emitter, share->shared, index_constant(emitter, 8 * word));
}

static Value update_shared(Emitter *emitter, const Share *share, int word, LLVMAtomicRMWBinOp op, Value operand) {
  return LLVMBuildAtomicRMW(emitter->builder, op, shared_word(emitter, share, word), operand,
                            LLVMAtomicOrderingMonotonic, false);
}

/* The counter with which a part begins. The first parts have one iteration more than the rest. */
static Value start_of_part(Emitter *emitter, const Share *share, Value part) {
  LLVMBuilderRef builder = emitter->builder;
  Value longer = build_extremum(emitter, false, part, LLVMBuildURem(builder, share->count, share->parts, ""));
  Value size = LLVMBuildUDiv(builder, share->count, share->parts, "");
  Value before = LLVMBuildNSWAdd(builder, LLVMBuildNSWMul(builder, part, size, ""), longer, "");
  return LLVMBuildNSWAdd(builder, share->low, LLVMBuildNSWMul(builder, before, share->step, ""), "");
}

/* Of the parts that set errno, the latest decides, as it would on one thread. */
static void report_errno(Emitter *emitter, const Share *share, Value address, Value part) {
  LLVMBuilderRef builder = emitter->builder;
  Value error = LLVMBuildZExt(builder, LLVMBuildLoad2(builder, int_type(emitter), address, ""), emitter->index, "");
  LLVMBasicBlockRef next = new_block(emitter, "sluice.next");
  continue_if(emitter, LLVMBuildIsNotNull(builder, error, ""), next);
  Value ranked = LLVMBuildOr(builder, LLVMBuildShl(builder, part, index_constant(emitter, 32), ""), error, "");
  update_shared(emitter, share, LATEST_ERROR, LLVMAtomicRMWBinOpUMax, ranked);
  continue_in(emitter, next);
}

/* A worker that the caller runs itself may stand in the user's team, whose numbers then mean nothing. */
static Value ask_team(Emitter *emitter, const Share *share, const char *question, int alone) {
  LLVMBasicBlockRef before = current_block(emitter), after = new_block(emitter, "sluice.next");
  LLVMBasicBlockRef forked = new_block(emitter, "sluice.forked");
  LLVMBuildCondBr(emitter->builder, build_compare(emitter, LLVMIntSGT, share->threads, index_constant(emitter, 1)),
                  forked, after);
  continue_in(emitter, forked);
  Value answer = ask_runtime(emitter, question);
  continue_in(emitter, after);
  return build_phi(emitter, index_constant(emitter, alone), before, answer, forked);
}

static void emit_worker(Emitter *emitter, const Fork *fork, const Share *share, HandoverList handovers,
                        RangeEmitter emit_range, void *user) {
  LLVMBuilderRef builder = emitter->builder;
  Value one = index_constant(emitter, 1), thread = ask_team(emitter, share, "omp_get_thread_num", 0);
  Value team = ask_team(emitter, share, "omp_get_num_threads", 1);
  EACH(handover, handovers) place_in_worker(emitter, fork, handover, thread);
  SavedErrno saved = fork->plan.sets_errno ? save_errno(emitter) : (SavedErrno){0};

  LLVMBasicBlockRef before = current_block(emitter), header = new_block(emitter, "sluice.part"),
                    finished = new_block(emitter, "sluice.finished"), done = new_block(emitter, "sluice.done");
  continue_in(emitter, header);
  Value part = build_phi(emitter, thread, before, NULL, NULL);
  if (saved.address) LLVMBuildStore(builder, LLVMConstNull(int_type(emitter)), saved.address);
  LLVMBasicBlockRef after_skipped = emitter->after_skipped;
  if (after_skipped) emitter->after_skipped = finished;
  Value first = start_of_part(emitter, share, part);
  Value end = start_of_part(emitter, share, LLVMBuildNSWAdd(builder, part, one, ""));
  emit_range(user, first, LLVMBuildNSWSub(builder, end, share->step, ""));
  emitter->after_skipped = after_skipped;
  continue_in(emitter, finished);
  if (saved.address) report_errno(emitter, share, saved.address, part);
  continue_if(emitter, build_compare(emitter, LLVMIntSLT, team, share->parts), done);
  Value next =
      LLVMBuildNSWAdd(builder, team, update_shared(emitter, share, PARTS_TAKEN, LLVMAtomicRMWBinOpAdd, one), "");
  LLVMAddIncoming(part, &next, (LLVMBasicBlockRef[]){current_block(emitter)}, 1);
  Value branch = LLVMBuildCondBr(builder, build_compare(emitter, LLVMIntSLT, next, share->parts), header, done);
  LLVMMetadataRef is_done = named_node(emitter, LOOP_DONE, NULL);
  set_metadata(emitter, branch, "llvm.loop",
               LLVMMetadataAsValue(emitter->context, self_referential_node(emitter->context, &is_done, 1)));
  continue_in(emitter, done);

  restore_errno(emitter, saved);
  EACH(copies, fork->copies) {
    const Container *container = copies->reduction.container;
    if (copies->is_single)
      copy_local(emitter, copy_of_thread(emitter, copies, thread), placement_of(emitter, container)->base[0],
                 element_bits(emitter, container));
  }
  EACH(handover, handovers) *placement_of(emitter, handover.container) = handover.outside;
}

static void call_worker(Emitter *emitter, Value worker, Value frame) {
  LLVMBuildCall2(emitter->builder, LLVMGlobalGetValueType(worker), worker, &frame, 1, "");
}

/* A function around the worker that lends the other threads the caller's floating-point mode. LLVM moves arithmetic
 * past a change of the mode, but not out of a call. */
static Outline run_in_mode(Emitter *emitter, Value mode, Value worker, Value frame) {
  Outline outline = begin_outline(emitter, "mode");
  LLVMBasicBlockRef caller = new_block(emitter, "sluice.caller"), done = new_block(emitter, "sluice.done");
  continue_if(emitter, LLVMBuildIsNotNull(emitter->builder, ask_runtime(emitter, "omp_get_thread_num"), ""), caller);
  Value own = get_fp_mode(emitter);
  set_fp_mode(emitter, mode);
  call_worker(emitter, worker, frame);
  set_fp_mode(emitter, own);
  LLVMBuildBr(emitter->builder, done);
  continue_in(emitter, caller);
  call_worker(emitter, worker, frame);
  continue_in(emitter, done);
  return outline;
}

static void fork_team(Emitter *emitter, Value threads, Value worker, Value frame) {
  Value mode = get_fp_mode(emitter);
  if (mode) {
    Outline outline = run_in_mode(emitter, mode, worker, frame);
    worker = outline.function;
    frame = end_outline(emitter, outline);
  }
  Value arguments[] = {worker, frame, LLVMBuildTrunc(emitter->builder, threads, int_type(emitter), ""),
                       LLVMConstNull(int_type(emitter))};
  call_keeping_errno(emitter, "GOMP_parallel", NULL, arguments, LENGTH(arguments));
  if (mode) build_lifetime_end(emitter->builder, frame);
}

static void start_workers(Emitter *emitter, const Fork *fork, const Share *share, Value worker, Value frame) {
  LLVMBuilderRef builder = emitter->builder;
  LLVMBasicBlockRef alone = new_block(emitter, "sluice.alone"), joined = new_block(emitter, "sluice.joined");
  for (int word = 0; word < SHARED_WORDS; word++)
    LLVMBuildStore(builder, index_constant(emitter, 0), shared_word(emitter, share, word));
  continue_if(emitter, build_compare(emitter, LLVMIntSGT, share->threads, index_constant(emitter, 1)), alone);
  fork_team(emitter, share->threads, worker, frame);
  LLVMBuildBr(builder, joined);
  continue_in(emitter, alone);
  call_worker(emitter, worker, frame);
  continue_in(emitter, joined);
  build_lifetime_end(emitter->builder, frame);
  SavedErrno saved = fork->plan.sets_errno ? save_errno(emitter) : (SavedErrno){0};
  if (!saved.address) return;
  Value latest = LLVMBuildLoad2(builder, emitter->index, shared_word(emitter, share, LATEST_ERROR), "");
  saved.value = LLVMBuildSelect(builder, LLVMBuildIsNull(builder, latest, ""), saved.value,
                                LLVMBuildTrunc(builder, latest, int_type(emitter), ""), "");
  restore_errno(emitter, saved);
}

bool emit_threaded(Emitter *emitter, const Scope *loop, Value low, Value high, Value step, RangeEmitter emit_range,
                   void *user) {
  const Fork *fork = loop && high && !emitter->check ? table_get(&emitter->forks, loop) : NULL;
  if (!fork) return false;
  LLVMBuilderRef builder = emitter->builder;
  Value one = index_constant(emitter, 1);
  LLVMBasicBlockRef after = new_block(emitter, "sluice.after");
  continue_if(emitter, build_compare(emitter, LLVMIntSLE, low, high), after);
  Share share = {low, high, .step = step};
  share.count =
      LLVMBuildNSWAdd(builder, LLVMBuildUDiv(builder, LLVMBuildNSWSub(builder, high, low, ""), step, ""), one, "");
  Value cycles = cycles_of_run(emitter, loop, share.count);
  share.threads = choose_threads(emitter, fork, share.count, cycles);
  if (is_inner_row(emitter->state, loop)) {
    LLVMBasicBlockRef long_row = new_block(emitter, "sluice.forks");
    continue_if(emitter, build_compare(emitter, LLVMIntSLE, share.threads, one), long_row);
    emit_range(user, low, high);
    LLVMBuildBr(builder, after);
    continue_in(emitter, long_row);
  }
  share.parts = choose_parts(emitter, fork, share.threads, share.count, cycles);
  share.shared = build_local(emitter, LLVMArrayType2(emitter->index, SHARED_WORDS), 8);
  HandoverList handovers = hand_over(emitter, fork);
  EACH(copies, fork->copies) clear_copies(emitter, copies, share.threads);

  Outline outline = begin_outline(emitter, "threads");
  emit_worker(emitter, fork, &share, handovers, emit_range, user);
  start_workers(emitter, fork, &share, outline.function, end_outline(emitter, outline));

  EACH(copies, fork->copies) merge_copies(emitter, copies, share.threads);
  EACH(handover, handovers)
    if (handover.stand_in && scope_writes(loop, handover.container))
      copy_local(emitter, handover.outside.base[0], handover.stand_in, LLVMGetAllocatedType(handover.stand_in));
  continue_in(emitter, after);
  return true;
}
