/* Which loads of the guard a check must wait for. Each check runs as early as it can, since it may be what makes a
 * later load safe; lifting has ordered the loads with that in mind. */
#include "sluice/guard.h"

static void need_parameters(Needs *needs, __isl_take isl_space *space, const void *object,
                            isl_bool (*involves)(const void *object, int position)) {
  for (int i = 0; i < isl_space_dim(space, isl_dim_param); i++) {
    if (involves(object, i) == isl_bool_false) continue;
    isl_id *id = isl_space_get_dim_id(space, isl_dim_param, i);
    if (id) need_symbol(needs, isl_id_get_user(id));
    isl_id_free(id);
  }
  isl_space_free(space);
}

static isl_bool set_involves(const void *set, int position) {
  return isl_set_involves_dims((isl_set *)set, isl_dim_param, position, 1);
}

static isl_bool index_involves(const void *index, int position) {
  return isl_pw_aff_involves_dims((isl_pw_aff *)index, isl_dim_param, position, 1);
}

void need_set(Needs *needs, isl_set *set) {
  if (set) need_parameters(needs, isl_set_get_space(set), set, set_involves);
}

static void need_index(Needs *needs, isl_pw_aff *index) {
  if (index) need_parameters(needs, isl_pw_aff_get_space(index), index, index_involves);
}

static void need_poly(Needs *needs, const Poly *poly) {
  for (int t = 0; poly && t < poly->count; t++)
    for (int i = 0; i < poly->items[t].degree; i++)
      need_symbol(needs, needs->state->symbols.items[poly->items[t].variables[i]]);
}

static void need_address(Needs *needs, const Container *container) {
  if (!container || container->storage != STORAGE_MEMORY) return;
  need_poly(needs, container->offset);
  need_address(needs, container->rows);
  for (int i = 0; i < container->base_count; i++) need_symbol(needs, container->bases[i]);
  for (int d = 0; d < container->rank; d++) need_poly(needs, container->stride[d]);
}

static void need_nodes(Needs *needs, ExprList nodes) {
  EACH(node, nodes) {
    if (node->symbol) need_symbol(needs, node->symbol);
    need_index(needs, node->index);
    if (!node->memlet) continue;
    need_address(needs, node->memlet->container);
    for (int d = 0; d < node->memlet->container->rank; d++) need_index(needs, node->memlet->subscripts[d].affine);
  }
}

void need_expr(Needs *needs, const Expr *expr) { need_nodes(needs, expr_nodes(needs->state, expr)); }

void need_symbol(Needs *needs, const Symbol *symbol) {
  if (!symbol || !table_add(needs->state->arena, &needs->seen, symbol)) return;
  if (symbol->kind == SYMBOL_LOAD) PUSH(needs->state->arena, needs->loads, symbol);
  if (symbol->kind == SYMBOL_DERIVED) need_expr(needs, symbol->definition);
  if (symbol->kind == SYMBOL_TICKS) {
    need_expr(needs, symbol->clock->start);
    need_expr(needs, symbol->clock->step);
    need_expr(needs, symbol->clock->end);
  }
  needs->is_last |= symbol->kind == SYMBOL_ALLOCATION || symbol->kind == SYMBOL_INSPECTED;
}

static void need_footprint(Needs *needs, const Footprint *footprint) {
  if (!footprint) return;
  need_set(needs, footprint->points);
  for (int d = 0; d < MAX_RANK; d++) {
    needs->is_last |= footprint->low[d] != NULL;
    need_poly(needs, footprint->stride[d]);
  }
}

void need_check(Needs *needs, const Check *check) {
  State *state = needs->state;
  need_set(needs, check->violation);
  need_footprint(needs, check->range);
  const Container *pair[] = {check->first, check->second};
  for (int i = 0; i < LENGTH(pair); i++) {
    need_address(needs, pair[i]);
    need_footprint(needs, table_get(&state->footprints, pair[i]));
    /* The entries of a table are loaded too, and any check may protect those. */
    needs->is_last |= pair[i] && pair[i]->rows;
  }
  needs->is_last |= check->kind == CHECK_ROWS;
  EACH(set, check->work) need_set(needs, set);
  TaskletList tasklets = scope_tasklets(state, check->inspector);
  EACH(tasklet, tasklets) {
    need_set(needs, tasklet->domain);
    need_nodes(needs, tasklet->nodes);
  }
}

static int latest_stage(const Needs *needs) {
  int latest = needs->is_last ? INT32_MAX : 0;
  EACH(load, needs->loads) latest = MAX(latest, load->load.stage);
  return latest;
}

int stage_of_symbol(State *state, const Symbol *symbol) {
  Needs needs = {.state = state};
  need_symbol(&needs, symbol);
  return latest_stage(&needs);
}

void pin_check(State *state, const Check *check, int stage) {
  table_put(state->arena, &state->stages, check, arena_copy(state->arena, &stage, sizeof stage));
}

int stage_of_check(State *state, const Check *check) {
  const int *pinned = table_get(&state->stages, check);
  if (pinned) return *pinned;
  if (check->inspector) return INT32_MAX;
  Needs needs = {.state = state};
  need_check(&needs, check);
  return latest_stage(&needs);
}
