/* Runs the passes in order. Each has a share of the budget, and is undone if it spends that. */
#include "sluice/analysis_verify.h"
#include "sluice/passes.h"
#include "sluice/script.h"
#include "sluice/text.h"

typedef struct {
  const char *name;
  void (*run)(State *state);
} Pass;

#define LIST_PASS(function, name) {name, function},
/* The first two decide what the states are, so the driver runs them. */
static const Pass passes[] = {{STATE_FUSION, NULL}, {VERSIONS, NULL}, PASSES(LIST_PASS)};

static const Pass *pass_named(const char *name, size_t length) {
  for (int i = 0; i < LENGTH(passes); i++)
    if (strlen(passes[i].name) == length && !strncmp(passes[i].name, name, length)) return &passes[i];
  return NULL;
}

const char *find_unknown_pass(Arena *arena, const char *names) {
  for (size_t length; *names; names += length + (names[length] == ',')) {
    length = strcspn(names, ",");
    if (!pass_named(names, length)) return arena_format(arena, "%.*s", (int)length, names);
  }
  return NULL;
}

const char *list_passes(Arena *arena) {
  Text text = {.arena = arena};
  for (int i = 0; i < LENGTH(passes); i++) text_add(&text, "%s%s", i ? ", " : "", passes[i].name);
  return text_string(&text);
}

static bool is_listed(const char *names, const Pass *pass) {
  for (size_t length; *names; names += length + (names[length] == ',')) {
    length = strcspn(names, ",");
    if (pass_named(names, length) == pass) return true;
  }
  return false;
}

bool is_pass_selected(const Options *options, const char *name) {
  return !options->passes || is_listed(options->passes, pass_named(name, strlen(name)));
}

static bool is_large(State *state) { return scope_tasklets(state, state->lifted).count > MAX_TASKLETS; }

/* Whether the pass asks about summaries, and not about each pair of tasklets. */
static bool takes_large_states(const Pass *pass) {
  return pass->run == remove_dead_states || pass->run == detect_updates || pass->run == run_in_lanes ||
         pass->run == hoist_allocations;
}

/* A product keeps its order, and needs only its subscripts in plain form. */
static bool applies_to(State *state, const Pass *pass) {
  if (!takes_large_states(pass) && is_large(state)) return false;
  if (!pass->run || pass->run == slice_matrix) return pass->run && state->is_reused;
  return state->is_reused ? pass->run == forward_values : is_pass_selected(state->options, pass->name);
}

/* After so many passes have been given up, the others would be too. */
enum { MAX_EXHAUSTED = 2 };

typedef struct {
  State *state;
  uint64_t limit;
  const char *problem;
  Table exhausted;
} Pipeline;

/* Checking is not charged to the budget, so that -sluice-verify does not change the result. */
static void verify(Pipeline *pipeline, const char *name, const Scope *before) {
  State *state = pipeline->state;
  uint64_t spent = budget_spent(state->isl), limit = isl_ctx_get_max_operations(state->isl);
  budget_limit(state->isl, spent + state->options->budget);
  Obstacle obstacle = {0};
  const char *problem = state_validate(state);
  if (!problem && before && state->root && !keeps_dependences(state, before, state->root, &obstacle) && obstacle.source)
    problem = arena_format(state->arena, "%s is reversed", describe_obstacle(state, obstacle));
  if (!problem && before && state->root) problem = find_changed_read(state, before, state->root);
  const char *misuse = budget_misuse(state->isl);
  if (misuse) pipeline->problem = arena_format(state->arena, "after %s, isl failed (%s)", name, misuse);
  if (problem && !budget_failed(state->isl))
    pipeline->problem = arena_format(state->arena, "after %s, %s", name, problem);
  budget_rewind(state->isl, spent, limit);
}

/* A small state that needs much analysis has tangled subscripts, and little to gain. A long body gains only by lanes.
 */
static uint64_t share_of_pass(State *state, const Pass *pass) {
  enum { FEW = 8, MANY = 48 };
  int tasklets = MAX(scope_tasklets(state, state->lifted).count, scope_tasklets(state, state->root).count);
  return state->options->budget / 6 *
         (uint64_t)MIN(MAX(tasklets, FEW), pass->run == run_in_lanes || pass->run == join_lines ? 3 * MANY : MANY) /
         MANY;
}

/* Tells whether the pass changed the state. */
static bool run_pass(Pipeline *pipeline, const Pass *pass) {
  State *state = pipeline->state;
  const Options *options = state->options;
  bool has_work = state->root || pass->run == remove_dead_states;
  if (pipeline->problem || !has_work || !applies_to(state, pass) || table_get(&pipeline->exhausted, pass) ||
      (pipeline->exhausted.count >= MAX_EXHAUSTED && pass->run != contract_transients))
    return false;
  Checkpoint before = state_checkpoint(state);
  budget_limit(state->isl, MIN(pipeline->limit, budget_spent(state->isl) + share_of_pass(state, pass)));
  pass->run(state);
  if (budget_failed(state->isl)) {
    const char *misuse = budget_misuse(state->isl);
    state_restore(state, before);
    table_add(state->arena, &pipeline->exhausted, pass);
    if (misuse)
      PUSH(state->arena, state->remarks,
           isl_error_remark(state, arena_format(state->arena, "the pass '%s'", pass->name), misuse));
    else
      state_remark(state, REMARK_MISSED, "BudgetSpent", state->location,
                   "the pass '%s' was given up; raise -sluice-budget", pass->name);
  }
  if (state->root == before.root) return false;
  PUSH(state->arena, state->history, (Snapshot){pass->name, state->root});
  if (options->verify) verify(pipeline, pass->name, before.root);
  return true;
}

static void print_after(Pipeline *pipeline, const Pass *pass, Text *printed) {
  State *state = pipeline->state;
  if (!is_listed(state->options->print_after, pass) || state->is_reused != (pass->run == slice_matrix)) return;
  uint64_t spent = budget_spent(state->isl), limit = isl_ctx_get_max_operations(state->isl);
  text_add(printed, "sdfg %s after %s\n", state->function, pass->name);
  print_state(printed, state, state->root, 2);
  budget_rewind(state->isl, spent, limit);
}

/* Tells whether a script stands in for the pass, and runs its commands where they belong. */
static bool run_script_instead(Pipeline *pipeline, const Pass *pass) {
  State *state = pipeline->state;
  const Pass *first = pass_named(FIRST_SCHEDULE_PASS, strlen(FIRST_SCHEDULE_PASS));
  bool is_last = pass->run == flatten_nests;
  if (!state->is_scripted ||
      (!is_last && (pass < first || pass >= pass_named(FIRST_STORAGE_PASS, strlen(FIRST_STORAGE_PASS)))))
    return false;
  if (!state->section || pipeline->problem || (pass != first && !is_last)) return true;
  const Scope *before = state->root;
  budget_limit(state->isl, pipeline->limit);
  run_script(state, is_last);
  if (state->options->verify && state->root != before) verify(pipeline, "the script", before);
  return true;
}

const char *run_pipeline(State *state, uint64_t limit, Text *printed) {
  enum { MAX_ROUNDS = 5 };
  Pipeline pipeline = {state, .limit = limit};
  if (state->options->verify) verify(&pipeline, "lifting", NULL);
  const Pass *first_repeated = pass_named(FIRST_REPEATED_PASS, strlen(FIRST_REPEATED_PASS));
  const Pass *last_repeated = pass_named(LAST_REPEATED_PASS, strlen(LAST_REPEATED_PASS));
  for (const Pass *pass = passes; pass < passes + LENGTH(passes); pass++) {
    if (pass != first_repeated) {
      if ((pass < first_repeated || pass > last_repeated) && !run_script_instead(&pipeline, pass))
        run_pass(&pipeline, pass);
      print_after(&pipeline, pass, printed);
      continue;
    }
    bool changed = true;
    for (int round = 0; changed && round < MAX_ROUNDS; round++) {
      changed = false;
      for (const Pass *repeated = first_repeated; repeated <= last_repeated; repeated++)
        changed |= run_pass(&pipeline, repeated);
    }
    print_after(&pipeline, pass, printed);
  }
  budget_limit(state->isl, budget_spent(state->isl) + state->options->budget / 8);
  const Scope *unsettled = state->root;
  if (!state->is_reused && (state->is_proposed || state->options->force))
    state->root = settle_values(state, with_sums_in_registers(state, with_blended_stores(state, state->root)));
  const char *misuse = budget_misuse(state->isl);
  if (misuse) PUSH(state->arena, state->remarks, isl_error_remark(state, "the last step", misuse));
  if (budget_failed(state->isl)) state->is_unfinished = true;
  if (state->options->verify && !state->is_unfinished && !pipeline.problem && state->root != unsettled)
    verify(&pipeline, "the last step", unsettled);
  return pipeline.problem;
}
