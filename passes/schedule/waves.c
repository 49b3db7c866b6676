/* Runs a recurrence over rows and columns, such as an alignment of sequences, as a wavefront in the lanes of vectors.
 */
#include "sluice/passes.h"

enum { LONG_LOOP = 4 * TINY_LOOP, MAX_LANES = 32, MAX_TABLE_ROWS = 16, LANES_FOR_TESTS = 4 };

/* Whether statements that wait for each other along a row also wait for the row above. A running sum that is merely
 * added to that row is better split off. */
static bool is_two_dimensional(State *state, const Scope *rows) {
  GroupList groups = find_groups(state, rows, false);
  EACH(group, groups) {
    const Scope *part = distribute_loop(state, rows, (GroupList){&group, 1, 1});
    EACH(child, part->children)
      if (child->kind == SCOPE_LOOP && child->trips > LONG_LOOP && loop_latency(state, child) &&
          loop_carries(state, part, CARRIES_MEMORY, NULL))
        return true;
  }
  return false;
}

static bool is_recurrence(State *state, const Scope *rows) {
  const Site *hottest = hottest_site(state, rows);
  const Scope *columns = hottest->tasklet->depth == rows->depth + 2 ? hottest->loops[rows->depth + 1] : NULL;
  if (!columns || rows->trips < LONG_LOOP || columns->trips <= LONG_LOOP || holds_gang(rows) ||
      !loop_latency(state, columns))
    return false;
  bool walks_own_row = false;
  EACH(child, columns->children) {
    const Memlet *write = child->tasklet->write;
    if (!write || !memlet_is_affine(write)) return false;
    walks_own_row |= !write->container->is_value && memlet_uses_dim(state, write, columns->depth) &&
                     scope_reads(columns, write->container);
    EACH(node, child->tasklet->nodes)
      if (runs_lane_by_lane(node)) return false;
  }
  return walks_own_row && is_two_dimensional(state, rows);
}

/* The arrays with a row for each iteration. Each lane loads and stores their elements by itself. */
static int count_tables(State *state, const Scope *columns) {
  Table tables = {0};
  EACH(child, columns->children) {
    AccessList accesses = tasklet_accesses(state, child->tasklet);
    EACH(access, accesses) {
      const Container *array = access.memlet->container;
      if (!array->is_value && !array->fold[0] && array->base_count <= 1 &&
          (memlet_dims(state, access.memlet) >> (columns->depth - 1) & 3) == 3)
        table_add(state->arena, &tables, array);
    }
  }
  return (int)tables.count;
}

/* Enough vectors to keep the processor busy while the values of one step go through their chain and to the next lane.
 */
static int lanes_for(State *state, const Scope *columns) {
  if (state->options->force) return LANES_FOR_TESTS;
  int width = vector_width(state, columns), lanes = width, tables = count_tables(state, columns);
  int latency = loop_latency(state, columns);
  /* A chain of one addition is as fast as the lanes of a table move, and two integers are as fast as their vector. */
  if ((tables && latency <= 1) || (width <= 2 && hottest_site(state, columns)->tasklet->value->type.kind != TYPE_FLOAT))
    return 0;
  double cycles = 0.6 * width * tables;
  Table seen = {0};
  EACH(child, columns->children)
    EACH(node, child->tasklet->nodes)
      if (node->op && table_add(state->arena, &seen, node)) cycles += node_cost(node) / 3.0;
  int most = MIN(tables ? MAX_TABLE_ROWS : MAX_LANES, 4 * width);
  while (2 * lanes <= most && cycles * lanes / width < latency + LANE_MOVE_LATENCY) lanes *= 2;
  return lanes;
}

/* A loop that copies the row, or clears it, joins the recurrence. */
static const Scope *with_one_inner_loop(State *state, const Scope *rows) {
  const Tasklet *busiest = hottest_site(state, rows)->tasklet;
  const Scope *first = NULL;
  EACH(child, rows->children) {
    if (child->kind != SCOPE_LOOP ||
        !set_spans(state, hottest_site(state, child)->tasklet->domain, rows->depth, LONG_LOOP / 2) ||
        child->trips <= LONG_LOOP)
      continue;
    if (first && apply_step(state, (Step){STEP_FUSE, first, .other = child}).result)
      return loop_holding(state, state->root, busiest, rows->depth);
    first = child;
  }
  return rows;
}

/* The lanes need not store to a table of which only the last rows are kept. */
static const Scope *with_rolling_tables(State *state, const Scope *rows) {
  ScopeList loops = scope_loops(state, state->root);
  int place = 0;
  while (loops.items[place] != rows) place++;
  ContainerList containers = scope_containers(state, rows);
  EACH(table, containers)
    if (table->storage == STORAGE_TRANSIENT && !table->is_value && table->rank == 2 && scope_writes(rows, table) &&
        can_roll(state, table))
      apply_step(state, (Step){STEP_ROLL, .container = table});
  return budget_failed(state->isl) ? NULL : scope_loops(state, state->root).items[place];
}

static bool run_as_wave(State *state, const Scope *rows) {
  if (!is_recurrence(state, rows)) return false;
  rows = with_one_inner_loop(state, rows);
  rows = rows ? with_rolling_tables(state, rows) : NULL;
  if (!rows) return false;
  int lanes = lanes_for(state, hottest_site(state, rows)->loops[rows->depth + 1]);
  if (!lanes) return false;
  Outcome outcome = apply_step(state, (Step){STEP_WAVE, rows, .number = lanes});
  if (!outcome.result) return false;
  state_remark(state, REMARK_PASSED, "Wave", rows->location,
               "runs %d iterations of the loop over '%s' at once, each a little behind the one before", lanes,
               rows->name);
  state_propose(state);
  return true;
}

void run_in_waves(State *state) { visit_loops(state, run_as_wave); }
