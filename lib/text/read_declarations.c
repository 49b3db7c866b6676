/* Reads the lines of a state that come before its loops. The text has no addresses: each container gets a base of its
 * own, which overlaps no other. */
#include "reader.h"

#include <limits.h>
#include <stdlib.h>

static double read_positive(Reader *reader) {
  char *end = NULL;
  double value = strspn(here(reader), "0123456789") ? strtod(reader->at, &end) : 0;
  if (!end || !(value > 0)) fail_expected(reader, "a positive number");
  reader->at = end;
  return value;
}

static ErrnoEffect read_errno_effect(Reader *reader) {
  for (int effect = 0; effect < LENGTH(ERRNO_WORDS); effect++)
    if (accept(reader, ERRNO_WORDS[effect])) return (ErrnoEffect)effect;
  fail_expected(reader, "'domain', 'range' or 'any'");
}

bool accept_trait(Reader *reader, const Trait *traits, void *object, const void *plain) {
  const Trait *trait = traits;
  while (trait->word && !accept(reader, trait->word)) trait++;
  if (!trait->word) return false;
  void *field = (char *)object + trait->offset;
  switch (trait->kind) {
  case TRAIT_FLAG: *(bool *)field = !*((const bool *)plain + trait->offset); break;
  case TRAIT_COUNT: *(int *)field = read_count(reader, 0, trait->most); break;
  case TRAIT_REAL: *(double *)field = read_positive(reader); break;
  case TRAIT_POLY: *(const Poly **)field = read_poly(reader); break;
  case TRAIT_ERRNO: *(ErrnoEffect *)field = read_errno_effect(reader); break;
  }
  return true;
}

void fail_trait(Reader *reader, const Trait *traits, const char *others) {
  Text words = {.arena = reader->arena};
  text_add(&words, "%s", others);
  for (; traits->word; traits++) text_add(&words, "%s%s", words.length ? ", " : "", traits->word);
  fail_expected(reader, arena_format(reader->arena, "a trait (%s)", words.data));
}

static void read_state_traits(Reader *reader) {
  for (; accept(reader, "("); expect(reader, ")"))
    if (!accept_trait(reader, STATE_TRAITS, reader->state, &PLAIN_STATE)) fail_trait(reader, STATE_TRAITS, "");
}

static void read_symbols(Reader *reader) {
  do {
    const char *name = read_new_name(reader);
    Type type = accept(reader, ":") ? read_type(reader) : DEFAULT_SYMBOL_TYPE;
    SymbolKind kind = accept(reader, "(loaded)") ? SYMBOL_LOAD : SYMBOL_INPUT;
    Symbol *symbol = state_add_symbol(reader->state, kind, type, label_of(reader, name));
    if (type.kind == TYPE_INTEGER)
      isl_aff_free(state_affine(reader->state, poly_variable(reader->arena, symbol->index), 0));
    PUSH(reader->arena, reader->bindings, (Binding){name, .symbol = symbol});
  } while (accept(reader, ","));
}

/* ---- Containers ---- */

static const Container *read_container_name(Reader *reader) {
  const char *start = here(reader);
  Binding binding = read_binding(reader);
  if (!binding.container) fail_at(reader, start, "'%s' is no container", binding.name);
  return binding.container;
}

static void set_bases(Reader *reader, Container *container, int count) {
  container->offset = poly_constant(reader->arena, 0);
  for (container->base_count = 0; container->base_count < count; container->base_count++)
    container->bases[container->base_count] =
        state_add_symbol(reader->state, SYMBOL_INPUT, (Type){TYPE_POINTER, 64}, container->name);
}

static void read_folds(Reader *reader, Container *container) {
  do {
    const char *start = here(reader);
    int dim = read_count(reader, 0, MAX_RANK);
    int64_t size;
    if (dim >= container->rank || !poly_is_constant(container->extent[dim], &size) || size < 1 || size > INT_MAX)
      fail_at(reader, start, "only a dimension of a constant size can be folded");
    container->fold[dim] = (int)size;
  } while (accept(reader, ","));
}

static void read_strides(Reader *reader, Container *container) {
  for (int d = picking_dims(container); d < container->rank; d++) {
    if (d > picking_dims(container)) expect(reader, ",");
    container->stride[d] = accept(reader, "none") ? NULL : read_poly(reader);
  }
}

static void set_dense_strides(Reader *reader, Container *container) {
  for (int d = 0; container->storage == STORAGE_MEMORY && d < container->rank; d++)
    container->stride[d] = dense_stride(reader->arena, container, d);
}

/* `rows` is null, or the table of pointers to its rows. */
static void read_container_trait(Reader *reader, Container *container, Container *rows) {
  bool has_layout = container->storage == STORAGE_MEMORY && container->rank;
  if (rows && accept(reader, "row dims")) {
    rows->rank = read_count(reader, 0, container->rank);
    set_dense_strides(reader, container);
  } else if (has_layout && accept(reader, "buffers")) {
    set_bases(reader, rows ? rows : container, read_count(reader, 1, MAX_BANKS));
    set_dense_strides(reader, container);
  } else if (has_layout && accept(reader, "strides")) {
    read_strides(reader, container);
  } else if (accept(reader, "folded")) {
    read_folds(reader, container);
  } else if (accept(reader, "copies of")) {
    container->stands_for = read_container_name(reader);
  } else if (!accept_trait(reader, CONTAINER_TRAITS, container, &(Container){0})) {
    fail_trait(reader, CONTAINER_TRAITS, has_layout ? "row dims, buffers, strides" : "folded, copies of");
  }
}

static void read_shape(Reader *reader, Container *container) {
  for (const char *start = here(reader); accept(reader, "["); expect(reader, "]"), start = here(reader)) {
    if (container->storage == STORAGE_OUTPUT) fail_at(reader, start, "an output is a scalar");
    if (container->rank == MAX_RANK) fail_at(reader, start, "there can be at most %d dimensions", MAX_RANK);
    container->extent[container->rank++] = *here(reader) == ']' ? NULL : read_poly(reader);
  }
}

static void read_container(Reader *reader, Storage storage) {
  Location location = location_here(reader);
  const char *name = read_new_name(reader);
  expect(reader, ":");
  Container *container = state_add_container(reader->state, storage, read_type(reader), 0, label_of(reader, name));
  container->location = location;
  read_shape(reader, container);
  set_bases(reader, container, 1);
  Container *rows = NULL;
  if (storage == STORAGE_MEMORY && container->rank && accept(reader, "in rows")) {
    container->rows = rows = state_add_container(reader->state, storage, (Type){TYPE_POINTER, 64}, 1, container->name);
    set_bases(reader, rows, 1);
  }
  if (accept(reader, "in the storage of")) container->shares = read_container_name(reader);
  set_dense_strides(reader, container);
  container->source_rank = -1;
  for (; accept(reader, "("); expect(reader, ")")) read_container_trait(reader, container, rows);
  if (container->source_rank < 0) container->source_rank = container->is_value ? 0 : container->rank;
  PUSH(reader->arena, reader->bindings, (Binding){name, .container = container});
}

static void read_array(Reader *reader) { read_container(reader, STORAGE_MEMORY); }

static void read_transient(Reader *reader) { read_container(reader, STORAGE_TRANSIENT); }

static void read_output(Reader *reader) { read_container(reader, STORAGE_OUTPUT); }

/* ---- The rest ---- */

static void read_callee(Reader *reader) {
  Callee *callee = arena_copy(reader->arena, &PLAIN_CALLEE, sizeof PLAIN_CALLEE);
  const char *name = read_new_name(reader);
  callee->name = label_of(reader, name);
  expect(reader, ":");
  Type result = read_type(reader);
  for (; accept(reader, "("); expect(reader, ")"))
    if (accept(reader, "vector"))
      callee->vector_function = read_name(reader);
    else if (!accept_trait(reader, CALLEE_TRAITS, callee, &PLAIN_CALLEE))
      fail_trait(reader, CALLEE_TRAITS, "vector");
  PUSH(reader->arena, reader->bindings, (Binding){name, .callee = callee, .result = result});
}

static void read_fast_math(Reader *reader) { reader->fast_math = (unsigned)read_count(reader, 0, UINT8_MAX); }

static void read_context(Reader *reader) {
  isl_set *assumed = isl_set_params(isl_set_copy(read_condition(reader)));
  reader->state->context = KEEP(reader->arena, isl_set_intersect(COPY(reader->state->context), assumed));
}

/* What a check without a condition tests is not in the text. It only costs time. */
static void read_check(Reader *reader) {
  Location location = location_here(reader);
  const char *failure = rest_of_line(reader), *colon = strstr(failure, ": ");
  if (!*failure) fail_expected(reader, "what makes the guard fail");
  if (colon) failure = arena_format(reader->arena, "%.*s", (int)(colon - failure), failure);
  Check *check = state_add_check(reader->state, colon ? CHECK_SYMBOLS : CHECK_RANGE, location, failure);
  if (!colon) return;
  reader->at = colon + 1;
  check->violation = KEEP(reader->arena, isl_set_params(isl_set_copy(read_condition(reader))));
}

static void read_dead_loop(Reader *reader) {
  PUSH(reader->arena, reader->state->dead_loops, (Location){reader->path, reader->line.number, 1, NULL});
}

bool accept_declaration(Reader *reader) {
  static const struct {
    const char *keyword;
    void (*read)(Reader *reader);
  } declarations[] = {{"traits", read_state_traits}, {"symbols", read_symbols}, {"array", read_array},
                      {"transient", read_transient}, {"output", read_output},   {"function", read_callee},
                      {"fast-math", read_fast_math}, {"assumes", read_context}, {"falls back if", read_check},
                      {"dead loop", read_dead_loop}};
  const char *start = here(reader);
  for (int i = 0; i < LENGTH(declarations); i++) {
    if (!accept_keyword(reader, declarations[i].keyword)) continue;
    if (reader->depth) fail_at(reader, start, "a declaration cannot be inside a loop");
    declarations[i].read(reader);
    return true;
  }
  return false;
}
