/* Inspectors: slices of a state that only read, and that the guard runs to learn facts about the data. */
#include "sluice/analysis.h"

static void collect_memlet(State *state, const Memlet *memlet, const Expr *condition, Table *seen,
                           GuardedMemletList *found);

static void collect_reads(State *state, const Expr *expr, const Expr *condition, Table *seen,
                          GuardedMemletList *found) {
  if (!expr || !table_add(state->arena, seen, expr)) return;
  if (expr->memlet) collect_memlet(state, expr->memlet, condition, seen, found);
  bool is_lazy = expr->op == OP_AND_THEN || expr->op == OP_OR_ELSE || expr->op == OP_CHOOSE;
  for (int i = 0; i < expr->count; i++) {
    if (!is_lazy || !i) {
      collect_reads(state, expr->operands[i], condition, seen, found);
      continue;
    }
    const Expr *test = expr->op == OP_OR_ELSE || i == 2 ? expr_not(state, expr->operands[0]) : expr->operands[0];
    collect_reads(state, expr->operands[i], expr_both(state, condition, test), &(Table){0}, found);
  }
}

static void collect_memlet(State *state, const Memlet *memlet, const Expr *condition, Table *seen,
                           GuardedMemletList *found) {
  for (int d = 0; d < memlet->container->rank; d++)
    collect_reads(state, memlet->subscripts[d].computed, condition, seen, found);
  EACH(old, *found)
    if (old.memlet == memlet && (!old.condition || old.condition == condition)) return;
  PUSH(state->arena, *found, (GuardedMemlet){memlet, condition});
}

GuardedMemletList guarded_memlets(State *state, const Tasklet *tasklet) {
  GuardedMemletList found = {0};
  Table seen = {0};
  collect_reads(state, tasklet->predicate, NULL, &seen, &found);
  collect_reads(state, tasklet->value, tasklet->predicate, &seen, &found);
  if (tasklet->write) collect_memlet(state, tasklet->write, tasklet->predicate, &seen, &found);
  return found;
}

const Expr *subscript_expr(State *state, const Memlet *memlet, int dim) {
  Subscript subscript = memlet->subscripts[dim];
  const Expr *affine = expr_index(state, COPY(subscript.affine));
  return subscript.computed ? expr_binary(state, OP_ADD, subscript.computed, affine) : affine;
}

bool is_exit_around(const Site *exit, const Site *site) {
  int depth = exit->tasklet->depth;
  while (depth && exit->loops[depth - 1]->loop != LOOP_WHILE) depth--;
  return !exit->tasklet->write && sites_common_depth(exit, site) >= depth;
}

const Scope *inspector_slice(State *state, const Scope *root, const Table *seeds) {
  SiteList sites = scope_sites(state, root), needed = {0};
  Table kept = {0};
  EACH(site, sites)
    if (table_get(seeds, site->tasklet) && table_add(state->arena, &kept, site->tasklet))
      PUSH(state->arena, needed, site);
  for (int i = 0; i < needed.count; i++) {
    const Site *user = needed.items[i];
    if (user->tasklet->errno_effect) return NULL;
    EACH(node, user->tasklet->nodes) {
      const Container *read = node->memlet ? node->memlet->container : NULL;
      for (int bank = 0; read && read->storage == STORAGE_MEMORY && bank < read->base_count; bank++)
        if (read->bases[bank]->kind == SYMBOL_ALLOCATION) return NULL;
      if ((read && read->storage == STORAGE_TRANSIENT && !read->is_value) ||
          (node->symbol && node->symbol->kind == SYMBOL_ALLOCATION))
        return NULL;
    }
    EACH(site, sites) {
      const Memlet *write = site->tasklet->write;
      bool feeds = write && tasklet_reads(user->tasklet, write->container);
      if (feeds && write->container->storage == STORAGE_MEMORY) return NULL;
      if ((feeds || is_exit_around(site, user)) && table_add(state->arena, &kept, site->tasklet))
        PUSH(state->arena, needed, site);
    }
  }
  const Scope *slice = settle_values(state, scope_filter(state, root, &kept));
  ContainerList containers = scope_containers(state, slice);
  EACH(container, containers)
    if (container->storage == STORAGE_TRANSIENT && container->rank) return NULL;
  return slice;
}
