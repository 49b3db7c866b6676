/* A state as DOT, drawn as SDFGs usually are: containers are ovals, tasklets octagons, and a loop lies between two
 * trapezoids, through which its memlets pass. */
#include "page.h"
#include "sluice/traffic.h"

typedef struct {
  Report *report;
  State *state;
  const Scope *root;
  Text text;
  int nodes, arrows;
  const char *counters[MAX_DEPTH];
  Allowance allowance;
} Drawing;

/* The nodes at which a scope's memlets arrive and leave. */
typedef struct {
  int in, out;
} Ends;

/* Breaks the text at blanks, and cuts it off after a few lines. The tooltip has all of it. */
static const char *wrap(Arena *arena, const char *text, int most_lines) {
  enum { WIDTH = 22 };
  Text result = {.arena = arena};
  for (int column = 0, lines = 1, brackets = 0; *text; text++) {
    brackets += (*text == '[') - (*text == ']');
    bool breaks = *text == ' ' && column > (brackets ? WIDTH + WIDTH / 2 : WIDTH);
    if (breaks && lines++ == most_lines) return arena_format(arena, "%s ...", result.data);
    column = breaks ? 0 : column + 1;
    text_add(&result, "%c", breaks ? '\n' : *text);
  }
  return text_string(&result);
}

static int add_node(Drawing *drawing, const char *label, const char *style, Location location) {
  Arena *arena = drawing->state->arena;
  text_add(&drawing->text, "    n%d [label=\"%s\", tooltip=\"%s\", class=\"%s\", %s];\n", ++drawing->nodes,
           escape_dot(arena, wrap(arena, label, 3)), escape_dot(arena, label),
           location_class(drawing->report, location), style);
  return drawing->nodes;
}

static int add_container(Drawing *drawing, const Container *container) {
  const char *style = container->storage == STORAGE_TRANSIENT
                          ? "shape=ellipse, style=\"filled,dashed\", fillcolor=\"#fff3d6\""
                          : "shape=ellipse, penwidth=2";
  return add_node(drawing, container->name, style, container->location);
}

/* The elements in the box around a subset. Where that varies, the most that there can be. */
static const char *format_volume(Drawing *drawing, isl_map *relation) {
  State *state = drawing->state;
  Text text = {.arena = state->arena};
  bool is_bound = false;
  for (int d = 0; d < isl_map_dim(relation, isl_dim_out); d++) {
    isl_pw_aff *extent = relation_extent(state, relation, d);
    if (!extent) return "dynamic";
    const char *factor = format_index(state, extent, drawing->counters);
    int64_t most;
    if (isl_pw_aff_n_piece(extent) > 1 && val_to_int(isl_pw_aff_max_val(COPY(extent)), &most)) {
      factor = arena_format(state->arena, "%lld", (long long)most);
      is_bound = true;
    }
    if (strcmp(factor, "1") != 0)
      text_add(&text, strchr(factor, ' ') && *factor != '(' ? "%s(%s)" : "%s%s", text.length ? "*" : "", factor);
  }
  return arena_format(state->arena, "%s%s", is_bound ? "up to " : "", text.length ? text.data : "1");
}

static void add_memlet(Drawing *drawing, int from, int to, const Scope *scope, const Container *container,
                       bool is_write) {
  State *state = drawing->state;
  Arena *arena = state->arena;
  const char *subset = subset_within(&drawing->allowance, scope, container, is_write, drawing->counters);
  if (scope->tasklet) {
    Text exact = {.arena = arena};
    MemletList memlets = {0};
    EACH(node, scope->tasklet->nodes)
      if (!is_write && node->memlet && node->memlet->container == container) PUSH(arena, memlets, node->memlet);
    if (is_write) PUSH(arena, memlets, scope->tasklet->write);
    if (memlets.count == 1) text_add(&exact, "%s", format_memlet(state, memlets.items[0], drawing->counters));
    if (exact.length) subset = exact.data;
  }
  if (!subset) subset = container->name;
  const char *volume =
      format_volume(drawing, scope_relation(state, scope, container, scope->depth, is_write ? USE_WRITE : USE_READ));
  const char *label = scope->tasklet && !strchr(subset, ':')
                          ? wrap(arena, subset, 2)
                          : arena_format(arena, "%s\nvolume %s", wrap(arena, subset, 2), wrap(arena, volume, 1));
  bool is_special = is_write && scope->tasklet && (scope->tasklet->update || scope->tasklet->predicate);
  drawing->arrows++;
  text_add(&drawing->text, "    n%d -> n%d [label=\"%s\", labeltooltip=\"%s\"%s];\n", from, to,
           escape_dot(arena, label), escape_dot(arena, arena_format(arena, "%s, volume %s", subset, volume)),
           is_special ? ", style=dashed" : "");
}

/* A transient that only one loop uses is drawn inside it. */
static bool is_inside(Drawing *drawing, const Scope *scope, const Container *container) {
  return scope->kind == SCOPE_LOOP && container->storage == STORAGE_TRANSIENT &&
         !scope_uses(scope_replace(drawing->state, drawing->root, scope, NULL), container);
}

static Ends draw_scope(Drawing *drawing, const Scope *scope);

static bool is_used_later(ScopeList items, int index, const Container *container) {
  for (int i = index + 1; i < items.count; i++)
    if (scope_uses(items.items[i], container)) return true;
  return false;
}

/* Connects the items of a loop, or those of the state if `loop` is null. */
static void draw_items(Drawing *drawing, ScopeList items, const Scope *loop, Ends around) {
  State *state = drawing->state;
  int *latest = NEW_ARRAY(state->arena, int, state->containers.count);
  for (int i = 0; i < items.count; i++) {
    const Scope *item = items.items[i];
    Ends ends = draw_scope(drawing, item);
    bool is_fed = false, is_drained = false;
    ContainerList containers = scope_containers(state, item);
    EACH(container, containers) {
      if (is_inside(drawing, item, container)) continue;
      bool is_own = !loop || is_inside(drawing, loop, container);
      int *node = &latest[container->index];
      if (scope_reads(item, container)) {
        is_fed |= *node || !is_own;
        if (!*node && is_own) *node = add_container(drawing, container);
        add_memlet(drawing, *node ? *node : around.in, ends.in, item, container, false);
      }
      if (!scope_writes(item, container)) continue;
      bool has_node = is_own || is_used_later(items, i, container);
      int earlier = scope_reads(item, container) ? 0 : *node;
      if (earlier) text_add(&drawing->text, "    n%d -> n%d [style=dotted];\n", earlier, ends.in);
      *node = has_node ? add_container(drawing, container) : 0;
      add_memlet(drawing, ends.out, has_node ? *node : around.out, item, container, true);
      bool is_last = true;
      for (int later = i + 1; later < items.count; later++) is_last &= !scope_writes(items.items[later], container);
      if (has_node && !is_own && is_last) text_add(&drawing->text, "    n%d -> n%d;\n", *node, around.out);
      is_drained |= !is_own || is_used_later(items, i, container);
    }
    /* Empty memlets keep a node within its loop. */
    if (loop && !is_fed)
      text_add(&drawing->text, "    n%d -> n%d [style=dotted, arrowhead=none];\n", around.in, ends.in);
    if (loop && !is_drained)
      text_add(&drawing->text, "    n%d -> n%d [style=dotted, arrowhead=none];\n", ends.out, around.out);
  }
}

static Ends draw_scope(Drawing *drawing, const Scope *scope) {
  State *state = drawing->state;
  const Tasklet *tasklet = scope->tasklet;
  if (tasklet) {
    begin_item(state);
    const char *label =
        tasklet->write ? end_item(state, format_expr(state, tasklet->value, drawing->counters)) : "break";
    if (tasklet->predicate)
      label =
          arena_format(state->arena, "if (%s) %s", format_expr(state, tasklet->predicate, drawing->counters), label);
    int node = add_node(drawing, label, "shape=octagon, margin=\"0.02,0.02\"", tasklet->location);
    return (Ends){node, node};
  }
  const char *word = word_within(&drawing->allowance, scope), *name = loop_label(state, drawing->root, scope);
  const char *range =
      scope_is_lanes(scope)
          ? arena_format(state->arena, "0:%d", scope->lanes)
          : end_item(state, format_range(state, loop_domain_around(state, scope), scope->depth, drawing->counters));
  const char *color = !strcmp(word, "loop") || !strcmp(word, "while") ? "#f8d9d4"
                      : !strcmp(word, "map")                          ? "#d7ecd2"
                                                                      : "#e2dbf5";
  const char *style = arena_format(state->arena, "margin=0, fillcolor=\"%s\", shape=", color);
  Ends ends;
  ends.in = add_node(drawing, arena_format(state->arena, "%s %s = %s", word, name, range),
                     arena_format(state->arena, "%strapezium", style), scope->location);
  ends.out = add_node(drawing, name, arena_format(state->arena, "%sinvtrapezium, width=1.2", style), scope->location);
  drawing->counters[scope->depth] = name;
  draw_items(drawing, scope->children, scope, ends);
  return ends;
}

const char *format_dot(Report *report, State *state, const Scope *root, const char *title, int *size) {
  Drawing drawing = {report, state, root, .text = {.arena = state->arena}, .allowance = allowance_for_graph(state)};
  text_add(
      &drawing.text,
      "digraph sdfg {\n"
      "  graph [fontname=Helvetica, fontsize=11, ranksep=0.18, nodesep=0.25, nslimit=20, mclimit=0.5, bgcolor=none];\n"
      "  node [fontname=Helvetica, fontsize=11, height=0.3, width=0.5, style=filled, fillcolor=white];\n"
      "  edge [fontname=Helvetica, fontsize=9, arrowsize=0.6, color=\"#55606e\", fontcolor=\"#26496d\"];\n"
      "  subgraph cluster_state {\n"
      "    graph [label=\"%s\", labeljust=l, style=filled, fillcolor=\"#eef4fb\", color=\"#a9c1dd\"];\n",
      escape_dot(state->arena, title));
  if (!root) add_node(&drawing, "nothing is left to run", "shape=plaintext", state->location);
  draw_items(&drawing, scope_items(state, root), NULL, (Ends){0});
  text_add(&drawing.text, "  }\n}\n");
  *size = MAX(drawing.nodes, drawing.arrows);
  return drawing.text.data;
}
