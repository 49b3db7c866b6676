/* Finds the loops and arrays that a script's commands name, and applies their steps. */
#include "sluice/script.h"
#include "sluice/threads.h"

#include <ctype.h>
#include <stdlib.h>

/* With symbols below SYMBOL_LIMIT, larger coefficients could make the generated index arithmetic overflow. */
enum { MAX_COEFFICIENT = 1 << 18, MAX_SCRIPTED_TASKLETS = 400 };

typedef struct {
  State *state;
  const Command *command;
  const char *error;
} Runner;

#define FAIL(runner, word, ...)                                                                                        \
  ((runner)->error = (runner)->error                                                                                   \
                         ? (runner)->error                                                                             \
                         : script_error((runner)->state->arena, (runner)->state->section->path, word, __VA_ARGS__))

static const Scope *labelled_loop(State *state, const char *label) {
  ScopeList loops = scope_loops(state, state->root);
  EACH(loop, loops)
    if (!strcmp(loop_label(state, state->root, loop), label)) return loop;
  return NULL;
}

static const Scope *find_loop(Runner *runner, Word word) {
  State *state = runner->state;
  const Scope *found = word.text ? labelled_loop(state, word.text) : NULL;
  if (found || !word.text) return found;
  Text all = {.arena = state->arena};
  ScopeList loops = scope_loops(state, state->root);
  EACH(loop, loops) text_add(&all, "%s%s", all.length ? ", " : "", loop_label(state, state->root, loop));
  FAIL(runner, word, "there is no loop '%s'; at this point the loops are: %s", word.text,
       all.length ? all.data : "none");
  return NULL;
}

/* Whether the word is that label, or is the label with the former name of the base for its own. */
static bool names_container(const Container *container, const char *label, const char *word) {
  const Symbol *base = container->base_count ? container->bases[0] : NULL;
  if (!strcmp(label, word)) return true;
  if (!base || !base->former_name || strncmp(label, base->name, strlen(base->name)) != 0) return false;
  size_t length = strlen(base->former_name);
  return !strncmp(word, base->former_name, length) && !strcmp(word + length, label + strlen(base->name));
}

/* A loop, or else the first tasklet beside `neighbour` (null: anywhere) that writes the array of that name. */
static const Scope *find_node(Runner *runner, Word word, const Scope *neighbour) {
  State *state = runner->state;
  const Scope *parent = neighbour ? parent_of(state->root, neighbour) : NULL;
  ScopeList parents = scope_loops(state, state->root);
  if (state->root) PUSH(state->arena, parents, state->root);
  EACH(scope, parents)
    EACH(child, scope->children)
      if ((!parent || scope == parent) && child->tasklet && child->tasklet->write &&
          names_container(child->tasklet->write->container, child->tasklet->write->container->name, word.text) &&
          !labelled_loop(state, word.text))
        return child;
  return find_loop(runner, word);
}

static const Container *find_container(Runner *runner, Word word) {
  State *state = runner->state;
  if (!word.text) return NULL;
  Text all = {.arena = state->arena};
  ContainerList containers = scope_containers(state, state->root);
  EACH(container, containers) {
    const char *label = container_label(state, state->root, container);
    if (names_container(container, label, word.text)) return container;
    text_add(&all, "%s%s", all.length ? ", " : "", label);
  }
  FAIL(runner, word, "there is no array '%s'; at this point the arrays are: %s", word.text,
       all.length ? all.data : "none");
  return NULL;
}

static size_t match_name(const char *text, const char *name) {
  size_t length = strlen(name);
  return !strncmp(text, name, length) && !isalnum((unsigned char)text[length]) && text[length] != '_' ? length : 0;
}

/* The outer counter or the symbol with the longest name that `*at` begins with; such a name may hold operators. */
static __isl_give isl_aff *parse_name(State *state, const Scope *loop, const char **at) {
  size_t longest = 0;
  const Scope *counter = NULL;
  const Symbol *parameter = NULL;
  for (const Scope *outer = loop; (outer = parent_of(state->root, outer)) && outer->kind == SCOPE_LOOP;) {
    size_t length = match_name(*at, loop_label(state, state->root, outer));
    if (length > longest) longest = length, counter = outer;
  }
  EACH(symbol, state->symbols) {
    size_t length = symbol->id ? match_name(*at, symbol->name) : 0;
    if (symbol->id && symbol->former_name) length = MAX(length, match_name(*at, symbol->former_name));
    if (length > longest) longest = length, parameter = symbol;
  }
  *at += longest;
  if (parameter) return state_affine(state, poly_variable(state->arena, parameter->index), loop->depth);
  return counter ? state_counter(state, loop->depth, counter->depth) : NULL;
}

/* A sum of terms, each a number, a name, or number*name. */
static isl_aff *parse_cut(Runner *runner, Word word, const Scope *loop) {
  State *state = runner->state;
  isl_aff *sum = aff_constant(state_space(state, loop->depth), 0);
  const char *at = word.text, *problem = NULL;
  while (*at && !problem) {
    bool has_sign = *at == '+' || *at == '-';
    if (!has_sign && at != word.text) {
      problem = "'+' or '-'";
      break;
    }
    int64_t factor = *at == '-' ? -1 : 1;
    at += has_sign + strspn(at + has_sign, " ");
    bool has_name = true;
    if (isdigit((unsigned char)*at)) {
      char *end;
      long long number = strtoll(at, &end, 10);
      if (number > INT32_MAX) {
        problem = "a number below 2^31";
        break;
      }
      factor *= number;
      at = end + strspn(end, " ");
      has_name = *at == '*';
      at += has_name + strspn(at + has_name, " ");
    }
    isl_aff *term = has_name ? parse_name(state, loop, &at) : aff_constant(state_space(state, loop->depth), 1);
    if (!term) problem = "a number, a size that the loops use, or the counter of an outer loop";
    if (term) sum = isl_aff_add(sum, aff_scale(term, factor));
    at += strspn(at, " ");
  }
  word.column += (int)(at - word.text);
  if (problem) FAIL(runner, word, "expected %s", problem);
  return KEEP(state->arena, sum);
}

static bool has_large_coefficient(isl_aff *aff) {
  static const enum isl_dim_type types[] = {isl_dim_in, isl_dim_param};
  int64_t value;
  for (int t = 0; t < LENGTH(types); t++)
    for (int i = 0; i < isl_aff_dim(aff, types[t]); i++)
      if (!val_to_int(isl_aff_get_coefficient_val(aff, types[t], i), &value) || llabs(value) > MAX_COEFFICIENT)
        return true;
  return false;
}

/* Steps can be repeated without end; the result must stay within what lowering can do. */
static const char *find_excess(State *state, const Scope *result) {
  TaskletList tasklets = scope_tasklets(state, result);
  EACH(tasklet, tasklets) {
    AffList bounds = inequalities_of(state->arena, KEEP(state->arena, isl_set_remove_divs(COPY(tasklet->domain))));
    EACH(bound, bounds)
      if (has_large_coefficient(bound)) return "its bounds would grow too large";
  }
  if (scope_tasklets(state, state->root).count > MAX_SCRIPTED_TASKLETS) return "there would be too many statements";
  return state_validate(state);
}

/* A step in or around a threaded loop could void the proof that its iterations are independent. */
static bool touches_threads(State *state, const Scope *scope) {
  for (const Scope *at = scope; at; at = parent_of(state->root, at))
    if (at->is_threaded) return true;
  return scope && holds_threads(scope);
}

static void run_step(Runner *runner) {
  State *state = runner->state;
  const Command *command = runner->command;
  Step step = {command->verb->step, .number = command->number};
  if (step.kind == STEP_RESCHEDULE) {
    step.loop = find_node(runner, command->loop, labelled_loop(state, command->other.text));
    step.other = find_node(runner, command->other, step.loop);
  } else {
    step.loop = find_loop(runner, command->loop);
    step.other = find_loop(runner, command->other);
  }
  step.container = find_container(runner, command->container);
  if (step.loop && command->cut.text) step.cut = parse_cut(runner, command->cut, step.loop);
  if (runner->error) return;
  bool is_late = step.kind != STEP_FLATTEN && step.kind != STEP_PARALLELIZE &&
                 (touches_threads(state, step.loop ? step.loop : state->root) || touches_threads(state, step.other));
  Outcome outcome = is_late ? refused("its nest already runs on threads; parallelize last") : apply_step(state, step);
  const char *problem = outcome.result    ? find_excess(state, outcome.result)
                        : outcome.problem ? outcome.problem
                                          : "nothing would be left";
  const char *misuse = budget_misuse(state->isl);
  if (budget_failed(state->isl)) problem = "the budget is spent; raise -sluice-budget";
  if (misuse) problem = isl_error_remark(state, "this step", misuse).message;
  const char *subject = step.loop ? command->loop.text : command->container.text;
  if (outcome.obstacle.source && !outcome.result)
    problem = arena_format(state->arena, "%s (%s)", problem, describe_obstacle(state, outcome.obstacle));
  if (problem) FAIL(runner, command->start, "cannot %s '%s': %s", command->verb->word, subject, problem);
}

/* Contraction waits until the schedule is final. The command then demands that it has succeeded. */
static void check_contracted(Runner *runner, const Container *container, bool has_storage) {
  State *state = runner->state;
  bool is_whole = false;
  ContainerList containers = scope_containers(state, state->root);
  EACH(now, containers) {
    bool is_folded = false;
    for (int d = 0; d < now->rank; d++) is_folded |= now->fold[d] != container->fold[d];
    is_whole |= now->name == container->name && now->rank == container->rank && !is_folded;
  }
  const char *problem = container->storage != STORAGE_TRANSIENT ? "code outside the region can see it"
                        : has_storage && is_whole && container->rank
                            ? "all of it is alive at once; fuse the loops that write and read it"
                            : NULL;
  if (problem) FAIL(runner, runner->command->start, "cannot contract '%s': %s", container->name, problem);
}

static void run_command(Runner *runner, bool has_storage) {
  State *state = runner->state;
  const Command *command = runner->command;
  const Verb *verb = command->verb;
  if (verb->action == ACTION_CONTRACT) {
    if (!has_storage) table_put(state->arena, &state->contracted, command, find_container(runner, command->container));
    const Container *container = table_get(&state->contracted, command);
    if (container) check_contracted(runner, container, has_storage);
  }
  if (has_storage != (verb->phase == PHASE_FLAT)) return;
  const Scope *before = state->root;
  if (verb->action == ACTION_STEP) run_step(runner);
  if (verb->action == ACTION_SELECT) select_writes(state);
  if (verb->action == ACTION_SHARE) share_calls(state);
  if (state->root != before && !runner->error)
    PUSH(state->arena, state->history, (Snapshot){state->script.items[state->script.count - 1], state->root});
}

void run_script(State *state, bool has_storage) {
  const Section *section = state->section;
  Runner runner = {.state = state};
  int threshold = 1;
  EACH(remark, state->remarks)
    if (remark.kind == REMARK_ERROR) return;
  for (int i = 0; i < section->commands.count; i++) {
    Checkpoint checkpoint = state_checkpoint(state);
    runner.command = &section->commands.items[i];
    if (runner.command->verb->action == ACTION_THRESHOLD) threshold = runner.command->number;
    if (runner.command->verb->action == ACTION_WEIGH) threshold = 0;
    run_command(&runner, has_storage);
    if (!runner.error) continue;
    state_restore(state, checkpoint);
    state_remark(state, REMARK_ERROR, "ScriptError", state->location, "%s", runner.error);
    return;
  }
  state->threshold = threshold;
  state_propose(state);
  state_remark(state, REMARK_PASSED, "Scripted", state->location, "scheduled by %s, from line %d on", section->path,
               section->start.line);
}
