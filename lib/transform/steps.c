/* Applies steps to a state, and writes them down as a script. */
#include "sluice/gang.h"
#include "sluice/threads.h"
#include "sluice/transform.h"

Outcome checked(State *state, const Scope *before, const Scope *after) {
  Outcome outcome = refused("it would reverse a dependence");
  return after && keeps_dependences(state, before, after, &outcome.obstacle) ? (Outcome){.result = after} : outcome;
}

static const Scope *restrict_to(State *state, const Tasklet *tasklet, void *sizes) {
  isl_set *part = isl_set_intersect_params(state_universe(state, tasklet->depth), isl_set_copy(sizes));
  return scope_tasklet(state, tasklet_restrict(state, tasklet, part));
}

const Scope *assume_sizes(State *state, const Scope *scope, isl_set *sizes, Location location, const char *failure) {
  if (isl_set_plain_is_universe(sizes) != isl_bool_false) return scope;
  Check *check = state_add_check(state, CHECK_SYMBOLS, location, failure);
  check->violation = KEEP(state->arena, isl_set_complement(COPY(sizes)));
  check->assumed = sizes;
  return scope_map(state, scope, 0, restrict_to, sizes);
}

const Scope *parent_of(const Scope *root, const Scope *scope) {
  EACH(child, root->children) {
    const Scope *parent = child == scope ? root : parent_of(child, scope);
    if (parent) return parent;
  }
  return NULL;
}

bool lies_in_while_loop(State *state, const Scope *scope) {
  const Scope *around = parent_of(state->root, scope);
  return around && ((around->kind == SCOPE_LOOP && around->loop == LOOP_WHILE) || lies_in_while_loop(state, around));
}

Site *descendant_site(State *state, const Scope *scope, const Tasklet *ancestor) {
  Site *best = NULL;
  SiteList sites = scope_sites(state, scope);
  EACH(site, sites)
    for (const Tasklet *at = site->tasklet; at; at = at->previous)
      if (at == ancestor && (!best || site_instances(site) > site_instances(best))) best = site;
  return best;
}

const Scope *loop_holding(State *state, const Scope *scope, const Tasklet *ancestor, int depth) {
  const Site *site = descendant_site(state, scope, ancestor);
  return site && depth < site->tasklet->depth ? site->loops[depth] : NULL;
}

static int deepest(State *state, const Scope *scope) {
  int depth = 0;
  TaskletList tasklets = scope_tasklets(state, scope);
  EACH(tasklet, tasklets) depth = MAX(depth, tasklet->depth);
  return depth;
}

static Outcome unless_same(const Scope *loop, const Scope *result, const char *problem) {
  return result && result != loop ? (Outcome){.result = result} : refused(problem);
}

bool holds_lanes(State *state, const Scope *scope) {
  ScopeList loops = scope_loops(state, scope);
  EACH(loop, loops)
    if (scope_is_lanes(loop)) return true;
  return false;
}

static bool holds_flat_loop(State *state, const Scope *scope) {
  ScopeList loops = scope_loops(state, scope);
  EACH(loop, loops)
    if (loop->is_flat) return true;
  return false;
}

static bool comes_first(const Scope *parent, const Scope *first, const Scope *second) {
  EACH(child, parent->children)
    if (child == first || child == second) return child != second;
  return false;
}

static bool is_in_gang(State *state, const Scope *scope) {
  for (const Scope *at = scope ? parent_of(state->root, scope) : NULL; at; at = parent_of(state->root, at))
    if (at->gang) return true;
  return false;
}

static Outcome form_gang(State *state, const Scope *loop, int lanes) {
  if (loop->loop != LOOP_COUNTED) return refused("it is not a counted loop");
  if (lanes & (lanes - 1)) return refused("the number of lanes must be a power of two");
  Outcome outcome = {0};
  outcome.problem = gang_objection(state, loop, &outcome.obstacle);
  Scope gang = *loop;
  gang.gang = lanes;
  gang.is_settled = true;
  if (!outcome.problem) outcome.result = scope_loop(state, &gang, loop->depth, scope_body(state, loop));
  return outcome;
}

static Outcome perform(State *state, Step step) {
  const Scope *loop = step.loop;
  if (step.kind == STEP_STAGE) return stage_array(state, loop, step.container);
  /* Any other order, or place for data, could void the proof that the lanes are independent. */
  bool touches_gang =
      is_in_gang(state, loop) || is_in_gang(state, step.other) ||
      (step.kind != STEP_PARALLELIZE && (holds_gang(loop ? loop : state->root) || holds_gang(step.other)));
  if (touches_gang) return refused("it already runs in lanes");
  if (step.kind == STEP_LANES) return form_gang(state, loop, step.number);
  if (step.kind == STEP_OVERLAY) return overlay_transient(state, step.container, false);
  if (step.kind == STEP_ROLL) return roll_transient(state, step.container);
  if (step.kind == STEP_RESCHEDULE) return move_node(state, loop, step.other, step.number);
  if (scope_is_lanes(loop)) return refused("it is already unrolled or vectorized");
  if (step.kind == STEP_ACCUMULATE) return accumulate_loop(state, loop);
  if (step.kind == STEP_DELAY)
    return holds_lanes(state, loop) || holds_threads(loop) || holds_flat_loop(state, loop) || loop->depth + 5 > MAX_RANK
               ? refused("it is no plain nest")
               : delay_updates(state, loop, step.number);
  if (loop->loop != LOOP_COUNTED) return refused("it is not a counted loop");
  if (step.kind == STEP_FLATTEN) return flatten_loop(state, loop);
  if (step.kind == STEP_PARALLELIZE) return parallelize_loop(state, loop);
  if (holds_threads(loop) || holds_threads(step.kind == STEP_FUSE ? step.other : NULL))
    return refused("it already runs on threads");
  if (holds_flat_loop(state, loop) || holds_flat_loop(state, step.kind == STEP_FUSE ? step.other : NULL))
    return refused("it has been flattened");
  bool adds_dim = step.kind == STEP_TILE || step.kind == STEP_STRIP || step.kind == STEP_UNROLL ||
                  step.kind == STEP_VECTORIZE || step.kind == STEP_ISOLATE || step.kind == STEP_DETACH ||
                  step.kind == STEP_SHED || step.kind == STEP_SIFT || step.kind == STEP_WAVE;
  if (adds_dim && deepest(state, loop) >= MAX_DEPTH) return refused("the nest would be too deep");
  /* Lanes need domains of a simple shape, which these steps do not preserve. */
  if ((step.kind == STEP_SPLIT || step.kind == STEP_INSPECT || step.kind == STEP_EMBED || step.kind == STEP_VECTORIZE ||
       step.kind == STEP_WAVE) &&
      holds_lanes(state, loop))
    return refused("it already holds register tiles");
  switch (step.kind) {
  case STEP_DISTRIBUTE:
    return unless_same(
        loop,
        drop_single_iterations(state, distribute_loop(state, loop, find_groups(state, loop, !step.number)), false),
        "its statements depend on each other in a cycle");
  case STEP_FUSE: {
    const Scope *parent = parent_of(state->root, loop);
    if (!parent || parent != parent_of(state->root, step.other)) return refused("they are not in the same loop");
    return comes_first(parent, loop, step.other) ? fuse_loops(state, parent, loop, step.other)
                                                 : refused("the second loop must come after the first");
  }
  case STEP_EQUATE: return unless_same(loop, equate_bounds(state, loop), "its bounds are equal, or never are");
  case STEP_DISTANCE: return demand_distance(state, loop, step.number);
  case STEP_SHED: return shed_last_item(state, loop, step.number);
  case STEP_JOIN: return join_nests(state, loop, step.number - 1);
  case STEP_HOLD: return hold_elements(state, loop, step.container);
  case STEP_UNPICK:
    return holds_lanes(state, loop) ? refused("it already holds register tiles")
                                    : unpick_array(state, loop, step.container);
  case STEP_SCREEN: return screen_loop(state, loop);
  case STEP_SIFT:
    return holds_lanes(state, loop) ? refused("it already holds register tiles") : sift_loop(state, loop, step.number);
  case STEP_DETACH: return detach_recurrences(state, loop, step.number);
  case STEP_ISOLATE: return isolate_loop(state, loop, step.number);
  case STEP_INTERCHANGE: return exchange_loops(state, loop, step.other);
  case STEP_SINK: {
    const Scope *sunk = sink_loop(state, loop, step.number);
    return sunk == loop ? refused("it holds no loop that it can enter") : checked(state, loop, sunk);
  }
  case STEP_SKEW:
    if (!scope_holds(step.other, loop)) return refused("the second loop must be around the first");
    return unless_same(loop, skew_loop(state, loop, step.other->depth, step.number), "the factor is 0");
  case STEP_SPLIT:
    return unless_same(loop, drop_single_iterations(state, split_loop(state, loop, step.cut), false),
                       "the budget is spent");
  case STEP_INSPECT: return inspect_tables(state, loop, !step.number);
  case STEP_REVERSE:
    return holds_lanes(state, loop) ? refused("it already holds register tiles") : reverse_loop(state, loop);
  case STEP_UNWIND:
    return holds_lanes(state, loop) ? refused("it already holds register tiles") : unwind_loop(state, loop);
  case STEP_UNTILE:
    return holds_lanes(state, loop) ? refused("it already holds register tiles") : untile_loop(state, loop, step.other);
  case STEP_TABULATE:
    return holds_lanes(state, loop) ? refused("it already holds register tiles")
                                    : tabulate_calls(state, loop, step.number);
  case STEP_GATHER: return gather_taps(state, loop);
  case STEP_SEPARATE: return separate_loop(state, loop);
  case STEP_TILE: return unless_same(loop, strip_mine(state, loop, step.number), "the budget is spent");
  case STEP_UNROLL:
  case STEP_VECTORIZE: return jam_loop(state, loop, step.number, step.kind == STEP_VECTORIZE);
  case STEP_STRIP: return cut_into_strips(state, loop, step.number);
  case STEP_WAVE: return form_wave(state, loop, step.number);
  case STEP_PEEL: return peel_loop(state, loop);
  case STEP_SPREAD: return spread_counters(state, loop, step.container);
  case STEP_CARRY: return carry_values(state, loop);
  case STEP_PACK: return pack_operand(state, loop, step.container, step.number);
  case STEP_PRIVATIZE: return (step.number ? privatize_whole : privatize_workspace)(state, loop, step.container);
  default: return embed_loop(state, loop, step.number);
  }
}

const char *container_label(State *state, const Scope *root, const Container *container) {
  int number = 1;
  ContainerList all = scope_containers(state, root);
  for (int i = 0; i < all.count && all.items[i] != container; i++)
    number += !strcmp(all.items[i]->name, container->name);
  return number == 1 ? container->name : arena_format(state->arena, "%s@%d", container->name, number);
}

const char *quote_name(Arena *arena, const char *name) {
  if (*name && !strpbrk(name, " \t#\"")) return name;
  Text text = {.arena = arena};
  for (const char *c = name; *c; c++) text_add(&text, "%s%c", *c == '"' || *c == '\\' ? "\\" : "", *c);
  return arena_format(arena, "\"%s\"", text_string(&text));
}

static const char *node_word(State *state, const Scope *node) {
  return quote_name(state->arena,
                    node->tasklet ? node->tasklet->write->container->name : loop_label(state, state->root, node));
}

static const char *format_step(State *state, Step step) {
  static const char *const words[] = {
      [STEP_DISTRIBUTE] = "distribute",
      [STEP_FUSE] = "fuse",
      [STEP_EQUATE] = "equate",
      [STEP_DISTANCE] = "distance",
      [STEP_JOIN] = "join",
      [STEP_ISOLATE] = "isolate",
      [STEP_DETACH] = "detach",
      [STEP_HOLD] = "hold",
      [STEP_INTERCHANGE] = "interchange",
      [STEP_RESCHEDULE] = "reschedule",
      [STEP_REVERSE] = "reverse",
      [STEP_GATHER] = "gather",
      [STEP_SCREEN] = "screen",
      [STEP_SHED] = "shed",
      [STEP_SIFT] = "sift",
      [STEP_SINK] = "sink",
      [STEP_SKEW] = "skew",
      [STEP_SPLIT] = "split",
      [STEP_SEPARATE] = "separate",
      [STEP_INSPECT] = "inspect",
      [STEP_TILE] = "tile",
      [STEP_UNTILE] = "untile",
      [STEP_TABULATE] = "tabulate",
      [STEP_UNPICK] = "unpick",
      [STEP_UNROLL] = "unroll",
      [STEP_UNWIND] = "unwind",
      [STEP_VECTORIZE] = "vectorize",
      [STEP_LANES] = "lanes",
      [STEP_WAVE] = "wave",
      [STEP_DELAY] = "delay",
      [STEP_PEEL] = "peel",
      [STEP_PACK] = "pack",
      [STEP_CARRY] = "carry",
      [STEP_ACCUMULATE] = "accumulate",
      [STEP_EMBED] = "embed",
      [STEP_OVERLAY] = "overlay",
      [STEP_ROLL] = "roll",
      [STEP_PRIVATIZE] = "privatize",
      [STEP_SPREAD] = "spread",
      [STEP_STAGE] = "stage",
      [STEP_FLATTEN] = "flatten",
      [STEP_STRIP] = "strip",
      [STEP_PARALLELIZE] = "parallelize",
  };
  Text text = {.arena = state->arena};
  text_add(&text, "%s", words[step.kind]);
  if (step.loop) text_add(&text, " %s", node_word(state, step.loop));
  if (step.kind == STEP_RESCHEDULE) text_add(&text, step.number ? " after" : " before");
  if (step.other) text_add(&text, " %s", node_word(state, step.other));
  if (step.container)
    text_add(&text, " %s", quote_name(state->arena, container_label(state, state->root, step.container)));
  if (step.number && step.kind != STEP_RESCHEDULE)
    text_add(&text,
             step.kind == STEP_DISTRIBUTE || step.kind == STEP_INSPECT || step.kind == STEP_PACK ||
                     step.kind == STEP_PRIVATIZE || step.kind == STEP_TABULATE
                 ? " all"
                 : " %d",
             step.number);
  if (step.cut) {
    const char *counters[MAX_DEPTH] = {0};
    for (const Scope *at = parent_of(state->root, step.loop); at && at->kind == SCOPE_LOOP;
         at = parent_of(state->root, at))
      counters[at->depth] = loop_label(state, state->root, at);
    text_add(&text, " at %s", format_index(state, KEEP(state->arena, isl_pw_aff_from_aff(COPY(step.cut))), counters));
  }
  return text_string(&text);
}

Outcome apply_step(State *state, Step step) {
  if (step.kind == STEP_INTERCHANGE && scope_holds(step.other, step.loop))
    step = (Step){STEP_INTERCHANGE, step.other, .other = step.loop};
  bool is_everywhere = step.kind == STEP_OVERLAY || step.kind == STEP_ROLL;
  Outcome outcome = budget_failed(state->isl) || (!step.loop && !is_everywhere) ? refused("") : perform(state, step);
  if (budget_failed(state->isl)) return refused("the budget is spent");
  if (!outcome.result) return outcome;
  PUSH(state->arena, state->script, format_step(state, step));
  if (is_everywhere)
    state->root = outcome.result;
  else if (outcome.whole)
    state->root = scope_replace(state, state->root, outcome.parent ? outcome.parent : parent_of(state->root, step.loop),
                                outcome.whole);
  else
    state->root = scope_replace(state, state->root, step.loop, outcome.result);
  return outcome;
}
