/* Which loads of the guard a check must wait for. Each check runs as early as it can, since it may be what makes a
 * later load safe. */
#include "sluice/guard.h"

static int latest_in_space(State *state, __isl_take isl_space *space, const void *object,
                           isl_bool (*involves)(const void *object, int position)) {
  int latest = -1;
  for (int i = 0; i < isl_space_dim(space, isl_dim_param); i++) {
    if (involves(object, i) == isl_bool_false) continue;
    isl_id *id = isl_space_get_dim_id(space, isl_dim_param, i);
    if (id) latest = MAX(latest, latest_load_in_symbol(state, isl_id_get_user(id)));
    isl_id_free(id);
  }
  isl_space_free(space);
  return latest;
}

static isl_bool set_involves(const void *set, int position) {
  return isl_set_involves_dims((isl_set *)set, isl_dim_param, position, 1);
}

static isl_bool index_involves(const void *index, int position) {
  return isl_pw_aff_involves_dims((isl_pw_aff *)index, isl_dim_param, position, 1);
}

int latest_load_in_set(State *state, isl_set *set) {
  return set ? latest_in_space(state, isl_set_get_space(set), set, set_involves) : -1;
}

static int latest_in_index(State *state, isl_pw_aff *index) {
  return index ? latest_in_space(state, isl_pw_aff_get_space(index), index, index_involves) : -1;
}

static int latest_in_poly(State *state, const Poly *poly) {
  int latest = -1;
  for (int t = 0; poly && t < poly->count; t++)
    for (int i = 0; i < poly->items[t].degree; i++)
      latest = MAX(latest, latest_load_in_symbol(state, state->symbols.items[poly->items[t].variables[i]]));
  return latest;
}

static int latest_in_address(State *state, const Container *container) {
  if (!container || container->storage != STORAGE_MEMORY) return -1;
  int latest = MAX(latest_in_poly(state, container->offset), latest_in_address(state, container->rows));
  for (int i = 0; i < container->base_count; i++)
    latest = MAX(latest, latest_load_in_symbol(state, container->bases[i]));
  for (int d = 0; d < container->rank; d++) latest = MAX(latest, latest_in_poly(state, container->stride[d]));
  return latest;
}

static int latest_in_nodes(State *state, ExprList nodes) {
  int latest = -1;
  EACH(node, nodes) {
    int own = node->symbol ? latest_load_in_symbol(state, node->symbol) : latest_in_index(state, node->index);
    if (node->memlet) own = latest_in_address(state, node->memlet->container);
    for (int d = 0; node->memlet && d < node->memlet->container->rank; d++) {
      int subscript = latest_in_index(state, node->memlet->subscripts[d].affine);
      own = MAX(own, subscript);
    }
    latest = MAX(latest, own);
  }
  return latest;
}

int latest_load_in_symbol(State *state, const Symbol *symbol) {
  if (symbol->kind == SYMBOL_LOAD) return symbol->index;
  if (symbol->kind == SYMBOL_ALLOCATION) return state->symbols.count;
  if (symbol->kind != SYMBOL_DERIVED) return -1;
  int *known = table_get(&state->stages, symbol);
  if (!known) {
    int latest = latest_in_nodes(state, expr_nodes(state, symbol->definition));
    table_put(state->arena, &state->stages, symbol, known = arena_copy(state->arena, &latest, sizeof latest));
  }
  return *known;
}

static int latest_in_footprint(State *state, const Footprint *footprint) {
  if (!footprint) return -1;
  int latest = latest_load_in_set(state, footprint->points);
  for (int d = 0; d < MAX_RANK; d++) {
    int stride = footprint->low[d] ? state->symbols.count : latest_in_poly(state, footprint->stride[d]);
    latest = MAX(latest, stride);
  }
  return latest;
}

int latest_load_in_check(State *state, const Check *check) {
  if (check->kind == CHECK_ROWS || (check->kind == CHECK_INSPECTOR && !check->verdict)) return state->symbols.count;
  int stages[] = {
      latest_load_in_set(state, check->violation),
      latest_in_footprint(state, check->range),
      latest_in_address(state, check->first),
      latest_in_address(state, check->second),
      latest_in_footprint(state, table_get(&state->footprints, check->first)),
      latest_in_footprint(state, table_get(&state->footprints, check->second)),
  };
  int latest = -1;
  for (int i = 0; i < LENGTH(stages); i++) latest = MAX(latest, stages[i]);
  EACH(set, check->work) {
    int own = latest_load_in_set(state, set);
    latest = MAX(latest, own);
  }
  TaskletList tasklets = scope_tasklets(state, check->inspector);
  EACH(tasklet, tasklets) {
    int domain = latest_load_in_set(state, tasklet->domain), nodes = latest_in_nodes(state, tasklet->nodes);
    latest = MAX(latest, MAX(domain, nodes));
  }
  return latest;
}
