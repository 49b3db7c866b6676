/* One function's way through Sluice: prepare, lift, passes, lower, commit. */
#include "driver.h"
#include "sluice/fortran.h"
#include "sluice/gang.h"
#include "sluice/guard.h"
#include "sluice/lower.h"
#include "sluice/passes.h"
#include "sluice/report.h"

#include <llvm-c/DebugInfo.h>
#include <stdlib.h>

typedef struct {
  Run *run;
  Arena *arena;
  LLVMValueRef original;
  Scratch *scratch;
  Finder *finder;
  State model;
  Sdfg graph;
  VEC(State *) states;
  SharesList shares;
  const FunctionScript *script;
  Table lifted_loops;
  ForkList forks;
  bool seeks_chains;   /* Only chains of OpenMP's regions are rewritten, and without one nothing is reported. */
  bool seeks_products; /* The same for sparse products. */
  Conversion conversion;
  int stack_bytes;
  bool has_usual_version;
  bool has_lowered, has_failed;
  bool is_hopeless;    /* It is lifted only to tell the user about it. */
  bool is_passed_over; /* The same, and the survey has already said so. */
  bool has_lost_gains; /* It must be tried again with calls of some callees. */
  bool is_faulty;      /* A warning has shown that the function is wrong. */
} Job;

static void fail(Job *job, Location location, const char *problem) {
  const char *message = arena_format(job->arena, "internal error in '%s': %s", job->graph.function, problem);
  PUSH(job->arena, job->graph.remarks, (Remark){REMARK_ERROR, "InternalError", location, message});
  job->has_failed = true;
}

/* Takes back the claims of a state that is not lowered after all. */
static void abandon(State *state, const char *name, const char *reason) {
  RemarkList kept = {0};
  EACH(remark, state->remarks)
    if (remark.kind != REMARK_PASSED) PUSH(state->arena, kept, remark);
  state->remarks = kept;
  state->root = state->lifted;
  ScopeList nests = scope_items(state, state->lifted);
  EACH(nest, nests)
    if (nest->kind == SCOPE_LOOP)
      state_remark(state, REMARK_MISSED, name, nest->location, "loop left alone: %s", reason);
}

static bool has_objection(const State *state) {
  EACH(remark, state->remarks)
    if (remark.kind >= REMARK_WARNING) return true;
  return false;
}

static bool inspects(const State *state) {
  EACH(check, state->checks)
    if (check->kind == CHECK_INSPECTOR) return true;
  return false;
}

static void refuse_guard(State *state) {
  if (inspects(state))
    abandon(
        state, "CostlyInspector",
        "reading its data first, to show the rewrite safe, would cost more than it saves; declare the arrays restrict");
  else
    abandon(state, "NoGain", "the checks that its rewrite needs would cost more than it saves");
}

/* Puts the state's code into the function, or says why not. */
static bool generate(Job *job, Region *region) {
  State *state = region->state;
  const Options *options = job->model.options;
  bool must_pay = is_up_to_model(state);
  budget_limit(state->isl, options->budget);
  const char *objection = state->is_unfinished ? NULL : plan_guard(state);
  bool is_planned = !objection && !state->is_unfinished;
  const char *failure = is_planned && must_pay ? certain_failure(state) : NULL;
  if (failure) {
    abandon(state, "GuardFails",
            arena_format(job->arena, "the guard of its rewrite would always find that %s", failure));
    return false;
  }
  /* Its inner nests will get a try of their own, in which they need no inspector. */
  bool is_better_opened =
      is_planned && must_pay && !job->script && !region->fallback_of && inspects(state) && is_affine_inside(state);
  if ((is_better_opened || (is_planned && !check_work(state))) && !budget_failed(state->isl)) {
    refuse_guard(state);
    return false;
  }
  if (is_planned) state->root = make_room_for_lanes(state, start_private_values(state, state->root));
  Lowering outcome = is_planned ? lower_region(job->scratch, region, &job->stack_bytes) : LOWERING_FAILED;
  if (outcome == LOWERED) return true;
  const char *misuse = budget_misuse(state->isl);
  bool is_spent = state->is_unfinished || budget_failed(state->isl);
  budget_limit(state->isl, UINT32_MAX);
  if (misuse) {
    PUSH(job->arena, state->remarks, isl_error_remark(state, "code generation", misuse));
    abandon(state, "IslError", "Sluice has a bug here");
  } else if (is_spent) {
    abandon(state, "BudgetSpent", "generating its code takes more than the budget allows; raise -sluice-budget");
  } else if (objection) {
    abandon(state, "UnknownOverlap", objection);
  } else if (outcome == LOWERING_NEEDS_HEAP) {
    abandon(state, "NoHeap",
            "its rewrite needs the library's malloc and free; compile without -fno-builtin, and define neither here");
  } else {
    abandon(state, "TooLarge", "the bounds or subscripts of its rewrite do not fit 64-bit arithmetic");
  }
  return false;
}

/* The loops around the inner nests that a script names. */
static void find_scripted_nests(Job *job, const Scope *scope, ScopeList *found) {
  EACH(inner, scope->children) {
    int number = scope->header && inner->header ? finder_loop_number(job->finder, inner->header) : 0;
    EACH(section, job->script->sections)
      if (section->is_alone && section->first_loop == number && inner->header != scope->header)
        PUSH(job->arena, *found, scope);
    find_scripted_nests(job, inner, found);
  }
}

/* Gives the inner nests of a region that is left alone a try of their own. */
static void open_region(Job *job, const Region *region) {
  State *state = region->state;
  if (region->fallback_of || job->is_hopeless || job->seeks_chains || !state->lifted) return;
  ScopeList loops = {0};
  budget_limit(state->isl, budget_spent(state->isl) + state->options->budget / 16);
  if (!job->script && hides_own_nest(state) && finder_split(job->finder, region)) return;
  if (job->script)
    find_scripted_nests(job, state->lifted, &loops);
  else
    loops = loops_hiding_nests(state, state->lifted);
  EACH(loop, loops) finder_open(job->finder, region, loop->header);
}

/* Tells whether the state is still sound. */
static bool run_passes(Job *job, State *state) {
  Text printed = {.arena = job->arena};
  const char *problem = run_pipeline(state, state->options->budget - state->options->budget / 4, &printed);
  host_print(text_string(&printed));
  if (problem) fail(job, state->location, problem);
  if (!problem && !has_objection(state)) return true;
  abandon(state, "Faulty", "it has a fault");
  return false;
}

static void note_lowered(Job *job, const Region *region) {
  region->state->is_lowered = job->has_lowered = true;
  finder_lowered(job->finder, region);
}

/* By itself, a nest may find the data of its condition ready for the guard. */
static bool single_out_sparse_nest(Job *job, const Region *region) {
  int depth = depth_of_unknown_density(region->state);
  if (!depth || finder_split(job->finder, region)) return depth;
  const Site *site = hottest_site(region->state, region->state->lifted);
  if (depth < 2 || !site->position[1] || !site->loops[0]->header) return false;
  finder_open(job->finder, region, site->loops[0]->header);
  return true;
}

static void optimize_region(Job *job, Region *region) {
  State *state = region->state;
  const Options *options = job->model.options;
  if (job->seeks_chains && !is_chain(job->forks, region)) return;
  if (scope_tasklets(state, state->root).count > MAX_REWRITTEN_TASKLETS) {
    abandon(state, "TooLarge", "it has more statements than the passes take; split the loop");
    return;
  }
  if (options->warnings && !state->is_alone && !job->is_passed_over) diagnose_sizes(state);
  job->is_faulty |= has_objection(state);
  if (job->is_faulty) return;
  if (options->explore == state->first_loop && !state->is_alone) {
    explore_schedules(job->original, state);
    return;
  }
  if (!job->is_hopeless && !run_passes(job, state)) return;
  if (!options->force && !(state->is_proposed && may_pay(state))) {
    abandon(state, "NoGain", "no rewrite is expected to make it faster");
    open_region(job, region);
    return;
  }
  if (job->seeks_chains && !keeps_threads(state)) {
    abandon(state, "NoGain", "its rewrite would run on fewer threads");
    return;
  }
  if (!job->script && !job->seeks_chains && !region->fallback_of && is_up_to_model(state) &&
      single_out_sparse_nest(job, region)) {
    abandon(state, "NoGain", "its nests are better rewritten one by one");
    return;
  }
  if (!generate(job, region)) {
    if (!finder_split(job->finder, region)) open_region(job, region);
    return;
  }
  remark_on_silent_nests(state);
  note_lowered(job, region);
  /* Called in place, the fallback can still gain from the rewrites that stay within one nest. */
  if ((relies_across_nests(state) || state->is_speculative) && !options->force && !job->seeks_chains)
    finder_split(job->finder, region);
}

/* The state speaks only of what it has done, and says when that applies. */
static void reword(State *state, const char *cause) {
  RemarkList remarks = state->remarks;
  state->remarks = (RemarkList){0};
  EACH(remark, remarks)
    if (remark.kind == REMARK_PASSED)
      state_remark(state, remark.kind, remark.name, remark.location, "if %s: %s", cause, remark.message);
}

/* A version that does not pay leaves no trace. Knowing the values may be gain enough, without any pass. */
static bool optimize_version(Job *job, Region *region) {
  State *state = region->state;
  bool is_wanted = !job->has_failed && !job->is_faulty && scope_tasklets(state, state->root).count <= MANY_TASKLETS;
  PUSH(job->arena, job->shares, measure_shares(&job->run->survey, job->scratch, state));
  state->is_alone = true;
  state->is_scripted = false;
  state_propose(state);
  if (is_wanted && run_passes(job, state) && may_pay(state) && generate(job, region)) {
    state_remark(state, REMARK_PASSED, "Version", state->location, "runs a version of the loops that knows it");
    reword(state, state->version);
    job->has_usual_version |= !state->is_rare_version;
    note_lowered(job, region);
    PUSH(job->arena, job->states, state);
  }
  return state->is_lowered;
}

static void optimize_usual_paths(Job *job, uint64_t limit) {
  Finder *finder = finder_of_usual_paths(&job->model, job->scratch);
  for (Region *region; (region = finder_next(finder, limit));)
    if (region->state->version && optimize_version(job, region)) finder_lowered(finder, region);
}

static void summarize_loops(Job *job) {
  int exact = 0, approximated = 0, generated = 0;
  EACH(node, job->graph.outline) {
    ScopeList loops = node.state ? scope_loops(node.state, node.state->lifted) : (ScopeList){0};
    EACH(loop, loops) {
      bool is_exact = true;
      TaskletList tasklets = scope_tasklets(node.state, loop);
      EACH(tasklet, tasklets) {
        is_exact &= tasklet_always_runs(tasklet) && memlet_is_affine(tasklet->write);
        EACH(expr, tasklet->nodes) is_exact &= !expr->memlet || memlet_is_affine(expr->memlet);
      }
      ++*(is_exact ? &exact : &approximated);
      generated += node.state->is_lowered;
    }
  }
  const char *message =
      arena_format(job->arena, "loops in '%s': %d exact, %d approximated, %d opaque; %d generated anew",
                   job->graph.function, exact, approximated, job->graph.opaque_loops, generated);
  PUSH(job->arena, job->graph.remarks, (Remark){REMARK_ANALYSIS, "Loops", {0}, message});
}

static void report_remarks(Job *job, RemarkList remarks) {
  static const HostMessage kinds[] = {[REMARK_PASSED] = HOST_PASSED,
                                      [REMARK_MISSED] = HOST_MISSED,
                                      [REMARK_ANALYSIS] = HOST_ANALYSIS,
                                      [REMARK_WARNING] = HOST_WARNING,
                                      [REMARK_ERROR] = HOST_ERROR};
  EACH(remark, remarks)
    host_report(job->original, kinds[remark.kind], remark.name, remark.location.handle, remark.message);
}

static void assign_section(Job *job, const Region *region) {
  State *state = region->state;
  EACH(header, region->headers) state->is_alone |= !table_add(job->arena, &job->lifted_loops, header);
  state->is_scripted = job->script != NULL;
  state->section = job->script ? script_for_state(job->script, state) : NULL;
}

/* Whether a nest gets a second version depends on the schedule of the first, so such a section may go unused. */
static void report_unused_sections(Job *job) {
  EACH(section, job->script->sections) {
    Text known = {.arena = job->arena};
    bool is_used = section->is_alone;
    for (int i = job->states.count - 1; i >= 0; i--) {
      is_used |= job->states.items[i]->section == section;
      text_add(&known, "%s%s", known.length ? ", " : "", state_heading(job->states.items[i]));
    }
    if (is_used) continue;
    const char *message =
        script_error(job->arena, section->path, section->start, "'%s' has no region %d; it has %s", job->graph.function,
                     section->first_loop,
                     known.length ? known.data : "no loop that can be modelled, and -Rpass-missed=sluice says why");
    PUSH(job->arena, job->graph.remarks, (Remark){REMARK_ERROR, "ScriptError", {0}, message});
  }
}

static bool start_with_products(Job *job) {
  job->conversion = convert_products(job->scratch, &job->model);
  report_remarks(job, job->conversion.remarks);
  job->has_lowered = job->conversion.states.count > 0;
  return job->has_lowered;
}

static void start_with_shares(Job *job) {
  EACH(remark, job->run->survey.early_gains) PUSH(job->arena, job->graph.remarks, remark);
  job->has_lowered |= job->run->survey.early_gains.count > 0;
}

static void list_products(Job *job) {
  int index = 0;
  EACH(node, job->graph.outline) index += node.state != NULL;
  EACH(state, job->conversion.states) {
    state->index = index++;
    PUSH(job->arena, job->states, state);
    PUSH(job->arena, job->graph.outline, (OutlineNode){0, state, NULL, state->location});
  }
}

/* A script may name a region that fusion would make a part of an earlier one. */
static RemarkList fuse_across_calls(Job *job) {
  NumberList named = {0};
  for (int i = 0; job->script && i < job->script->sections.count; i++)
    if (!job->script->sections.items[i]->is_alone) PUSH(job->arena, named, job->script->sections.items[i]->first_loop);
  bool is_wanted = is_pass_selected(job->model.options, STATE_FUSION) && !job->is_hopeless && !job->seeks_chains &&
                   !job->seeks_products;
  return is_wanted ? fuse_states(job->arena, job->scratch, named) : (RemarkList){0};
}

/* A Fortran procedure learns its strides as it begins. Inlined after an allocation, it has no such place, and is better
 * optimized by itself. */
static bool should_keep_calls(const Run *run, LLVMValueRef function, const FunctionScript *script) {
  const Survey *survey = &run->survey;
  return survey->has_lost_shape && is_fortran(function) && !script && !survey->keeps_calls && !survey->joins_loops &&
         !run->options->explore;
}

static bool makes_versions(const Job *job) {
  const Options *options = job->model.options;
  return is_pass_selected(options, VERSIONS) && !options->explore && !options->print_only && !job->is_hopeless &&
         !job->seeks_chains && !job->seeks_products;
}

static void process(Job *job, bool is_asked_for) {
  const Options *options = job->model.options;
  job->is_hopeless =
      job->is_passed_over || (!is_asked_for && !options->parallel && !has_prospects(job->arena, job->scratch));
  if (job->seeks_products && !start_with_products(job)) return;
  start_with_shares(job);
  if (job->is_hopeless && !job->has_lowered && !job->run->report && !host_wants_remarks(job->original)) return;
  RemarkList fusions = fuse_across_calls(job);
  if (job->seeks_chains) job->forks = assume_teams_of_one(job->arena, job->scratch);
  job->finder = finder_create(&job->model, job->scratch, job->run->work_arrays);
  /* A script gives one schedule for each region, which must be the one that usually runs. */
  if (makes_versions(job)) finder_allow_versions(job->finder, job->script != NULL);
  if (makes_versions(job) && !job->script) optimize_usual_paths(job, options->budget / 4);
  EACH(header, job->conversion.headers) finder_ignore(job->finder, header);
  for (Region *region; (region = finder_next(job->finder, options->budget - options->budget / 4));) {
    if (region->state->version) {
      optimize_version(job, region);
      finder_next_version(job->finder, region);
      continue;
    }
    PUSH(job->arena, job->states, region->state);
    if (!region->fallback_of)
      PUSH(job->arena, job->shares, measure_shares(&job->run->survey, job->scratch, region->state));
    assign_section(job, region);
    if (!options->print_only && !job->has_failed) optimize_region(job, region);
    if (region->has_versions && job->has_usual_version && !region->fallback_of)
      reword(region->state, "no version applies");
    if (region->fallback_of)
      reword(region->state,
             relies_across_nests(region->fallback_of) ? "the arrays overlap" : "an array has another size");
  }
  finder_finish(job->finder, &job->run->survey, &job->graph);
  list_products(job);
  budget_limit(job->model.isl, UINT32_MAX);
  for (int i = 0; job->is_faulty && i < job->states.count; i++) {
    abandon(job->states.items[i], "Faulty", "its function has a fault");
    job->states.items[i]->is_lowered = job->has_lowered = false;
  }
  restore_forks(job->forks);
  remove_share_markers(job->scratch);
  bool may_spare = job->has_lowered && !job->script && !job->seeks_chains && !job->seeks_products && !options->force &&
                   !options->passes && !options->explore && !table_get(&job->run->survey.joiners, job->original);
  job->has_lost_gains = may_spare && !job->run->survey.spared.count && spare_gainers(&job->run->survey, job->shares);
  if (job->has_lost_gains || should_keep_calls(job->run, job->original, job->script)) {
    job->has_lowered = false;
    return;
  }
  if (job->seeks_chains && !job->has_lowered) return;
  for (int i = 0; job->has_lowered && i < fusions.count; i++) PUSH(job->arena, job->graph.remarks, fusions.items[i]);
  EACH(state, job->states) job->graph.is_beyond_scripts |= state->is_beyond_scripts;
  summarize_loops(job);
  if (job->script) report_unused_sections(job);
  if (job->has_lowered) generalize_fortran(job->arena, job->scratch);
  char *invalid = job->has_lowered ? arena_own(job->arena, scratch_verify(job->scratch), free) : NULL;
  if (invalid && options->verify) fail(job, (Location){0}, invalid);
  if (invalid && !options->verify)
    PUSH(job->arena, job->graph.remarks,
         (Remark){REMARK_MISSED,
                  "InternalError",
                  {0},
                  "function left alone: Sluice made invalid code for it; please report this"});
  job->has_failed |= invalid != NULL;
  if (options->print_only) {
    Text text = {.arena = job->arena};
    print_sdfg(&text, &job->graph);
    host_print(text_string(&text));
  }
  for (int i = job->states.count - 1; i >= 0 && !job->has_failed; i--) {
    report_remarks(job, job->states.items[i]->remarks);
    if (options->describe) describe_region(job->original, job->states.items[i]);
  }
  report_remarks(job, job->graph.remarks);
  if (job->run->report && !job->has_failed)
    report_function(job->run->report, &job->graph, job->states.items, job->states.count);
}

static Scratch *run_job(Run *run, LLVMValueRef function, const char *name, const FunctionScript *script,
                        bool is_passed_over) {
  run->survey.prepares_shares = !run->survey.keeps_numbers && !run->survey.exposes_forks && !run->survey.joins_loops &&
                                !is_passed_over && !run->options->print_only &&
                                is_pass_selected(run->options, VERSIONS);
  Scratch *scratch = prepare_function(&run->survey, function);
  run->survey.prepares_shares = false;
  Job job = {run,
             arena_create(),
             function,
             scratch,
             .graph = {name, .is_beyond_scripts = run->survey.is_beyond_scripts},
             .script = script,
             .seeks_chains = run->survey.exposes_forks,
             .seeks_products = run->survey.joins_loops,
             .is_passed_over = is_passed_over};
  Machine target = target_of(run->host, function);
  Options *options = arena_copy(job.arena, run->options, sizeof *options);
  /* What is certain for the arguments that Fortran is specialized for may never happen. */
  options->warnings &= !is_fortran(function);
  options->parallel |= job.seeks_chains;
  bool is_asked_for = script || options->force || options->print_only;
  if (!is_asked_for && !job.seeks_products && !survey_is_numerical(&run->survey, function)) options->budget /= 16;
  job.model = (State){job.arena, budget_create_context(job.arena), options, &target, .function = name};
  job.model.may_use_heap = may_call(function, "malloc") && may_call(function, "free");
  job.model.is_scripted = run->survey.keeps_numbers;
  job.model.may_use_stack = !survey_may_recurse(&run->survey, function);
  bool was_small = job.scratch && is_small_enough_to_inline(scratch_function(job.scratch));
  if (job.scratch)
    process(&job, is_asked_for);
  else if (!job.seeks_chains && !job.seeks_products)
    host_report(function, HOST_MISSED, "FunctionSkipped", NULL,
                arena_format(job.arena,
                             "'%s' left alone: it takes the address of a label, or uses an alias of a variable", name));
  const double much = 1.5;
  double gain = job.has_lowered && !job.has_failed ? gain_of_function(job.shares) : 1;
  if (gain >= much) PUSH(run->arena, run->survey.gainers, (Gainer){function, gain});
  arena_destroy(job.arena);
  if (job.has_lowered && !job.has_failed && was_small) PUSH(run->arena, run->small_functions, function);
  if (job.has_lowered && !job.has_failed) return job.scratch;
  if (job.scratch) scratch_destroy(job.scratch);
  return NULL;
}

Scratch *optimize_function(Run *run, LLVMValueRef function, const char *name, const FunctionScript *script,
                           bool is_passed_over) {
  run->survey.keeps_numbers = script || run->options->explore;
  run->survey.exposes_forks = survey_has_chain(&run->survey, function) && !script && !is_passed_over &&
                              !run->options->print_only && !claims_thread_runtime(run->module);
  Scratch *chained = run->survey.exposes_forks ? run_job(run, function, name, script, false) : NULL;
  run->survey.exposes_forks = false;
  if (chained) return chained;
  run->survey.joins_loops = !script && may_convert_products(run, function);
  Scratch *converted = run->survey.joins_loops ? run_job(run, function, name, script, false) : NULL;
  run->survey.joins_loops = false;
  if (converted) return converted;
  Scratch *result = run_job(run, function, name, script, is_passed_over);
  run->survey.keeps_calls = should_keep_calls(run, function, script);
  if (run->survey.keeps_calls || run->survey.spared.count)
    result = run_job(run, function, name, script, is_passed_over);
  run->survey.keeps_calls = false;
  run->survey.spared = (Table){0};
  return result;
}
