/* Pointers that only the entries of a product load, such as `a->values`. If every row is empty, the original never
 * does, and `a` may point nowhere. So the guard first looks for one place at which the original reads through the
 * pointer. */
#include "sluice/guard.h"

/* Whether the pointer leads to the container, directly or through other pointers. */
static bool leads_to(State *state, const Symbol *pointer, const Container *container) {
  Needs needs = {.state = state};
  while (container->rows) container = container->rows;
  need_symbol(&needs, container->bases[0]);
  for (int i = 0; i < needs.loads.count; i++) need_expr(&needs, needs.loads.items[i]->definition);
  return container->base_count == 1 && table_get(&needs.seen, pointer);
}

static bool is_known_before(State *state, const Symbol *pointer, const Expr *when) {
  Needs needs = {.state = state};
  need_set(&needs, state->product->rows);
  need_expr(&needs, state->product->ends);
  need_expr(&needs, when);
  EACH(load, needs.loads)
    if (load->load.stage >= pointer->load.stage) return false;
  return !needs.is_last;
}

const SureAccess *witness_of(State *state, const Symbol *pointer) {
  for (int i = 0; i < state->product->sure_accesses.count; i++) {
    const SureAccess *access = &state->product->sure_accesses.items[i];
    if (leads_to(state, pointer, access->container) && is_known_before(state, pointer, access->when)) return access;
  }
  return NULL;
}

/* The test of such a store against what the search reads would come too late. */
static bool may_mislead(State *state, const Symbol *pointer) {
  ContainerList written = written_memory(state);
  EACH(result, written)
    EACH(read, state->containers)
      if (read->type.kind != TYPE_FLOAT && table_get(&read->may_see, result) && leads_to(state, pointer, result))
        return true;
  return false;
}

const char *plan_late_loads(State *state) {
  EACH(symbol, state->symbols)
    if (symbol->load.is_late && (!witness_of(state, symbol) || may_mislead(state, symbol)))
      return arena_format(state->arena, "only the data tells whether '%s' is loaded; load it before the loop",
                          symbol->name);
  return NULL;
}
