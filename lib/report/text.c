/* The text form of the graph. */
#include "sluice/analysis.h"
#include "sluice/report.h"

typedef struct {
  Text *text;
  State *state;
  const Scope *root;
  const char *counters[MAX_DEPTH];
  Allowance allowance;
} Printer;

static void print_memlets(Printer *printer, const Scope *scope, bool written) {
  ContainerList containers = scope_containers(printer->state, scope);
  int count = 0;
  EACH(container, containers) {
    const char *subset = subset_within(&printer->allowance, scope, container, written, printer->counters);
    if (subset) text_add(printer->text, "%s%s", count++ ? ", " : written ? "  writes " : "  reads ", subset);
  }
}

static void print_tasklet(Printer *printer, const Tasklet *tasklet, isl_set *around) {
  State *state = printer->state;
  const char *const *counters = printer->counters;
  if (tasklet->predicate)
    text_add(printer->text, "if (%s) ", end_item(state, format_expr(state, tasklet->predicate, counters)));
  if (tasklet->write) text_add(printer->text, "%s = ", end_item(state, format_memlet(state, tasklet->write, counters)));
  text_add(printer->text, "%s",
           tasklet->write ? end_item(state, format_expr(state, tasklet->value, counters)) : "break");
  begin_item(state);
  isl_set *narrower = KEEP(state->arena, isl_set_gist(COPY(tasklet->domain), COPY(around)));
  if (isl_set_plain_is_universe(narrower) != isl_bool_true)
    text_add(printer->text, "  where %s", end_item(state, format_set(state, narrower, counters)));
  if (tasklet->update) text_add(printer->text, "  (%s)", tasklet->may_commute ? "commuting update" : "update");
  text_add(printer->text, "\n");
}

isl_set *loop_domain_around(State *state, const Scope *loop) {
  isl_set *around = isl_set_empty(state_space(state, loop->depth + 1));
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets) around = isl_set_union(around, set_at_depth(COPY(tasklet->domain), loop->depth + 1));
  return KEEP(state->arena, isl_set_coalesce(around));
}

const char *loop_word(State *state, const Scope *loop) {
  if (loop->loop != LOOP_COUNTED)
    return loop->loop == LOOP_WHILE ? "while" : loop->loop == LOOP_VECTOR ? "vector" : "unrolled";
  if (loop->gang) return arena_format(state->arena, "%slanes(%d)", loop->is_threaded ? "threads " : "", loop->gang);
  return loop->is_threaded ? "threads" : loop_is_map(state, loop) ? "map" : "loop";
}

static void print_scope(Printer *printer, const Scope *scope, isl_set *around, int indent) {
  State *state = printer->state;
  begin_item(state);
  if (scope->kind != SCOPE_SEQUENCE) text_add(printer->text, "%*s", indent, "");
  if (scope->kind == SCOPE_TASKLET) print_tasklet(printer, scope->tasklet, around);
  if (scope->kind == SCOPE_LOOP) {
    const char *label = loop_label(state, printer->root, scope);
    const char *word = word_within(&printer->allowance, scope);
    isl_set *domain = loop_domain_around(state, scope);
    text_add(printer->text, "%s %s = %s", word, label,
             end_item(state, format_range(state, domain, scope->depth, printer->counters)));
    /* The range shows only what bounds the counter. The tasklets must show the rest. */
    isl_set *range = isl_set_drop_constraints_not_involving_dims(COPY(domain), isl_dim_set, scope->depth, 1);
    around = KEEP(state->arena, isl_set_intersect(set_at_depth(COPY(around), scope->depth + 1), range));
    if (scope->domain_source) text_add(printer->text, " (%s)", scope->domain_source);
    print_memlets(printer, scope, false);
    print_memlets(printer, scope, true);
    text_add(printer->text, "\n");
    printer->counters[scope->depth] = label;
    indent += 2;
  }
  EACH(child, scope->children) print_scope(printer, child, around, indent);
}

static void print_container(Text *text, State *state, const Container *container, int indent) {
  static const char *const words[] = {
      [STORAGE_MEMORY] = "array", [STORAGE_TRANSIENT] = "transient", [STORAGE_OUTPUT] = "output"};
  text_add(text, "%*s%s %s: %s", indent, "", words[container->storage], container->name,
           format_type(state, container->type));
  for (int d = 0; d < container->rank; d++) {
    const Poly *extent = container->fold[d] ? poly_constant(state->arena, container->fold[d]) : container->extent[d];
    if (!extent && d && container->storage == STORAGE_MEMORY)
      extent = poly_divide_exactly(state->arena, container->stride[d - 1], container->stride[d]);
    text_add(text, "[%s]", extent ? format_poly(state, extent) : "");
  }
  if (container->rows) text_add(text, " in rows");
  if (container->shares) text_add(text, " in the storage of %s", container->shares->name);
  text_add(text, "\n");
}

void print_state(Text *text, State *state, const Scope *root, int indent) {
  Text symbols = {.arena = state->arena};
  begin_item(state);
  EACH(symbol, state->symbols)
    if (symbol->id || symbol->kind == SYMBOL_LOAD)
      text_add(&symbols, "%s%s%s", symbols.length ? ", " : "", symbol->name,
               symbol->kind == SYMBOL_LOAD ? " (loaded)" : "");
  if (symbols.length) text_add(text, "%*ssymbols %s\n", indent, "", symbols.data);
  ContainerList containers = scope_containers(state, root);
  EACH(container, containers) print_container(text, state, container, indent);
  EACH(check, state->checks) {
    if (check->kind == CHECK_WORK || !*check->failure) continue;
    text_add(text, "%*sfalls back if %s", indent, "", check->failure);
    text_add(text, check->violation ? ": %s\n" : "%s\n",
             check->violation ? end_item(state, format_set(state, check->violation, NULL)) : "");
  }
  isl_set *context = KEEP(state->arena, isl_set_from_params(COPY(state->context)));
  if (root) print_scope(&(Printer){text, state, root, .allowance = allowance_for_graph(state)}, root, context, indent);
}

void print_sdfg(Text *text, const Sdfg *graph) {
  text_add(text, "sdfg %s\n", graph->function);
  EACH(node, graph->outline) {
    int indent = 2 + 2 * node.nesting;
    if (node.state)
      text_add(text, "%*sstate %d", indent, "", node.state->index);
    else
      text_add(text, "%*sopaque: %s", indent, "", node.opaque);
    if (node.location.line) text_add(text, " (line %d)", node.location.line);
    text_add(text, "\n");
    if (node.state) print_state(text, node.state, node.state->root, indent + 2);
  }
}
