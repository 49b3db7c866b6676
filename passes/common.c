/* What several passes share. */
#include "sluice/passes.h"

bool is_worth_removing(const Container *container) {
  enum { SMALL_BYTES = 1024 };
  int64_t bytes;
  if (container->storage != STORAGE_TRANSIENT || container->is_value) return false;
  return container->was_allocated || !poly_is_constant(container->original, &bytes) || bytes > SMALL_BYTES;
}

const char *describe_transient(State *state, const Container *container) {
  if (!container->original) return arena_format(state->arena, "'%s'", container->name);
  return arena_format(state->arena, "'%s' (%s bytes)", container->name, format_poly(state, container->original));
}

void report_vanished(State *state, const Scope *before, const char *name, const char *how) {
  ContainerList containers = scope_containers(state, before), after = scope_containers(state, state->root);
  EACH(container, containers) {
    bool remains = !is_worth_removing(container);
    EACH(other, after) remains |= other->storage == STORAGE_TRANSIENT && other->bases[0] == container->bases[0];
    if (remains) continue;
    state_remark(state, REMARK_PASSED, name, container->location, "removed %s: %s",
                 describe_transient(state, container), how);
    state_propose(state);
  }
}

static const Scope *next_loop(State *state, const Scope *scope, Table *seen) {
  if (!scope || scope->is_settled) return NULL;
  if (scope->kind == SCOPE_LOOP && table_add(state->arena, seen, scope)) return scope;
  EACH(child, scope->children) {
    const Scope *found = next_loop(state, child, seen);
    if (found) return found;
  }
  return NULL;
}

/* A change inside a loop makes that loop a new scope, so it is visited again; each change uses up some patience. */
void visit_loops(State *state, LoopVisitor visit) {
  Table seen = {0};
  int patience = 4 * scope_loops(state, state->root).count;
  for (const Scope *loop;
       patience > 0 && !budget_failed(state->isl) && (loop = next_loop(state, state->root, &seen));) {
    Checkpoint checkpoint = state_checkpoint(state);
    if (loop->loop == LOOP_COUNTED && scope_tasklets(state, loop).count <= MANY_TASKLETS && visit(state, loop)) {
      patience--;
      continue;
    }
    /* Its missed remarks stay. */
    RemarkList remarks = state->remarks;
    state_restore(state, checkpoint);
    for (int i = checkpoint.remarks.count; i < remarks.count; i++)
      if (remarks.items[i].kind == REMARK_MISSED) PUSH(state->arena, state->remarks, remarks.items[i]);
  }
}

const Scope *privatize_workspaces(State *state, const Scope *loop, Text *names) {
  ContainerList containers = scope_containers(state, loop);
  EACH(container, containers) {
    const Scope *result = apply_step(state, (Step){STEP_PRIVATIZE, loop, .container = container}).result;
    if (!result) continue;
    text_add(names, "%s'%s'", names->length ? ", " : "", container->name);
    loop = result;
  }
  return loop;
}

void settle_loop(State *state, const Scope *loop, double trips) {
  Scope settled = *loop;
  settled.is_settled = true;
  settled.trips = trips;
  state->root =
      scope_replace(state, state->root, loop, scope_loop(state, &settled, loop->depth, scope_body(state, loop)));
}

int effective_depth(const Site *site) {
  int depth = site->tasklet->depth;
  while (depth && site->loops[depth - 1] &&
         (site->loops[depth - 1]->loop != LOOP_COUNTED || site->loops[depth - 1]->trips <= TINY_LOOP))
    depth--;
  return depth;
}

bool is_search(State *state, const Scope *loop) {
  EACH(child, loop->children) {
    const Memlet *record = child->tasklet ? child->tasklet->write : NULL;
    if (!record || !record->container->is_value || memlet_uses_dim(state, record, loop->depth)) continue;
    EACH(node, child->tasklet->nodes)
      if ((node->op == OP_FCMP || node->op == OP_ICMP) &&
          (node->operands[0]->memlet == record || node->operands[1]->memlet == record))
        return true;
  }
  return false;
}

bool fills_searched_array(State *state, const Scope *parent, const Scope *loop) {
  ContainerList containers = scope_containers(state, loop);
  EACH(container, containers)
    EACH(later, parent->children)
      if (container->storage == STORAGE_TRANSIENT && !container->is_value && scope_writes(loop, container) &&
          later != loop && later->children.count > 1 && scope_reads(later, container) && is_search(state, later))
        return true;
  return false;
}

bool is_innermost_when_unrolled(State *state, const Scope *loop) {
  ScopeList loops = scope_loops(state, loop);
  EACH(inner, loops)
    if (inner != loop && (inner->loop != LOOP_COUNTED || inner->trips > 4 * TINY_LOOP)) return false;
  return loop->trips > 4 * TINY_LOOP || scope_is_innermost(loop);
}
