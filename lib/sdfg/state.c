/* States: their symbols, containers, checks and remarks. */
#include "sluice/sdfg.h"

State *state_create(Arena *arena, isl_ctx *isl, const Options *options, const Machine *target) {
  State *state = NEW(arena, State);
  *state = (State){arena, isl, options, target, .may_use_heap = true};
  state->context = KEEP(arena, isl_set_universe(isl_space_params_alloc(isl, 0)));
  return state;
}

const char *state_unique_name(State *state, const char *name) {
  for (int number = 1;; number++) {
    const char *candidate = number == 1 ? name : arena_format(state->arena, "%s.%d", name, number);
    uint64_t hash = 14695981039346656037U;
    for (const char *c = candidate; *c; c++) hash = (hash ^ (unsigned char)*c) * 1099511628211U;
    const void *key = (const void *)(uintptr_t)(hash | 1); // NOLINT(performance-no-int-to-ptr): never dereferenced.
    if (table_add(state->arena, &state->names, key)) return candidate;
  }
}

Symbol *state_add_symbol(State *state, SymbolKind kind, Type type, const char *name) {
  Symbol *symbol = NEW(state->arena, Symbol);
  *symbol = (Symbol){kind, state->symbols.count, name, .type = type};
  PUSH(state->arena, state->symbols, symbol);
  return symbol;
}

Symbol *state_derive_symbol(State *state, const Expr *definition) {
  if (definition->kind == EXPR_SYMBOL) return state->symbols.items[definition->symbol->index];
  EACH(symbol, state->symbols)
    if (symbol->kind == SYMBOL_DERIVED && symbol->definition == definition) return symbol;
  const char *text = format_expr(state, definition, NULL);
  const char *name = strlen(text) > 40 ? state_unique_name(state, "s") : arena_format(state->arena, "(%s)", text);
  Symbol *symbol = state_add_symbol(state, SYMBOL_DERIVED, definition->type, name);
  symbol->definition = definition;
  return symbol;
}

Container *state_clone_container(State *state, const Container *model, int rank) {
  Container *container = arena_copy(state->arena, model, sizeof *model);
  container->index = state->containers.count;
  container->rank = rank;
  PUSH(state->arena, state->containers, container);
  return container;
}

Container *state_add_container(State *state, Storage storage, Type type, int rank, const char *name) {
  Container model = {name, .storage = storage, .type = type, .location = state->location};
  model.alignment = type_bytes(type);
  return state_clone_container(state, &model, rank);
}

Container *state_add_value(State *state, Type type, int rank, const char *name) {
  Container *value = state_add_container(state, STORAGE_TRANSIENT, type, rank, name);
  value->is_value = true;
  return value;
}

isl_space *state_space(State *state, int depth) {
  return isl_space_add_unnamed_tuple_ui(isl_set_get_space(state->context), depth);
}

isl_set *state_universe(State *state, int depth) { return isl_set_universe(state_space(state, depth)); }

isl_aff *state_counter(State *state, int depth, int dim) { return aff_dim(state_space(state, depth), dim); }

isl_multi_aff *state_offset(State *state, int depth, int dim, int distance) {
  return isl_multi_aff_set_at(state_coordinates(state, depth, depth), dim,
                              isl_aff_add_constant_si(state_counter(state, depth, dim), distance));
}

/* Makes the symbol a parameter of the context, and returns its position there. */
static int parameter_of(State *state, Symbol *symbol) {
  if (!symbol->id) symbol->id = KEEP(state->arena, isl_id_alloc(state->isl, symbol->name, symbol));
  int position = isl_set_find_dim_by_id(state->context, isl_dim_param, symbol->id);
  if (position >= 0) return position;
  isl_space *space = isl_space_add_param_id(isl_set_get_space(state->context), COPY(symbol->id));
  isl_set *wider = KEEP(state->arena, isl_set_align_params(COPY(state->context), space));
  if (wider) state->context = wider;
  return isl_set_find_dim_by_id(state->context, isl_dim_param, symbol->id);
}

static Symbol *symbol_of_monomial(State *state, Term term) {
  if (term.degree == 1) return state->symbols.items[term.variables[0]];
  term.coefficient = 1;
  const Poly *product = poly_term(state->arena, term);
  Symbol *symbol = state_derive_symbol(state, expr_of_poly(state, product));
  symbol->product = product;
  symbol->name = format_poly(state, product);
  return symbol;
}

isl_aff *state_affine(State *state, const Poly *poly, int depth) {
  if (!poly) return NULL;
  EACH(term, *poly)
    if (term.degree) parameter_of(state, symbol_of_monomial(state, term));
  isl_aff *aff = aff_constant(state_space(state, depth), poly_constant_term(poly));
  EACH(term, *poly)
    if (term.degree)
      aff = isl_aff_set_coefficient_val(aff, isl_dim_param, parameter_of(state, symbol_of_monomial(state, term)),
                                        isl_val_int_from_si(state->isl, term.coefficient));
  return aff;
}

const Poly *state_poly(State *state, isl_aff *aff) {
  Arena *arena = state->arena;
  int64_t value;
  if (!aff || isl_aff_involves_locals(aff) != isl_bool_false ||
      isl_aff_involves_dims(aff, isl_dim_in, 0, isl_aff_dim(aff, isl_dim_in)) != isl_bool_false ||
      !val_to_int(isl_aff_get_constant_val(aff), &value))
    return NULL;
  const Poly *poly = poly_constant(arena, value);
  isl_space *space = KEEP(arena, isl_aff_get_domain_space(aff));
  for (int i = 0; i < isl_aff_dim(aff, isl_dim_param); i++) {
    const Symbol *symbol = isl_id_get_user(KEEP(arena, isl_space_get_dim_id(space, isl_dim_param, i)));
    if (!symbol || !val_to_int(isl_aff_get_coefficient_val(aff, isl_dim_param, i), &value)) return NULL;
    const Poly *factor = symbol->product ? symbol->product : poly_variable(arena, symbol->index);
    poly = poly_add(arena, poly, poly_scale(arena, factor, value));
  }
  return poly;
}

Check *state_add_check(State *state, CheckKind kind, Location location, const char *failure) {
  Check *check = NEW(state->arena, Check);
  *check = (Check){kind, failure, .location = location};
  PUSH(state->arena, state->checks, check);
  return check;
}

void state_remark(State *state, RemarkKind kind, const char *name, Location location, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *message = arena_vformat(state->arena, format, arguments);
  va_end(arguments);
  if (!location.line) location = state->location;
  EACH(old, state->remarks)
    if (old.location.line == location.line && old.location.column == location.column && !strcmp(old.message, message))
      return;
  PUSH(state->arena, state->remarks, (Remark){kind, name, location, message});
}

void state_propose(State *state) { state->is_proposed = true; }

Checkpoint state_checkpoint(const State *state) {
  return (Checkpoint){state->root,   state->remarks,     state->script,
                      state->checks, state->is_proposed, state->with_fewer_picks};
}

/* The lists get no room to grow in place, where a later checkpoint may have its items. */
void state_restore(State *state, Checkpoint checkpoint) {
  state->root = checkpoint.root;
  state->remarks = (RemarkList){checkpoint.remarks.items, checkpoint.remarks.count, 0};
  state->script = (LineList){checkpoint.script.items, checkpoint.script.count, 0};
  state->checks = (CheckList){checkpoint.checks.items, checkpoint.checks.count, 0};
  state->is_proposed = checkpoint.is_proposed;
  state->with_fewer_picks = checkpoint.with_fewer_picks;
}

isl_multi_aff *state_coordinates(State *state, int new_depth, int old_depth) {
  isl_multi_aff *to_old = isl_multi_aff_zero(
      isl_space_map_from_domain_and_range(state_space(state, new_depth), state_space(state, old_depth)));
  for (int d = 0; d < MIN(new_depth, old_depth); d++)
    to_old = isl_multi_aff_set_at(to_old, d, state_counter(state, new_depth, d));
  return to_old;
}
