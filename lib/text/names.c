/* Collects what a graph must declare, and gives each thing a name of its own. In the graph itself, names are only
 * labels: an array, the symbol of its address and a counter may all be called `a`. */
#include "printer.h"

static bool is_among(const char *name, const char *const *names, int count) {
  for (int i = 0; i < count; i++)
    if (!strcmp(name, names[i])) return true;
  return false;
}

static const char *quoted(Arena *arena, const char *name) {
  if (*name && plain_name_length(name) == strlen(name)) return name;
  Text text = {.arena = arena};
  for (const char *c = name; *c; c++)
    text_add(&text, "%s%c", *c == '"' || *c == '\\' ? "\\" : "", (unsigned char)*c < ' ' ? '?' : *c);
  return arena_format(arena, "\"%s\"", text_string(&text));
}

const char *unused_name(const Glossary *glossary, const char *name, const char *const *counters, int depth) {
  Arena *arena = glossary->state->arena;
  for (;; name = arena_format(arena, "%s'", name)) {
    const char *spelled = quoted(arena, name);
    if (!is_reserved(name) && !is_among(spelled, glossary->taken.items, glossary->taken.count) &&
        !is_among(spelled, counters, depth))
      return spelled;
  }
}

static void give_name(Glossary *glossary, const void *object, const char *name) {
  name = unused_name(glossary, name, NULL, 0);
  PUSH(glossary->state->arena, glossary->taken, name);
  table_put(glossary->state->arena, &glossary->names, object, name);
}

/* A container comes after those that its declaration names. */
static void add_container(Glossary *glossary, const Container *container, Table *seen) {
  if (!container || !table_add(glossary->state->arena, seen, container)) return;
  add_container(glossary, container->shares, seen);
  add_container(glossary, container->stands_for, seen);
  PUSH(glossary->state->arena, glossary->containers, container);
  give_name(glossary, container, container->name);
}

/* Only a call is followed by a parenthesis, so only a callee can be mistaken for an operator. */
static void add_call(Glossary *glossary, const Expr *call) {
  const char *name = call->callee->name;
  size_t stem = strcspn(name, ".");
  Type type;
  bool is_operator = function_named(name, stem) || type_named(name, &type) || !strncmp(name, "flags.", stem + 1);
  PUSH(glossary->state->arena, glossary->calls, call);
  give_name(glossary, call->callee, is_operator ? arena_format(glossary->state->arena, "%s'", name) : name);
}

static void mark_symbols(State *state, const Poly *poly, Table *used) {
  for (int t = 0; poly && t < poly->count; t++)
    for (int i = 0; i < poly->items[t].degree; i++)
      table_add(state->arena, used, state->symbols.items[poly->items[t].variables[i]]);
}

/* A product is written as such, and so needs no declaration. */
static void add_symbols(Glossary *glossary, Table *used) {
  State *state = glossary->state;
  EACH(container, glossary->containers) {
    mark_symbols(state, container->original, used);
    for (int d = 0; d < container->rank; d++) {
      mark_symbols(state, container->extent[d], used);
      if (container->storage == STORAGE_MEMORY) mark_symbols(state, container->stride[d], used);
    }
  }
  EACH(symbol, state->symbols)
    if (symbol->id || table_get(used, symbol)) mark_symbols(state, factors_of(symbol), used);
  EACH(symbol, state->symbols) {
    if (factors_of(symbol) || !(symbol->id || symbol->kind == SYMBOL_LOAD || table_get(used, symbol))) continue;
    PUSH(state->arena, glossary->symbols, symbol);
    give_name(glossary, symbol, symbol->name);
  }
  Notation notation = {state, .names = &glossary->names};
  EACH(symbol, state->symbols)
    if (factors_of(symbol))
      table_put(state->arena, &glossary->names, symbol, spell_poly(&notation, factors_of(symbol)));
}

Glossary *glossary_of(State *state, const Scope *root) {
  Glossary *glossary = NEW(state->arena, Glossary);
  glossary->state = state;
  Table seen = {0};
  ContainerList containers = scope_containers(state, root);
  EACH(container, containers) add_container(glossary, container, &seen);
  bool has_flags = false;
  TaskletList tasklets = scope_tasklets(state, root);
  EACH(tasklet, tasklets)
    EACH(node, tasklet->nodes) {
      if (node->symbol) table_add(state->arena, &seen, node->symbol);
      if (node->callee && table_add(state->arena, &seen, node->callee)) add_call(glossary, node);
      if (!has_flags && takes_fast_math(node)) glossary->fast_math = node->fast_math, has_flags = true;
    }
  add_symbols(glossary, &seen);
  return glossary;
}
