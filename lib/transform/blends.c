/* Lets a conditional write in a vector loop store whole vectors, where stores under a mask are slow or missing.
 *
 *   if (x[i] > top[i]) top[i] = x[i]     =>     top[i] = x[i] > top[i] ? x[i] : top[i]
 *
 * The state must write those elements anyway, so no new place is written and no new race arises. */
#include "sluice/gates.h"
#include "sluice/transform.h"

static const Scope *vector_loop_of(State *state, const Site *site) {
  int depth = site->tasklet->depth;
  for (int d = 0; d < depth; d++)
    if (site->loops[d]->gang) return site->loops[d];
  const Scope *inner = depth ? site->loops[depth - 1] : NULL;
  return inner && inner->loop == LOOP_COUNTED && !inner->is_settled && loop_vectorizes(state, inner) ? inner : NULL;
}

/* The conditions that the loop does not change stay in the predicate, so that they can skip it. */
static const Tasklet *blend(State *state, const Tasklet *tasklet, const Scope *loop) {
  const Expr *fixed = NULL, *changing = NULL;
  ExprList conjuncts = gate_conjuncts(state, tasklet);
  EACH(conjunct, conjuncts) {
    const Expr **part = changing || changes_in(state, loop, conjunct) ? &changing : &fixed;
    *part = expr_both(state, *part, conjunct);
  }
  if (!changing) return tasklet;
  const Expr *value = expr_choice(state, OP_CHOOSE, changing, tasklet->value, expr_read(state, tasklet->write));
  return tasklet_create(state, (Tasklet){tasklet->domain, tasklet->write, value, fixed, .location = tasklet->location});
}

/* LLVM would need a mask for the reads of such a variable's value, and has none for bytes. */
static bool reads_harmlessly(State *state, SiteList sites, const Site *site) {
  const Tasklet *tasklet = site->tasklet;
  const Container *variable = tasklet->write ? tasklet->write->container : NULL;
  if (!variable || !variable->is_value || tasklet->may_be_cut || tasklet->errno_effect || tasklet->update) return false;
  bool lacks_mask = false;
  ExprList nodes = expr_nodes(state, tasklet->value);
  EACH(node, nodes) {
    if (!node->memlet || node->memlet->container->storage != STORAGE_MEMORY) continue;
    if (!is_safe_read(state, tasklet->domain, node->memlet)) return false;
    lacks_mask |= !can_mask(state->target, type_bytes(node->type));
  }
  /* The blend reads the old value, so there must be one. */
  return lacks_mask && set_is_empty(flow_into(state, sites, site, tasklet->write)->unwritten);
}

const Scope *with_blended_stores(State *state, const Scope *scope) {
  SiteList sites = scope_sites(state, scope);
  EACH(site, sites) {
    const Tasklet *tasklet = site->tasklet;
    const Scope *loop = tasklet->predicate ? vector_loop_of(state, site) : NULL;
    if (loop && (is_blended(state, tasklet, loop->depth) || (!loop->gang && reads_harmlessly(state, sites, site))))
      scope = scope_replace_tasklet(state, scope, tasklet, scope_tasklet(state, blend(state, tasklet, loop)));
  }
  return scope;
}
