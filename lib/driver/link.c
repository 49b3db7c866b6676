/* Sluice under LTO. Before the link it treats a file as ever, and keeps early copies of the functions. At the link it
 * tries those copies again that now see into another file. If one gains, it takes the place of its function. */
#include "driver.h"

#include <stddef.h>
#include <stdlib.h>

/* ---- Options travel with the copies, so the link needs none, and ThinLTO's cache sees them ---- */

static const struct {
  const char *key;
  size_t offset;
} switches[] = {{LINK_ATTRIBUTE "force", offsetof(Options, force)},
                {LINK_ATTRIBUTE "verify", offsetof(Options, verify)},
                {LINK_ATTRIBUTE "parallel", offsetof(Options, parallel)},
                {LINK_ATTRIBUTE "trace-guards", offsetof(Options, trace_guards)},
                {LINK_ATTRIBUTE "count-guards", offsetof(Options, count_guards)},
                {LINK_ATTRIBUTE "describe", offsetof(Options, describe)},
                {LINK_ATTRIBUTE "trace-entries", offsetof(Options, trace_entries)}};

static void record(LLVMValueRef copy, const char *key, const char *value) {
  LLVMAddTargetDependentFunctionAttr(copy, key, value);
}

static const char *recorded(Arena *arena, LLVMValueRef copy, const char *key) {
  LLVMAttributeRef found = LLVMGetStringAttributeAtIndex(copy, LLVMAttributeFunctionIndex, key, (unsigned)strlen(key));
  unsigned length = 0;
  const char *value = found ? LLVMGetStringAttributeValue(found, &length) : NULL;
  return found ? arena_format(arena, "%.*s", (int)length, length ? value : "") : NULL;
}

static void record_options(Run *run, LLVMValueRef function, LLVMValueRef copy) {
  const Options *options = run->options;
  for (int i = 0; i < LENGTH(switches); i++)
    if (*((const bool *)options + switches[i].offset)) record(copy, switches[i].key, "");
  if (options->passes) record(copy, LINK_ATTRIBUTE "passes", options->passes);
  if (*options->vector_math) record(copy, LINK_ATTRIBUTE "vector-math", options->vector_math);
  if (options->budget != DEFAULT_BUDGET)
    record(copy, LINK_ATTRIBUTE "budget", arena_format(run->arena, "%llu", (unsigned long long)options->budget));
  if (options->sparse_bytes != UINT64_MAX)
    record(copy, LINK_ATTRIBUTE "sparse-bytes",
           arena_format(run->arena, "%llu", (unsigned long long)options->sparse_bytes));
  if (count_work_arrays(run, function))
    record(copy, LINK_ATTRIBUTE "work-arrays", arena_format(run->arena, "%d", count_work_arrays(run, function)));
  if (!is_chosen(run, function)) record(copy, LINK_ATTRIBUTE "skip", "");
}

/* What the link is given comes first. */
static Options options_of(Run *run, LLVMValueRef copy) {
  Options options = *run->options;
  for (int i = 0; i < LENGTH(switches); i++)
    *((bool *)&options + switches[i].offset) |= recorded(run->arena, copy, switches[i].key) != NULL;
  const char *library = recorded(run->arena, copy, LINK_ATTRIBUTE "vector-math"),
             *budget = recorded(run->arena, copy, LINK_ATTRIBUTE "budget"),
             *sparse_bytes = recorded(run->arena, copy, LINK_ATTRIBUTE "sparse-bytes");
  if (options.sparse_bytes == UINT64_MAX && sparse_bytes) options.sparse_bytes = strtoull(sparse_bytes, NULL, 10);
  if (!options.passes) options.passes = recorded(run->arena, copy, LINK_ATTRIBUTE "passes");
  if (!*options.vector_math && library) options.vector_math = library;
  if (options.budget == DEFAULT_BUDGET && budget) options.budget = strtoull(budget, NULL, 10);
  options.parallel &= !claims_thread_runtime(run->module);
  options.warnings = false;
  return options;
}

/* ---- Before the link ---- */

#define EXCLUDED "sluice.excluded"

bool is_excluded_at_compile(LLVMValueRef function) {
  return LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, EXCLUDED, sizeof EXCLUDED - 1) != NULL;
}

bool keep_early_copies(Run *run) {
  EACH_FUNCTION(function, run->module)
  if (!LLVMIsDeclaration(function) && (run->options->passes || !is_chosen(run, function)))
    record(function, EXCLUDED, "");
  const char *file = arena_own(run->arena, identify_file(run->module), free);
  /* A script is written for the states of one file. */
  if (!*file || run->script.functions.count) return false;
  ValueList functions = {0};
  EACH_FUNCTION(function, run->module) {
    if (is_early_copy(function)) return false;
    if (!LLVMIsDeclaration(function) && !survey_objection(&run->survey, function))
      PUSH(run->arena, functions, function);
  }
  bool has_any = false;
  EACH(function, functions) {
    LLVMValueRef copy = make_early_copy(function, survey_could_serve_others(&run->survey, function), file);
    if (copy) record_options(run, function, copy);
    has_any |= copy != NULL;
  }
  hold_early_copies(run->module);
  return has_any;
}

/* ---- At the link ---- */

typedef struct {
  Run *run;
  Table owners;  /* From copies to the functions whose place they may take. */
  Table tried;   /* The copies that Sluice has seen. */
  Table results; /* From copies to what replaces their bodies. */
  Table is_wanted;
  ValueList wanted; /* The copies that go into the program. */
} Link;

static Scratch *try_copy(Link *link, LLVMValueRef copy) {
  Run *run = link->run;
  if (table_add(run->arena, &link->tried, copy) && !recorded(run->arena, copy, LINK_ATTRIBUTE "skip")) {
    const Options *shared = run->options;
    Options own = options_of(run, copy);
    run->options = &own;
    table_put(run->arena, &link->results, copy, consider_function(run, copy));
    run->options = shared;
  }
  return table_get(&link->results, copy);
}

/* Whether the link shows what the function's own file did not. */
static bool sees_more(Run *run, LLVMValueRef copy) {
  const char *known = recorded(run->arena, copy, LINK_ATTRIBUTE "work-arrays");
  return count_work_arrays(run, copy) > (known ? strtol(known, NULL, 10) : 0) ||
         survey_crosses_files(&run->survey, copy);
}

static void want(Link *link, LLVMValueRef copy) {
  if (table_add(link->run->arena, &link->is_wanted, copy)) PUSH(link->run->arena, link->wanted, copy);
}

static void want_callers_of(Link *link, LLVMValueRef global, LLVMValueRef copy) {
  EACH_USE(use, global) {
    LLVMValueRef user = LLVMGetUser(use);
    if (LLVMIsAGlobalAlias(user)) want_callers_of(link, user, copy);
    LLVMValueRef caller = is_call(user) ? LLVMGetBasicBlockParent(LLVMGetInstructionParent(user)) : NULL;
    if (caller && is_early_copy(caller) && !are_from_different_files(caller, copy)) want(link, caller);
  }
}

/* The callers in its own file may have inlined the function's old body, or call a local one that has no other name. */
static void want_callers(Link *link, LLVMValueRef copy) {
  LLVMValueRef owner = table_get(&link->owners, copy);
  if (owner && has_function_attribute(owner, "noinline")) return;
  want_callers_of(link, copy, copy);
  if (owner) want_callers_of(link, owner, copy);
}

/* A copy that stays a call in a wanted one becomes a function of the program, and gets the rewrites of its own. */
static void want_callees(Link *link, LLVMValueRef copy) {
  Scratch *result = try_copy(link, copy);
  EACH_BLOCK(block, result ? scratch_function(result) : copy)
    EACH_INSTRUCTION(call, block) {
      LLVMValueRef callee = is_call(call) ? LLVMGetCalledValue(call) : NULL;
      if (callee && result) callee = scratch_original(result, callee);
      if (callee && LLVMIsAFunction(callee) && is_early_copy(callee)) want(link, callee);
    }
}

bool optimize_at_link(Run *run) {
  Link link = {.run = run};
  ValueList copies = {0};
  EACH_FUNCTION(function, run->module) {
    if (can_rewind(function)) table_put(run->arena, &link.owners, called_body(function), function);
    if (is_early_copy(function)) PUSH(run->arena, copies, function);
  }
  EACH(copy, copies)
    if (sees_more(run, copy) && try_copy(&link, copy)) want(&link, copy);
  for (int i = 0; i < link.wanted.count; i++) want_callers(&link, link.wanted.items[i]);
  for (int i = 0; i < link.wanted.count; i++) want_callees(&link, link.wanted.items[i]);
  EACH(copy, link.wanted) {
    Scratch *result = table_get(&link.results, copy);
    if (!result) continue;
    scratch_commit(result);
    scratch_destroy(result);
  }
  EACH(copy, link.wanted)
    if (table_get(&link.owners, copy)) rewind_function(table_get(&link.owners, copy));
  return link.wanted.count > 0;
}
