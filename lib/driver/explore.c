/* Offers `sluice tune` other schedules for a region, each with the cycles that the cost model expects of it. They are
 *
 *   the automatic schedule without one of its passes, so that another takes the nest;
 *   an opening move on a hot nest, after which the passes go on; and
 *   a closing move on the schedule that the region has, from the passes or from a script.
 *
 * All are made by the usual steps, so they are legal. Other numbers in the same steps are left to the command. */
#include "driver.h"
#include "sluice/passes.h"

enum { MAX_NESTS = 3, MAX_OPERATIONS = 5000000 };

#define PASS_NAME(function, name) name,
static const char *const pass_names[] = {PASSES(PASS_NAME)};

typedef enum {
  MOVE_STEP,
  MOVE_JAM,   /* An unrolling or vectorization, after which the sums inside go into registers. */
  MOVE_BLOCK, /* A tiling, whose loop over the tiles then moves out to `depth`. */
  MOVE_BAND,  /* The same, after the loops from `depth` down to that one have been made free to reorder. */
} MoveKind;
typedef struct {
  MoveKind kind;
  Step step;
  int depth;
} Move;

typedef VEC(Move) MoveList;

typedef struct {
  LLVMValueRef function;
  State *state;
  Options options;
  uint64_t limit;
  int first_schedule, first_storage; /* Positions among the passes. */
} Explorer;

static int position_of(const char *pass) {
  int position = 0;
  while (position < LENGTH(pass_names) && strcmp(pass_names[position], pass) != 0) position++;
  return position;
}

static bool has_budget(Explorer *explorer) {
  budget_limit(explorer->state->isl, explorer->limit);
  return budget_spent(explorer->state->isl) < explorer->limit;
}

/* Runs the passes from one position up to another, except one. The root is left as the last of them made it. */
static void run_passes(Explorer *explorer, int from, int to, int omitted) {
  State *state = explorer->state;
  Text names = {.arena = state->arena}, printed = {.arena = state->arena};
  for (int i = from; i < to; i++)
    if (i != omitted) text_add(&names, "%s,", pass_names[i]);
  explorer->options.passes = text_string(&names);
  const Scope *before = state->root;
  state->history.count = 0;
  run_pipeline(state, explorer->limit, &printed);
  state->root = state->history.count ? state->history.items[state->history.count - 1].root : before;
}

/* Completes the schedule from that pass on, and offers it. */
static void offer(Explorer *explorer, int from, int omitted) {
  State *state = explorer->state;
  run_passes(explorer, from, LENGTH(pass_names), omitted);
  double cycles = has_budget(explorer) && state->root ? estimate_cycles(state, state->root) : 0;
  if (cycles > 0 && !budget_failed(state->isl)) describe_candidate(explorer->function, state, cycles);
}

static void offer_omissions(Explorer *explorer) {
  State *state = explorer->state;
  Checkpoint start = state_checkpoint(state);
  offer(explorer, explorer->first_schedule, -1);
  VEC(int) used = {0};
  EACH(snapshot, state->history) PUSH(state->arena, used, position_of(snapshot.pass));
  EACH(pass, used) {
    state_restore(state, start);
    if (pass < explorer->first_storage) offer(explorer, explorer->first_schedule, pass);
  }
  state_restore(state, start);
  offer(explorer, explorer->first_storage, -1);
  state_restore(state, start);
}

/* The busiest statement of each of the costliest nests. */
static SiteList hot_sites(State *state) {
  SiteList sites = {0};
  ScopeList nests = scope_items(state, state->root);
  double whole = estimate_cycles(state, state->root);
  EACH(nest, nests)
    if (nest->kind == SCOPE_LOOP && estimate_cycles(state, nest) * MAX(nests.count, 2 * MAX_NESTS) >= whole &&
        sites.count < MAX_NESTS)
      PUSH(state->arena, sites, hottest_site(state, nest));
  return sites;
}

static void add_step(State *state, MoveList *moves, StepKind kind, const Scope *loop, int number) {
  PUSH(state->arena, *moves, (Move){MOVE_STEP, .step = {kind, loop, .number = number}});
}

static void add_fusions(State *state, MoveList *moves, ScopeList siblings) {
  const Scope *last = NULL;
  EACH(scope, siblings) {
    if (scope->kind != SCOPE_LOOP) continue;
    if (last) PUSH(state->arena, *moves, (Move){MOVE_STEP, .step = {STEP_FUSE, last, .other = scope}});
    last = scope;
  }
}

static void add_jam(State *state, MoveList *moves, StepKind kind, const Scope *loop, int lanes) {
  PUSH(state->arena, *moves, (Move){MOVE_JAM, .step = {kind, loop, .number = lanes}});
}

static void add_moves_of(State *state, MoveList *moves, const Scope *loop, bool is_opening) {
  enum { OUTER_BLOCK = 64, INNER_BLOCK = 256, ROWS = 4 };
  if (loop->loop != LOOP_COUNTED) return;
  bool is_innermost = scope_is_innermost(loop);
  int width = vector_width(state, loop);
  add_fusions(state, moves, loop->children);
  if (loop->children.count > 1) add_step(state, moves, STEP_DISTRIBUTE, loop, 0);
  if (!is_innermost) add_step(state, moves, STEP_SINK, loop, 1);
  /* A register tile has taken the registers that more rows would need. */
  if (!is_innermost && !holds_lanes(state, loop)) add_jam(state, moves, STEP_UNROLL, loop, ROWS);
  if (!is_opening || !is_innermost) add_jam(state, moves, STEP_VECTORIZE, loop, 2 * width);
  if (!is_opening) add_step(state, moves, STEP_ACCUMULATE, loop, 0);
  if (is_opening || is_innermost) add_step(state, moves, STEP_LANES, loop, 2 * width);
  Step tile = {STEP_TILE, loop, .number = is_innermost ? INNER_BLOCK : OUTER_BLOCK};
  for (int depth = 0; depth < MIN(loop->depth, 2); depth++) PUSH(state->arena, *moves, (Move){MOVE_BLOCK, tile, depth});
  tile.number = OUTER_BLOCK;
  if (is_opening && loop->depth && loop->depth < 3) PUSH(state->arena, *moves, (Move){MOVE_BAND, tile, 0});
}

/* A dense copy of an operand, for each iteration of one of the outer loops. */
static void add_packings(State *state, MoveList *moves, const Site *site) {
  EACH(node, site->tasklet->nodes)
    for (int depth = 0; node->memlet && depth < MIN(site->tasklet->depth - 2, 2); depth++)
      if (node->memlet->container->storage != STORAGE_TRANSIENT && !node->memlet->container->is_value)
        PUSH(state->arena, *moves,
             (Move){MOVE_STEP, .step = {STEP_PACK, site->loops[depth], .container = node->memlet->container}});
}

/* A workspace that the iterations of a loop share keeps the passes from reordering them. */
static void add_privatizations(State *state, MoveList *moves, const Site *site) {
  for (int depth = 0; depth < site->tasklet->depth - 1; depth++) {
    ContainerList containers = scope_containers(state, site->loops[depth]);
    EACH(container, containers)
      if (may_be_workspace(state, site->loops[depth], container))
        PUSH(state->arena, *moves,
             (Move){MOVE_STEP, .step = {STEP_PRIVATIZE, site->loops[depth], .container = container}});
  }
}

static const Scope *loop_of(State *state, const Tasklet *held, int depth) {
  return loop_holding(state, state->root, held, depth);
}

static void keep_sums(State *state, const Tasklet *held) {
  const Site *site = descendant_site(state, state->root, held);
  int depth = site ? site->tasklet->depth - 1 : -1;
  while (depth >= 0 && scope_is_lanes(site->loops[depth])) depth--;
  if (depth < 0) return;
  apply_step(state, (Step){STEP_PEEL, .loop = site->loops[depth]});
  apply_step(state, (Step){STEP_ACCUMULATE, .loop = loop_of(state, held, depth)});
}

static bool make_move(State *state, Move move) {
  const Tasklet *held = hottest_site(state, move.step.loop)->tasklet;
  int own_depth = move.step.loop->depth;
  if (move.kind == MOVE_BAND) {
    Step embed = {STEP_EMBED, loop_of(state, held, move.depth), .number = own_depth - move.depth + 1};
    if (!apply_step(state, embed).result) return false;
    move.step.loop = loop_of(state, held, own_depth);
  }
  if (!apply_step(state, move.step).result) return false;
  if (move.kind == MOVE_JAM) keep_sums(state, held);
  for (int depth = own_depth - 1; move.kind >= MOVE_BLOCK && depth >= move.depth; depth--)
    if (!apply_step(state, (Step){STEP_SINK, loop_of(state, held, depth), .number = 1}).result) return false;
  return true;
}

static void offer_moves(Explorer *explorer, bool is_opening) {
  State *state = explorer->state;
  if (!state->root || !has_budget(explorer)) return;
  Checkpoint start = state_checkpoint(state);
  MoveList moves = {0};
  add_fusions(state, &moves, scope_items(state, state->root));
  SiteList sites = hot_sites(state);
  EACH(site, sites) {
    for (int depth = 0; depth < site->tasklet->depth; depth++)
      add_moves_of(state, &moves, site->loops[depth], is_opening);
    (is_opening ? add_privatizations : add_packings)(state, &moves, site);
  }
  EACH(move, moves) {
    if (has_budget(explorer) && make_move(state, move))
      offer(explorer, is_opening ? explorer->first_schedule : explorer->first_storage, -1);
    state_restore(state, start);
  }
}

void explore_schedules(LLVMValueRef function, State *state) {
  const Options *given = state->options;
  Explorer explorer = {function,
                       state,
                       *given,
                       budget_spent(state->isl) + MAX_OPERATIONS,
                       position_of(FIRST_SCHEDULE_PASS),
                       position_of(FIRST_STORAGE_PASS)};
  Checkpoint lifted = state_checkpoint(state);
  state->options = &explorer.options;
  state->is_scripted = false;
  run_passes(&explorer, 0, explorer.first_schedule, -1);
  Checkpoint simplified = state_checkpoint(state);
  if (!state->section) offer_omissions(&explorer);
  if (state->section && has_budget(&explorer))
    run_script(state, false);
  else
    run_passes(&explorer, explorer.first_schedule, explorer.first_storage, -1);
  offer_moves(&explorer, false);
  state_restore(state, simplified);
  if (!state->section) offer_moves(&explorer, true);
  state_restore(state, lifted);
  state->history.count = 0;
  state->options = given;
  budget_limit(state->isl, UINT32_MAX);
}
