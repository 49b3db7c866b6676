/* The HTML page of one source file. */
#include "page.h"
#include "sluice/script.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

/* Graphviz takes too long for larger graphs, and nobody could read them. */
enum { MAX_DRAWN_SIZE = 200 };

static const char *file_word(Arena *arena, const char *name) {
  char *word = arena_alloc(arena, 61);
  for (int i = 0; i < 60 && name[i]; i++)
    word[i] = isalnum((unsigned char)name[i]) || (i && name[i] == '.') ? name[i] : '_';
  return word;
}

Report *report_create(Arena *arena, const char *folder, const char *source) {
  char here[4096];
  const char *path = *source != '/' && getcwd(here, sizeof here) ? arena_format(arena, "%s/%s", here, source) : source;
  uint64_t hash = 14695981039346656037U;
  for (const char *c = path; *c; c++) hash = (hash ^ (unsigned char)*c) * 1099511628211U;
  const char *name = strrchr(source, '/') ? strrchr(source, '/') + 1 : source;
  Report *report = NEW(arena, Report);
  *report = (Report){arena, source, folder,
                     .stem = arena_format(arena, "%s-%08x", file_word(arena, name), (unsigned)(hash ^ hash >> 32))};
  report->index.arena = report->body.arena = report->script.arena = arena;
  prepare_folder(report);
  return report;
}

/* Each part of the page gets a budget of its own, so a large graph costs only its own labels. */
static void renew_budget(State *state) {
  budget_limit(state->isl, budget_spent(state->isl) + state->options->budget / 4);
}

static void print_graph(Report *report, State *state, Snapshot snapshot, int step) {
  Arena *arena = state->arena;
  Text *body = &report->body, text = {.arena = arena};
  int size;
  const char *dot = format_dot(report, state, snapshot.root, arena_format(arena, "state %d", state->index), &size);
  const char *name = arena_format(arena, "%s/%d-%s-region%d%s-%02d-%s.dot", report->stem, report->functions,
                                  file_word(arena, state->function), state->first_loop,
                                  state->version    ? file_word(arena, state->version)
                                  : state->is_alone ? "alone"
                                                    : "",
                                  step, file_word(arena, snapshot.pass));
  const char *path = write_report_file(report, name, dot);
  const char *svg = size <= MAX_DRAWN_SIZE ? run_graphviz(report, arena, path) : NULL;
  print_state(&text, state, snapshot.root, 0);
  text_add(body, "<div class=\"step\" data-pass=\"%s\">\n", escape_html(arena, snapshot.pass));
  if (svg) text_add(body, "<div class=\"graph\">%s</div>\n", svg);
  if (!svg && !report->lacks_graphviz) text_add(body, "<p class=\"note\">This graph is too large to be drawn.</p>\n");
  text_add(body, "<details%s><summary>As text, or <a href=\"%s\">as DOT</a></summary><pre>%s</pre></details>\n</div>\n",
           svg ? "" : " open", name, escape_html(arena, text_string(&text)));
}

static void print_graphs(Report *report, State *state) {
  Text *body = &report->body;
  text_add(body, "<div class=\"pane before\"><h4>Before</h4>\n");
  print_graph(report, state, (Snapshot){"lifted", state->lifted}, 0);
  text_add(body, "</div>\n<div class=\"pane after\"><h4>After</h4>\n");
  int count = state->is_lowered ? state->history.count : 0;
  for (int i = 0; i < count; i++) print_graph(report, state, state->history.items[i], i + 1);
  if (!state->is_lowered)
    text_add(body, "<p class=\"note\">The original code stays.</p>\n");
  else if (!count || state->history.items[count - 1].root != state->root)
    print_graph(report, state, (Snapshot){"final", state->root}, count + 1);
  text_add(body, "</div>\n");
}

static void print_row(Report *report, Location location, const char *kind, const char *name, const char *message) {
  Arena *arena = report->arena;
  text_add(&report->body, "<tr class=\"%s %s\"><td>%s</td><td>%s</td><td>%s</td></tr>\n", kind,
           location_class(report, location), location.line ? arena_format(arena, "line %d", location.line) : "", name,
           escape_html(arena, message));
}

static void print_remarks(Report *report, RemarkList remarks, const char *title, unsigned kinds) {
  static const char *const words[] = {"passed", "missed", "analysis", "warning", "error"};
  int count = 0;
  EACH(remark, remarks) {
    if (!(kinds & 1U << remark.kind)) continue;
    if (!count++) text_add(&report->body, "<div><h4>%s</h4><table class=\"remarks\">\n", title);
    print_row(report, remark.location, words[remark.kind], remark.name, remark.message);
  }
  if (count) text_add(&report->body, "</table></div>\n");
}

static void print_all_remarks(Report *report, RemarkList remarks) {
  print_remarks(report, remarks, "Faults", 1U << REMARK_WARNING | 1U << REMARK_ERROR);
  print_remarks(report, remarks, "Rewrites", 1U << REMARK_PASSED);
  print_remarks(report, remarks, "Missed", 1U << REMARK_MISSED);
}

static void print_guard(Report *report, State *state) {
  int count = 0;
  renew_budget(state);
  EACH(check, state->checks) {
    if (!*check->failure) continue;
    const char *detail =
        check->violation            ? arena_format(state->arena, ": %s", format_set(state, check->violation, NULL))
        : check->kind == CHECK_WORK ? arena_format(state->arena, ": fewer than %lld iterations", (long long)check->low)
        : check->may_coincide       ? ", without being the same array"
                                    : "";
    if (!count++)
      text_add(&report->body, "<div><h4>The guard takes the original code if</h4><table class=\"remarks\">\n");
    print_row(report, check->location, "check", "", arena_format(state->arena, "%s%s", check->failure, detail));
  }
  if (count) text_add(&report->body, "</table></div>\n");
}

static LocationList locations_in(State *state) {
  Arena *arena = state->arena;
  LocationList locations = {0};
  PUSH(arena, locations, state->location);
  ScopeList loops = scope_loops(state, state->lifted);
  TaskletList tasklets = scope_tasklets(state, state->lifted);
  ContainerList containers = scope_containers(state, state->lifted);
  EACH(loop, loops) PUSH(arena, locations, loop->location);
  EACH(tasklet, tasklets) PUSH(arena, locations, tasklet->location);
  EACH(container, containers) PUSH(arena, locations, container->location);
  return locations;
}

static void print_region(Report *report, State *state) {
  Text *body = &report->body;
  text_add(body, "<%s class=\"region\"><%s>%s <small>%s</small></%s>\n", state->is_alone ? "details" : "div",
           state->is_alone ? "summary" : "h3", state_heading(state),
           state->version
               ? escape_html(state->arena, arena_format(state->arena, "a version for when %s", state->version))
           : state->is_alone   ? "one nest by itself, for when the arrays overlap or the whole region fails"
           : state->is_lowered ? "generated anew"
                               : "left alone",
           state->is_alone ? "summary" : "h3");
  text_add(body, "<div class=\"facts\"><div class=\"model\"><h4>The model</h4><script type=\"application/json\">");
  renew_budget(state);
  print_model(body, state);
  text_add(body, "</script></div>\n");
  print_all_remarks(report, state->remarks);
  if (state->is_lowered) print_guard(report, state);
  text_add(body, "</div>\n<div class=\"panes\"><div class=\"pane source\"><h4>Source</h4>\n");
  print_source(report, state->arena, locations_in(state));
  text_add(body, "</div>\n");
  print_graphs(report, state);
  text_add(body, "</div></%s>\n", state->is_alone ? "details" : "div");
}

/* The state machine: the states, and what stands between them. */
static void print_outline(Report *report, const Sdfg *graph) {
  Arena *arena = report->arena;
  if (graph->outline.count < 2 && !graph->opaque_loops) return;
  text_add(&report->body, "<div><h4>Control flow</h4><table class=\"remarks\">\n");
  EACH(node, graph->outline) {
    const char *what =
        node.state ? arena_format(arena, "state %d: %s", node.state->index, state_heading(node.state)) : node.opaque;
    print_row(report, node.location, "outline", node.state ? "dataflow" : "opaque",
              arena_format(arena, "%*s%s", 4 * node.nesting, "", what));
  }
  text_add(&report->body, "</table></div>\n");
}

void report_function(Report *report, const Sdfg *graph, State *const *states, int count) {
  Arena *arena = report->arena;
  Text *body = &report->body, sections = {.arena = arena};
  const char *name = escape_html(arena, graph->function);
  bool is_changed = false;
  for (int i = count - 1; i >= 0; i--) {
    print_section(&sections, states[i]);
    is_changed |= states[i]->is_lowered;
  }
  report->functions++;
  text_add(&report->index, "<a href=\"#f%d\" class=\"%s\">%s</a>\n", report->functions, is_changed ? "changed" : "same",
           name);
  text_add(body, "<section id=\"f%d\"><h2>%s</h2>\n<div class=\"facts\">", report->functions, name);
  print_outline(report, graph);
  print_all_remarks(report, graph->remarks);
  text_add(body, "</div>\n");
  LocationList opaque = {0};
  EACH(node, graph->outline)
    if (!node.state) PUSH(arena, opaque, node.location);
  if (graph->opaque_loops) {
    text_add(body, "<details class=\"source\"><summary>The source of the opaque parts</summary>\n");
    print_source(report, arena, opaque);
    text_add(body, "</details>\n");
  }
  for (int is_alone = 0; is_alone < 2; is_alone++)
    for (int i = count - 1; i >= 0; i--)
      if (states[i]->is_alone == is_alone) print_region(report, states[i]);
  if (sections.length && !graph->is_beyond_scripts) {
    const char *script = arena_format(arena, "\nfunction %s\n%s", quote_name(arena, graph->function), sections.data);
    text_add(&report->script, "%s", script);
    text_add(body, "<h4>The schedule, as a script for -sluice-script</h4><pre class=\"script\">sluice %d\n%s</pre>\n",
             SCRIPT_VERSION, escape_html(arena, script));
  }
  text_add(body, "</section>\n");
}

const char *report_finish(Report *report) {
  Arena *arena = report->arena;
  Text page = {.arena = arena};
  const char *source = escape_html(arena, report->source);
  text_add(
      &page,
      "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
      "<meta name=\"viewport\" content=\"width=device-width\"><title>Sluice: %s</title>\n<style>\n%s</style></head>\n"
      "<body><header><h1>Sluice <small>%s</small></h1><nav>\n%s</nav></header>\n",
      source, (const char *)report_page_css, source, text_string(&report->index));
  if (report->lacks_graphviz)
    text_add(&page, "<p class=\"note\">The graphs are shown as text. To have them drawn, install Graphviz "
                    "(apt-get install graphviz), so that dot is on the path, and compile again.</p>\n");
  if (!report->functions)
    text_add(&page, "<p class=\"note\">No function in this file has loops that could gain.</p>\n");
  text_add(&page, "%s<script>\n%s</script></body></html>\n", text_string(&report->body), (const char *)report_page_js);
  write_report_file(report, arena_format(arena, "%s.html", report->stem), page.data);
  write_report_file(report, arena_format(arena, "%s.sluice", report->stem),
                    arena_format(arena, "sluice %d\n%s", SCRIPT_VERSION, text_string(&report->script)));
  return report->error;
}
