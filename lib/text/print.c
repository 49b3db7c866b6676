/* The text form of the graph: the outline of a function, and the loops of each state. A tasklet's domain is the ranges
 * of the loops around it, cut down by its `where`. */
#include "printer.h"
#include "sluice/analysis.h"

typedef struct {
  Text *text;
  State *state;
  const Scope *root;
  const Glossary *glossary;
  const char *counters[MAX_DEPTH];
  Notation notation;
  Allowance allowance; /* For summaries. */
  uint64_t reserve;    /* What isl may still spend on hard ranges and tasklets, without which the text is no graph. */
  uint64_t began;
} Printer;

static void begin_essential(Printer *printer) {
  printer->began = budget_spent(printer->state->isl);
  begin_large_item(&(Allowance){printer->state, .end = printer->began + printer->reserve});
}

/* Tells whether isl had enough. What it spent is not charged to the summaries. */
static bool end_essential(Printer *printer) {
  uint64_t spent = MAX(budget_spent(printer->state->isl), printer->began) - printer->began;
  printer->reserve -= MIN(spent, printer->reserve);
  printer->allowance.end += spent;
  return strcmp(end_item(printer->state, ""), "?") != 0;
}

static void print_memlets(Printer *printer, const Scope *scope, bool written) {
  ContainerList containers = scope_containers(printer->state, scope);
  int count = 0;
  EACH(container, containers) {
    const char *subset = subset_within(&printer->allowance, scope, container, written, printer->counters);
    if (subset) text_add(printer->text, "%s%s", count++ ? ", " : written ? "  writes " : "  reads ", subset);
  }
}

static void print_tasklet(Printer *printer, const Tasklet *tasklet, isl_set *around, int indent) {
  Text *text = printer->text;
  Text assignment = {.arena = text->arena};
  begin_essential(printer);
  print_assignment(&assignment, &printer->notation, printer->glossary, tasklet, indent);
  if (end_essential(printer))
    text_add(text, "%s", assignment.data);
  else
    text_add(text, "%*s%s = ?", indent, "",
             tasklet->write ? spell_name(&printer->notation, tasklet->write->container, NULL) : "break");
  begin_essential(printer);
  const char *condition = spell_condition(&printer->notation, tasklet->domain, around);
  if (!end_essential(printer)) condition = "?";
  if (condition) text_add(text, "  where %s", condition);
  if (tasklet->update) {
    text_add(text, "  (%supdate", tasklet->may_commute ? "commuting " : "");
    if (tasklet->update != update_family(tasklet->value)) text_add(text, " by %s", operator_text(tasklet->update, 0));
    text_add(text, ")");
  }
  print_traits(text, &printer->notation, TASKLET_TRAITS, tasklet, &(Tasklet){0});
  text_add(text, "\n");
}

isl_set *loop_domain_around(State *state, const Scope *loop) {
  isl_set *around = isl_set_empty(state_space(state, loop->depth + 1));
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets) around = isl_set_union(around, set_at_depth(COPY(tasklet->domain), loop->depth + 1));
  return KEEP(state->arena, isl_set_coalesce(around));
}

/* Returns the points that its range and those around it admit. */
static isl_set *print_loop(Printer *printer, const Scope *loop, isl_set *around, int indent) {
  State *state = printer->state;
  const char *name =
      unused_name(printer->glossary, loop_label(state, printer->root, loop), printer->counters, loop->depth);
  const char *word = word_within(&printer->allowance, loop);
  isl_set *admitted;
  begin_essential(printer);
  const char *range = spell_range(&printer->notation, loop_domain_around(state, loop), loop->depth, &admitted);
  isl_set *inside = KEEP(state->arena, isl_set_intersect(set_at_depth(COPY(around), loop->depth + 1), COPY(admitted)));
  /* If the bounds are too hard to find, the tasklets must show them. */
  bool has_range = end_essential(printer);
  if (!has_range) inside = KEEP(state->arena, set_at_depth(COPY(around), loop->depth + 1));
  text_add(printer->text, "%*s%s %s = %s", indent, "", word, name, has_range ? range : ":");
  if (loop->domain_source) text_add(printer->text, " (%s)", loop->domain_source);
  begin_essential(printer);
  Scope plain = {.trips = estimate_trips(scope_tasklets(state, loop), loop->depth, loop->loop == LOOP_WHILE)};
  if (!end_essential(printer)) plain.trips = 0;
  print_traits(printer->text, &printer->notation, LOOP_TRAITS, loop, &plain);
  print_memlets(printer, loop, false);
  print_memlets(printer, loop, true);
  text_add(printer->text, "\n");
  printer->counters[loop->depth] = name;
  return inside;
}

static void print_scope(Printer *printer, const Scope *scope, isl_set *around, int indent) {
  begin_item(printer->state);
  if (scope->kind == SCOPE_TASKLET) print_tasklet(printer, scope->tasklet, around, indent);
  if (scope->kind == SCOPE_LOOP) around = print_loop(printer, scope, around, indent);
  EACH(child, scope->children) print_scope(printer, child, around, scope->kind == SCOPE_LOOP ? indent + 2 : indent);
}

void print_state(Text *text, State *state, const Scope *root, int indent) {
  begin_item(state);
  /* A summary can make a symbol of an extent, which must be declared before it. */
  TaskletList tasklets = scope_tasklets(state, root);
  EACH(tasklet, tasklets) {
    tasklet_accesses(state, tasklet);
    begin_item(state);
  }
  Printer printer = {text, state, root, glossary_of(state, root), .allowance = allowance_for_graph(state)};
  printer.notation = (Notation){state, printer.counters, &printer.glossary->names};
  printer.reserve = DEFAULT_BUDGET / 4;
  printer.allowance.names = printer.notation.names;
  print_declarations(text, printer.glossary, indent);
  if (root) print_scope(&printer, root, KEEP(state->arena, state_universe(state, 0)), indent);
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

void print_parsed_graph(Text *text, const ParsedGraph *parsed) {
  if (!parsed->is_bare) {
    print_sdfg(text, &parsed->graph);
    return;
  }
  State *state = parsed->graph.outline.items[0].state;
  text_add(text, "sdfg %s%s%s\n", state->function, parsed->after ? " after " : "", parsed->after ? parsed->after : "");
  print_state(text, state, state->root, 2);
}
