/* Variables that each iteration of a loop begins anew, although it writes them only under a condition. To LLVM, their
 * old values seem to pass from one iteration to the next, and it makes no vectors. */
#include "sluice/analysis.h"

bool starts_variable(const Scope *loop, const Tasklet *tasklet) {
  const Container *variable = tasklet && tasklet->write ? tasklet->write->container : NULL;
  if (!variable || variable->storage != STORAGE_TRANSIENT || variable->private_depth <= loop->depth ||
      tasklet_reads(tasklet, variable))
    return false;
  EACH(child, loop->children)
    if (scope_uses(child, variable)) return child->tasklet == tasklet;
  return false;
}

/* The predicate as one of the loop's own level, if an iteration cannot change it; else null. */
static const Expr *lasting_predicate(State *state, const Scope *loop, const Tasklet *tasklet) {
  if (!tasklet->predicate || tasklet->may_be_cut || expr_dims(state, tasklet->predicate) >> (loop->depth + 1))
    return NULL;
  ExprList nodes = expr_nodes(state, tasklet->predicate);
  EACH(node, nodes) {
    int writers = 0;
    EACH(child, loop->children)
      if (node->memlet && scope_writes(child, node->memlet->container))
        writers += child->tasklet && starts_variable(loop, child->tasklet) ? 1 : 2;
    ContainerList containers = node->memlet ? scope_containers(state, loop) : (ContainerList){0};
    EACH(other, containers)
      if (table_get(&node->memlet->container->may_see, other) && scope_writes(loop, other)) return NULL;
    if (writers > 1) return NULL;
  }
  return expr_at_depth(state, tasklet->predicate, tasklet->depth, loop->depth + 1);
}

bool is_written_in_one_branch(State *state, const Scope *loop, const Container *variable) {
  const Expr *common = NULL;
  TaskletList tasklets = variable->private_depth > loop->depth ? scope_tasklets(state, loop) : (TaskletList){0};
  EACH(tasklet, tasklets) {
    const Expr *own = tasklet_writes(tasklet, variable) ? lasting_predicate(state, loop, tasklet) : common;
    if (tasklet_writes(tasklet, variable) && (!own || (common && own != common))) return false;
    common = own;
  }
  return common != NULL;
}

const Scope *start_private_values(State *state, const Scope *scope) {
  if (!scope || scope->tasklet || scope->gang || scope_is_lanes(scope) || scope->is_flat) return scope;
  ScopeList items = {0};
  bool has_changed = false;
  EACH(child, scope->children) {
    const Tasklet *tasklet = child->tasklet;
    if (scope->kind == SCOPE_LOOP && tasklet && tasklet->predicate && starts_variable(scope, tasklet) &&
        !tasklet->write->container->rank) {
      Tasklet start = {tasklet->domain, tasklet->write, expr_constant(state, tasklet->value->type, 0),
                       .may_be_cut = tasklet->may_be_cut, .location = tasklet->location};
      PUSH(state->arena, items, scope_tasklet(state, tasklet_create(state, start)));
      has_changed = true;
    }
    PUSH(state->arena, items, start_private_values(state, child));
    has_changed |= items.items[items.count - 1] != child;
  }
  return has_changed ? scope_with_children(state, scope, items) : scope;
}
