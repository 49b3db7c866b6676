/* Frees the body of a loop from the variables that run along with it, so that those can run ahead in a loop of their
 * own.
 *
 *   for i: { y[i] = f(x); x += h; }     =>     for i: { t[i] = x; y[i] = f(t[i]); x += h; } */
#include "sluice/transform.h"

/* The containers from which the loop computes the variable, and that one itself. */
static Table sources_of(State *state, const Scope *loop, const Container *variable) {
  Table sources = {0};
  TaskletList tasklets = scope_tasklets(state, loop);
  for (bool has_grown = table_add(state->arena, &sources, variable); has_grown;) {
    has_grown = false;
    EACH(tasklet, tasklets) {
      if (!tasklet->write || !table_get(&sources, tasklet->write->container)) continue;
      EACH(node, tasklet->nodes)
        if (node->memlet) has_grown |= table_add(state->arena, &sources, node->memlet->container);
    }
  }
  return sources;
}

typedef struct {
  const Tasklet *step; /* It gives the variable its next value. */
  Table sources;
  const Container *copies; /* Null until an item needs them. */
} Recording;

static const Scope *read_copies(State *state, const Tasklet *tasklet, void *user) {
  Recording *job = user;
  int depth = job->step->depth;
  const Memlet *variable =
      memlet_pull_back(state, job->step->write, KEEP(state->arena, state_coordinates(state, tasklet->depth, depth)));
  if (!tasklet_reads(tasklet, variable->container) ||
      (tasklet->write && table_get(&job->sources, tasklet->write->container)) ||
      !set_is_subset(tasklet->domain, KEEP(state->arena, set_at_depth(COPY(job->step->domain), tasklet->depth))))
    return scope_tasklet(state, tasklet);
  if (!job->copies) {
    Container *copies = state_add_value(state, variable->container->type, depth,
                                        arena_format(state->arena, "%s.each", variable->container->name));
    job->copies = copies;
  }
  return scope_tasklet(
      state, tasklet_exchange(state, tasklet, variable, memlet_of_counters(state, job->copies, tasklet->depth, NULL)));
}

static const Scope *record_variable(State *state, const Scope *loop, const Tasklet *step) {
  Recording job = {step, .sources = sources_of(state, loop, step->write->container)};
  ScopeList items = {0};
  EACH(child, loop->children) {
    bool had_copies = job.copies;
    const Scope *reading = scope_map(state, child, 0, read_copies, &job);
    if (job.copies && !had_copies) {
      Tasklet copy = {step->domain, memlet_of_counters(state, job.copies, step->depth, NULL),
                      expr_read(state, step->write), .may_be_cut = step->may_be_cut, .location = step->location};
      PUSH(state->arena, items, scope_tasklet(state, tasklet_create(state, copy)));
    }
    PUSH(state->arena, items, reading);
    if (scope_writes(child, step->write->container)) job.copies = NULL;
  }
  return scope_with_children(state, loop, items);
}

static bool is_running(State *state, const Scope *loop, const Tasklet *step) {
  const Container *variable = step && step->write ? step->write->container : NULL;
  if (!variable || !variable->is_value || step->depth >= MAX_RANK || variable->private_depth > loop->depth ||
      !memlet_is_affine(step->write) || memlet_uses_dim(state, step->write, loop->depth))
    return false;
  EACH(child, loop->children)
    if (child->kind == SCOPE_LOOP && scope_writes(child, variable)) return false;
  return true;
}

const Scope *record_running_values(State *state, const Scope *loop) {
  ScopeList children = loop->children;
  EACH(child, children)
    if (is_running(state, loop, child->tasklet)) loop = record_variable(state, loop, child->tasklet);
  return loop;
}
