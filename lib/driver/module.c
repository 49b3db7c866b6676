/* Checks the options, and chooses the functions to optimize. */
#include "driver.h"
#include "sluice/passes.h"
#include "sluice/vector_math.h"

#include <stdlib.h>

static void release_pattern(void *pattern) { regfree(pattern); }

/* Null, or the error. An empty source leaves the pattern null. */
static const char *compile_pattern(Arena *arena, const char *option, const char *source, regex_t **pattern) {
  if (!*source) return NULL;
  regex_t *compiled = NEW(arena, regex_t);
  int error = regcomp(compiled, source, REG_EXTENDED | REG_NOSUB);
  char reason[128];
  if (error) {
    regerror(error, compiled, reason, sizeof reason);
    return arena_format(arena, "-%s: '%s' is no regular expression: %s", option, source, reason);
  }
  *pattern = arena_own(arena, compiled, release_pattern);
  return NULL;
}

static const char *check_pass_names(Arena *arena, const char *option, const char *names) {
  const char *unknown = names ? find_unknown_pass(arena, names) : NULL;
  return unknown
             ? arena_format(arena, "-%s: there is no pass '%s'; the passes are %s", option, unknown, list_passes(arena))
             : NULL;
}

static bool matches(const regex_t *pattern, const char *symbol, const char *name) {
  return !regexec(pattern, symbol, 0, NULL, 0) || !regexec(pattern, name, 0, NULL, 0);
}

const char *name_of(Run *run, LLVMValueRef function) {
  return arena_own(run->arena, host_demangle(source_symbol(function)), free);
}

bool is_chosen(Run *run, LLVMValueRef function) {
  if (!run->only && !run->skip) return true;
  const char *symbol = source_symbol(function), *name = name_of(run, function);
  return (!run->only || matches(run->only, symbol, name)) && !(run->skip && matches(run->skip, symbol, name));
}

Scratch *consider_function(Run *run, LLVMValueRef function) {
  const Options *options = run->options;
  bool is_promising =
      count_work_arrays(run, function) || may_convert_products(run, function) ||
      survey_is_promising(&run->survey, function, options->force || options->print_only || options->parallel);
  /* A user who asks for remarks wants to hear of every nest. */
  bool is_of_interest = is_promising || (host_wants_remarks(function) && survey_has_any_nest(&run->survey, function));
  is_of_interest |= options->describe && may_have_loop(run->arena, function);
  if ((!is_of_interest && !run->script.functions.count) || !is_chosen(run, function)) return NULL;
  const char *name = name_of(run, function);
  const FunctionScript *script = script_for_function(&run->script, source_symbol(function), name);
  if (!is_of_interest && !script) return NULL;
  const char *objection = survey_objection(&run->survey, function);
  if (objection && LLVMGetLinkage(function) != LLVMAvailableExternallyLinkage)
    host_report(function, HOST_MISSED, "FunctionSkipped", NULL,
                arena_format(run->arena, "'%s' left alone: %s", name, objection));
  return objection ? NULL : optimize_function(run, function, name, script, !is_promising && !script);
}

typedef struct {
  SizedCopyList copies;
  Table seen, rewritten;
  VEC(Scratch *) results;
} Progress;

/* Whether a callee is inlined depends on its own outcome, so it goes first. */
static void visit_function(Run *run, LLVMValueRef function, Progress *progress, int depth) {
  enum { MAX_CALLS_DEEP = 8 };
  if (LLVMIsDeclaration(function) || !table_add(run->arena, &progress->seen, function) ||
      is_replaced_by_copies(progress->copies, function))
    return;
  EACH_BLOCK(block, function)
    EACH_INSTRUCTION(call, block) {
      LLVMValueRef callee = is_call(call) ? LLVMIsAFunction(LLVMGetCalledValue(call)) : NULL;
      if (callee && depth < MAX_CALLS_DEEP) visit_function(run, callee, progress, depth + 1);
    }
  if (run->options->describe) describe_loops(function);
  Scratch *result = consider_function(run, function);
  if (result) PUSH(run->arena, progress->results, result);
  if (result) table_add(run->arena, &progress->rewritten, function);
  if (result && !run->options->parallel) table_add(run->arena, &run->survey.rewritten, function);
}

static bool optimize_module(Run *run) {
  Progress progress = {.copies = copy_for_constant_sizes(run)};
  SplitFunctionList splits = split_off_steps(run);
  settle_work_arrays(run);
  EACH_FUNCTION(function, run->module) visit_function(run, function, &progress, 0);
  choose_sized_copies(run, progress.copies, &progress.rewritten);
  bool has_copies = run->options->step == BUILD_BEFORE_LINK && keep_early_copies(run);
  ValueList owners = progress.results.count ? find_owners(run->arena, run->module) : (ValueList){0};
  /* Committing last lets each function be planned from the original bodies of its callees. */
  EACH(result, progress.results) {
    scratch_commit(result);
    scratch_destroy(result);
  }
  rejoin_steps(run, splits, &progress.rewritten);
  drop_unchosen_copies(run, progress.copies);
  EACH(function, run->small_functions) keep_inlined(run, function);
  keep_blocks_apart(run->arena, owners);
  return has_copies || progress.results.count > 0 || splits.count > 0;
}

bool claims_thread_runtime(LLVMModuleRef module) {
  static const char *const names[] = {"GOMP_parallel", "omp_get_thread_num", "omp_get_num_threads",
                                      "omp_get_max_threads", "omp_in_parallel"};
  for (int i = 0; i < LENGTH(names); i++)
    if (module_claims_name(module, names[i])) return true;
  return false;
}

static bool run_step(Run *run) {
  if (run->options->step == BUILD_LAST) return !run->options->passes && keep_buffers(run);
  if (run->options->step != BUILD_AT_LINK) return optimize_module(run);
  settle_work_arrays(run);
  return optimize_at_link(run);
}

bool sluice_run(Host *host, LLVMModuleRef module, const Options *given) {
  Arena *arena = arena_create();
  Options *options = arena_copy(arena, given, sizeof *given);
  options->parallel &= !claims_thread_runtime(module);
  Run run = {host, module, options, arena, .survey = {.arena = arena}};
  const char *error = check_pass_names(arena, "sluice-passes", options->passes);
  if (!error) error = check_pass_names(arena, "sluice-print-after", options->print_after);
  if (!error) error = check_vector_library(arena, options->vector_math);
  if (!error) error = compile_pattern(arena, "sluice-only", options->only, &run.only);
  if (!error) error = compile_pattern(arena, "sluice-skip", options->skip, &run.skip);
  bool is_last = options->step == BUILD_LAST;
  if (!error && !is_last && *options->script) error = script_load(arena, options->script, &run.script);
  if (!error && !is_last && *options->report) {
    size_t length;
    const char *source = LLVMGetSourceFileName(module, &length);
    run.report = report_create(arena, options->report, arena_format(arena, "%.*s", (int)length, source));
  }
  bool changed = !error && run_step(&run);
  if (run.report) error = report_finish(run.report);
  /* The first run has reported it. */
  if (error && !is_last) host_error(module, error);
  arena_destroy(arena);
  return changed;
}
