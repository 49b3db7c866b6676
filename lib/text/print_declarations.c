/* The lines of a state that come before its loops: symbols, containers, callees, and what the guard ensures. */
#include "printer.h"

/* What follows the trait's word; null if the field is as in the plain object. */
static const char *spell_trait(const Notation *notation, const Trait *trait, const void *field, const void *plain) {
  Arena *arena = notation->state->arena;
  switch (trait->kind) {
  case TRAIT_FLAG: return *(const bool *)field == *(const bool *)plain ? NULL : "";
  case TRAIT_COUNT:
    return *(const int *)field == *(const int *)plain ? NULL : arena_format(arena, "%d", *(const int *)field);
  case TRAIT_REAL:
    return *(const double *)field == *(const double *)plain ? NULL : spell_real(arena, *(const double *)field, 64);
  case TRAIT_POLY: return *(const Poly *const *)field ? spell_poly(notation, *(const Poly *const *)field) : NULL;
  case TRAIT_ERRNO: return *(const ErrnoEffect *)field ? ERRNO_WORDS[*(const ErrnoEffect *)field] : NULL;
  }
  return NULL;
}

void print_traits(Text *text, const Notation *notation, const Trait *traits, const void *object, const void *plain) {
  for (const Trait *trait = traits; trait->word; trait++) {
    const char *value =
        spell_trait(notation, trait, (const char *)object + trait->offset, (const char *)plain + trait->offset);
    if (value) text_add(text, " (%s%s%s)", trait->word, *value ? " " : "", value);
  }
}

static void print_symbols(Text *text, const Notation *notation, const Glossary *glossary, int indent) {
  if (!glossary->symbols.count) return;
  text_add(text, "%*ssymbols", indent, "");
  EACH(symbol, glossary->symbols) {
    text_add(text, "%s %s", symbol == glossary->symbols.items[0] ? "" : ",", spell_name(notation, symbol, NULL));
    if (!type_equal(symbol->type, DEFAULT_SYMBOL_TYPE)) text_add(text, ": %s", type_word(text->arena, symbol->type));
    if (symbol->kind == SYMBOL_LOAD) text_add(text, " (loaded)");
  }
  text_add(text, "\n");
}

static void print_layout(Text *text, const Notation *notation, const Container *container) {
  const Container *holder = container->rows ? container->rows : container;
  if (container->rows && container->rows->rank != 1) text_add(text, " (row dims %d)", container->rows->rank);
  if (holder->base_count > 1) text_add(text, " (buffers %d)", holder->base_count);
  bool is_dense = true;
  Text strides = {.arena = text->arena};
  for (int d = picking_dims(container); d < container->rank; d++) {
    const Poly *stride = container->stride[d], *dense = dense_stride(text->arena, container, d);
    is_dense &= stride && dense ? poly_equal(stride, dense) : stride == dense;
    text_add(&strides, "%s%s", strides.length ? ", " : "", stride ? spell_poly(notation, stride) : "none");
  }
  if (!is_dense) text_add(text, " (strides %s)", strides.data);
}

static void print_container(Text *text, const Notation *notation, const Container *container, int indent) {
  static const char *const words[] = {
      [STORAGE_MEMORY] = "array", [STORAGE_TRANSIENT] = "transient", [STORAGE_OUTPUT] = "output"};
  bool is_memory = container->storage == STORAGE_MEMORY;
  text_add(text, "%*s%s %s: %s", indent, "", words[container->storage], spell_name(notation, container, NULL),
           type_word(text->arena, container->type));
  Text folded = {.arena = text->arena};
  for (int d = 0; d < container->rank; d++) {
    const Poly *extent = container->fold[d] ? poly_constant(text->arena, container->fold[d]) : container->extent[d];
    text_add(text, "[%s]", extent ? spell_poly(notation, extent) : "");
    if (container->fold[d]) text_add(&folded, "%s%d", folded.length ? ", " : "", d);
  }
  if (is_memory && container->rows) text_add(text, " in rows");
  if (container->shares) text_add(text, " in the storage of %s", spell_name(notation, container->shares, NULL));
  if (is_memory) print_layout(text, notation, container);
  if (folded.length) text_add(text, " (folded %s)", folded.data);
  if (container->stands_for) text_add(text, " (copies of %s)", spell_name(notation, container->stands_for, NULL));
  Container plain = {.source_rank = container->is_value ? 0 : container->rank};
  print_traits(text, notation, CONTAINER_TRAITS, container, &plain);
  text_add(text, "\n");
}

static void print_callee(Text *text, const Notation *notation, const Expr *call, int indent) {
  text_add(text, "%*sfunction %s: %s", indent, "", spell_name(notation, call->callee, NULL),
           type_word(text->arena, call->type));
  print_traits(text, notation, CALLEE_TRAITS, call->callee, &PLAIN_CALLEE);
  if (call->callee->vector_function) text_add(text, " (vector %s)", call->callee->vector_function);
  text_add(text, "\n");
}

static const char *spell_symbol_set(const Notation *notation, isl_set *set) {
  State *state = notation->state;
  begin_item(state);
  isl_set *points = KEEP(state->arena, isl_set_from_params(isl_set_params(COPY(set))));
  return end_item(state, spell_condition(notation, points, KEEP(state->arena, state_universe(state, 0))));
}

static void print_guarantees(Text *text, const Notation *notation, int indent) {
  State *state = notation->state;
  const char *context = spell_symbol_set(notation, state->context);
  if (context) text_add(text, "%*sassumes %s\n", indent, "", context);
  EACH(check, state->checks) {
    if (check->kind == CHECK_WORK || !*check->failure) continue;
    text_add(text, "%*sfalls back if %s", indent, "", check->failure);
    const char *violation = check->violation ? spell_symbol_set(notation, check->violation) : NULL;
    text_add(text, "%s%s\n", check->violation ? ": " : "", violation ? violation : check->violation ? "true" : "");
  }
}

void print_declarations(Text *text, const Glossary *glossary, int indent) {
  State *state = glossary->state;
  Notation notation = {state, .names = &glossary->names};
  Text traits = {.arena = state->arena};
  print_traits(&traits, &notation, STATE_TRAITS, state, &PLAIN_STATE);
  if (traits.length) text_add(text, "%*straits%s\n", indent, "", traits.data);
  print_symbols(text, &notation, glossary, indent);
  EACH(container, glossary->containers) print_container(text, &notation, container, indent);
  EACH(call, glossary->calls) print_callee(text, &notation, call, indent);
  if (glossary->fast_math) text_add(text, "%*sfast-math %u\n", indent, "", glossary->fast_math);
  print_guarantees(text, &notation, indent);
  for (int i = 0; i < state->dead_loops.count; i++) text_add(text, "%*sdead loop\n", indent, "");
}
