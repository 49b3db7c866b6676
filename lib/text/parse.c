/* Reads graphs: their outlines, and the loops and tasklets of their states. Indentation says what holds what. */
#include "reader.h"
#include "sluice/analysis.h"

typedef struct {
  Reader *reader;
  VEC(const char *) loop_names; /* Of the state so far. */
} Parser;

/* ---- Tasklets ---- */

static Operator read_update_operator(Reader *reader, Type type) {
  static const Operator integer[] = {OP_ADD, OP_MUL, OP_AND, OP_OR, OP_XOR, OP_SMIN, OP_SMAX, OP_UMIN, OP_UMAX};
  for (int i = 0; i < (type.kind == TYPE_FLOAT ? 2 : LENGTH(integer)); i++)
    if (accept(reader, operator_text(integer[i], 0)))
      return type.kind != TYPE_FLOAT ? integer[i] : i ? OP_FMUL : OP_FADD;
  fail_expected(reader, "an operator that can update an element");
}

static void read_tasklet_trait(Reader *reader, Tasklet *model) {
  const char *start = here(reader);
  if (accept_trait(reader, TASKLET_TRAITS, model, &(Tasklet){0})) return;
  model->may_commute = accept(reader, "commuting");
  if (!accept(reader, "update")) fail_trait(reader, TASKLET_TRAITS, "update, commuting update");
  if (model->write)
    model->update =
        accept(reader, "by") ? read_update_operator(reader, model->value->type) : update_family(model->value);
  if (!model->update) fail_at(reader, start, "this is no update");
}

static void read_effect(Reader *reader, Tasklet *model) {
  const char *start = here(reader);
  if (accept(reader, "break")) {
    if (!reader->is_in_while) fail_at(reader, start, "only a 'while' can be left by 'break'");
    return;
  }
  Binding target = read_binding(reader);
  if (!target.container) fail_at(reader, start, "'%s' is no container, so it cannot be written", target.name);
  model->write = read_memlet(reader, target.container);
  expect(reader, "=");
  model->value = read_expr_as(reader, target.container->type);
}

static const Scope *read_tasklet(Reader *reader, isl_set *around) {
  const char *start = here(reader);
  Tasklet model = {around, .may_be_cut = reader->is_in_while, .location = location_here(reader)};
  if (accept(reader, "if")) {
    expect(reader, "(");
    model.predicate = read_expr_as(reader, BOOL_TYPE);
    expect(reader, ")");
  }
  read_effect(reader, &model);
  if (accept(reader, "where")) {
    isl_set *condition = read_condition(reader);
    model.domain = KEEP(reader->arena, plain_set(isl_set_intersect(COPY(around), COPY(condition))));
  }
  for (; accept(reader, "("); expect(reader, ")")) read_tasklet_trait(reader, &model);
  expect_end(reader);
  if (budget_failed(reader->state->isl)) fail_at(reader, start, "the sets of this state are too hard for isl");
  if (set_is_empty(model.domain)) fail_at(reader, start, "this tasklet never runs");
  if (!reader->is_in_while && isl_set_is_bounded(model.domain) == isl_bool_false)
    fail_at(reader, start, "this tasklet runs without end; only a 'while' may lack a bound");
  return scope_tasklet(reader->state, tasklet_create(reader->state, model));
}

/* ---- Loops ---- */

static bool accept_loop_word(Reader *reader, Scope *model) {
  static const char *const words[] = {
      [LOOP_COUNTED] = "loop", [LOOP_WHILE] = "while", [LOOP_UNROLLED] = "unrolled", [LOOP_VECTOR] = "vector"};
  enum { MAX_GANG = 1024 };
  for (int kind = 0; kind < LENGTH(words); kind++)
    if (accept_keyword(reader, words[kind])) return model->loop = (LoopKind)kind, true;
  if (accept_keyword(reader, "map")) return true;
  model->is_threaded = accept_keyword(reader, "threads");
  if (!accept(reader, "lanes(")) return model->is_threaded;
  model->gang = read_count(reader, 1, MAX_GANG);
  expect(reader, ")");
  return true;
}

/* The printer numbers the loops of one name from the second on, so that number is no part of the name. */
static const char *name_of_loop(Parser *parser, const char *label) {
  Arena *arena = parser->reader->arena;
  const char *dot = strrchr(label, '.'), *stem = arena_format(arena, "%.*s", dot ? (int)(dot - label) : 0, label);
  int number = 1;
  EACH(name, parser->loop_names) number += !strcmp(name, stem);
  const char *name = number > 1 && !strcmp(label, arena_format(arena, "%s.%d", stem, number)) ? stem : label;
  PUSH(arena, parser->loop_names, name);
  return name;
}

static const char *accept_domain_source(Reader *reader) {
  static const char *const sources[] = {"exits", "polly", "length"};
  for (int i = 0; i < LENGTH(sources); i++)
    if (accept(reader, sources[i])) return sources[i];
  return NULL;
}

/* A parenthesis right after the colon begins a bound; after a blank, it begins a trait. */
static bool has_end(Reader *reader) {
  if (*reader->at == '(') return true;
  const char *start = here(reader), *name = accept_name(reader);
  reader->at = start;
  bool is_summary = name && !binding_of(reader, name) && (!strcmp(name, "reads") || !strcmp(name, "writes"));
  return !is_at_end(reader) && *start != '(' && !is_summary;
}

static isl_set *read_range(Reader *reader) {
  isl_pw_aff *first = *here(reader) == ':' ? NULL : read_affine(reader), *end = NULL;
  if (!accept(reader, ":"))
    end = KEEP(reader->arena, isl_pw_aff_add_constant_val(COPY(first), isl_val_one(reader->state->isl)));
  else if (has_end(reader))
    end = read_affine(reader);
  return points_between(reader->state, first, end, reader->depth);
}

/* The summary follows from the body, so it is not read. */
static void read_loop_traits(Reader *reader, Scope *model) {
  for (; accept(reader, "("); expect(reader, ")")) {
    const char *source = accept_domain_source(reader);
    if (source)
      model->domain_source = source;
    else if (!accept_trait(reader, LOOP_TRAITS, model, &(Scope){0}))
      fail_trait(reader, LOOP_TRAITS, "exits, polly, length");
  }
  if (!accept(reader, "reads") && !accept(reader, "writes")) expect_end(reader);
}

static const Scope *read_block(Parser *parser, int outer_indent, isl_set *around);

static const Scope *read_loop(Parser *parser, Scope model, isl_set *around, const char *start) {
  Reader *reader = parser->reader;
  Line line = reader->line;
  if (reader->depth == MAX_DEPTH) fail_at(reader, start, "loops can be nested at most %d deep", MAX_DEPTH);
  const char *name = read_new_name(reader);
  model.name = name_of_loop(parser, label_of(reader, name));
  expect(reader, "=");
  isl_set *range = read_range(reader);
  read_loop_traits(reader, &model);
  if ((model.loop == LOOP_VECTOR && !model.width) || (model.loop >= LOOP_UNROLLED && !model.lanes))
    fail_at(reader, start, "this loop needs the trait (lanes N)%s", model.loop == LOOP_VECTOR ? ", and (width N)" : "");

  int bindings = reader->bindings.count;
  bool was_in_while = reader->is_in_while;
  PUSH(reader->arena, reader->bindings, (Binding){name, .dim = reader->depth++});
  reader->is_in_while |= model.loop == LOOP_WHILE;
  around = KEEP(reader->arena, plain_set(isl_set_intersect(set_at_depth(COPY(around), reader->depth), COPY(range))));
  const Scope *body = read_block(parser, line.indent, around);
  reader->bindings.count = bindings, reader->is_in_while = was_in_while, reader->depth--, reader->line = line;

  if (!body) fail_at(reader, start, "this loop is empty; its body must be indented further");
  if (!model.trips)
    model.trips = estimate_trips(scope_tasklets(reader->state, body), reader->depth, model.loop == LOOP_WHILE);
  return scope_loop(reader->state, &model, reader->depth, body);
}

/* ---- States ---- */

/* A value is named for the tasklet that follows. */
static const Scope *read_named_values(Reader *reader, isl_set *around) {
  int bindings = reader->bindings.count, indent = reader->line.indent;
  while (accept_keyword(reader, "let")) {
    const char *name = read_new_name(reader);
    expect(reader, "=");
    PUSH(reader->arena, reader->bindings, (Binding){name, .value = read_expr(reader)});
    expect_end(reader);
    if (next_indent(reader) != indent) fail_at(reader, reader->at, "a tasklet must follow, at the same indentation");
    begin_line(reader);
  }
  const Scope *tasklet = read_tasklet(reader, around);
  reader->bindings.count = bindings;
  return tasklet;
}

static void validate_nest(Reader *reader, const Scope *nest, const char *start) {
  reader->state->root = nest;
  const char *problem = state_validate(reader->state);
  if (problem) fail_at(reader, start, "in this nest, %s", problem);
}

/* The lines that are indented further than `outer_indent`. */
static const Scope *read_block(Parser *parser, int outer_indent, isl_set *around) {
  Reader *reader = parser->reader;
  ScopeList items = {0};
  for (int indent = next_indent(reader); next_indent(reader) > outer_indent;) {
    begin_line(reader);
    const char *start = here(reader);
    if (reader->line.indent != indent) fail_at(reader, start, "this line is not indented like any that it can follow");
    if (accept_declaration(reader)) {
      expect_end(reader);
      continue;
    }
    if (!reader->depth) around = KEEP(reader->arena, state_universe(reader->state, 0));
    Scope model = {.location = location_here(reader)};
    bool is_loop = accept_loop_word(reader, &model);
    PUSH(reader->arena, items, is_loop ? read_loop(parser, model, around, start) : read_named_values(reader, around));
    if (is_loop && !reader->depth) validate_nest(reader, items.items[items.count - 1], start);
  }
  return scope_sequence(reader->state, items);
}

/* Its lines are those that are indented further than the current one. */
static State *read_state(Reader *reader, const char *function) {
  const State *model = reader->model;
  State *state = reader->state = state_create(reader->arena, model->isl, model->options, model->target);
  state->function = function;
  state->location = (Location){reader->path, reader->line.number, 1, NULL};
  state->first_loop = PLAIN_STATE.first_loop;
  state->may_use_stack = PLAIN_STATE.may_use_stack;
  reader->bindings.count = 0, reader->fast_math = 0;
  budget_limit(state->isl, budget_spent(state->isl) + DEFAULT_BUDGET);
  state->lifted = state->root = read_block(&(Parser){.reader = reader}, reader->line.indent, NULL);
  /* New names must differ from these. */
  EACH(container, state->containers) state_unique_name(state, container->name);
  return state;
}

/* ---- Graphs ---- */

static bool is_outline_next(Reader *reader) {
  begin_line(reader);
  reader->next--;
  return accept_keyword(reader, "state") || accept(reader, "opaque:");
}

static OutlineNode read_outline_node(Reader *reader, const char *function) {
  OutlineNode node = {0};
  if (accept(reader, "opaque:")) return node.opaque = rest_of_line(reader), node;
  if (!accept(reader, "state")) fail_expected(reader, "'state' or 'opaque:'");
  int index = read_count(reader, 0, INT32_MAX);
  if (accept(reader, "(line")) {
    node.location.line = read_count(reader, 1, INT32_MAX);
    expect(reader, ")");
  }
  expect_end(reader);
  node.state = read_state(reader, function);
  node.state->index = index;
  return node;
}

static void read_outline(Reader *reader, Sdfg *graph, int outer_indent, int nesting) {
  descend(reader);
  for (int indent = next_indent(reader); next_indent(reader) > outer_indent;) {
    begin_line(reader);
    if (reader->line.indent != indent)
      fail_at(reader, here(reader), "this line is not indented like any that it can follow");
    OutlineNode node = read_outline_node(reader, graph->function);
    node.nesting = nesting;
    PUSH(reader->arena, graph->outline, node);
    read_outline(reader, graph, indent, nesting + 1);
  }
  reader->nesting--;
}

/* The name of a C++ function may hold blanks, but that of a pass holds none. */
static void read_heading(Reader *reader, ParsedGraph *parsed) {
  expect(reader, "sdfg");
  if (is_at_end(reader)) fail_expected(reader, "the name of a function");
  const char *name = rest_of_line(reader), *after = strstr(name, " after ");
  parsed->after = after && !strchr(after + strlen(" after "), ' ') ? after + strlen(" after ") : NULL;
  parsed->graph.function = parsed->after ? arena_format(reader->arena, "%.*s", (int)(after - name), name) : name;
}

static ParsedGraph *read_graph(Reader *reader) {
  ParsedGraph *parsed = NEW(reader->arena, ParsedGraph);
  begin_line(reader);
  Line heading = reader->line;
  read_heading(reader, parsed);
  parsed->is_bare = next_indent(reader) <= heading.indent || !is_outline_next(reader);
  reader->line = heading, reader->at = heading.text;
  if (parsed->is_bare)
    PUSH(reader->arena, parsed->graph.outline, (OutlineNode){.state = read_state(reader, parsed->graph.function)});
  else
    read_outline(reader, &parsed->graph, heading.indent, 0);
  return parsed;
}

const char *parse_graphs(const State *model, const char *path, const char *text, size_t length,
                         ParsedGraphList *graphs) {
  Reader *reader = NEW(model->arena, Reader);
  reader->arena = model->arena, reader->model = model, reader->path = path;
  if (setjmp(reader->escape)) return reader->error;
  split_lines(reader, text, length);
  while (next_indent(reader) >= 0) PUSH(reader->arena, *graphs, read_graph(reader));
  return NULL;
}
