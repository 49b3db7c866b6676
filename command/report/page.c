/* The page for a whole build. It is plain HTML, with no script. */
#include "report.h"
#include "sluice/report_escape.h"

/* page.css, which the build turns into an array. */
extern const unsigned char command_page_css[];

enum { OPEN_SOURCES = 3, ROWS_WITH_SOURCE = 100, MOST_SOURCE_LINES = 40 };

static const char *html(const char *text) { return escape_html(lasting(), text); }

static const char *status_class(Status status) { return replace_all(status_name(status), " ", "-"); }

static void add_findings(Text *page, const char *kind, const char *label, Findings findings) {
  EACH(finding, findings) {
    text_add(page, "<li class=\"%s\"><span>%s</span> %s", kind, label, html(finding.text));
    if (*finding.remedy) text_add(page, "<li class=\"remedy\"><span>Remedy</span> %s", html(finding.remedy));
    text_add(page, "\n");
  }
}

static Strings lines_of(const Project *project, const char *path) {
  static Table files;
  Strings *lines = table_get(&files, path);
  if (lines) return *lines;
  lines = MAKE(Strings);
  /* A generated source is in the copy only. */
  *lines = split_lines(read_text(exists(path) ? path : format("%s%s", project->mirror.prefix, path)));
  table_put(lasting(), &files, path, lines);
  return *lines;
}

static void add_source(Text *page, const Summary *summary, const Loop *loop, bool is_open) {
  Strings lines = lines_of(summary->project, loop->place.path);
  int end = MIN(loop->last_line, lines.count), last = MIN(end, loop->place.line + MOST_SOURCE_LINES - 1);
  if (last < loop->place.line) return;
  text_add(page, "<details%s><summary>Source</summary><pre>", is_open ? " open" : "");
  for (int line = loop->place.line; line <= last; line++)
    text_add(page, "<span>%5d</span> %s\n", line, html(lines.items[line - 1]));
  if (last < end) text_add(page, "<span>    …</span> up to line %d\n", end);
  text_add(page, "</pre></details>");
}

static void add_share(Text *page, const Summary *summary, double share) {
  if (summary->profile.runs)
    text_add(page, "<td class=\"share\">%.1f%%<div style=\"width:%.1f%%\"></div>", 100 * share, 100 * share);
}

static void add_details(Text *page, const Summary *summary, const Row *row) {
  text_add(page, "<td><ul>\n");
  add_findings(page, "done", row->status == REFUSED ? "Prepared" : "Done", row->rewrites);
  add_findings(page, "why", row->rewrites.count ? "Missed" : "Why", row->obstacles);
  if (row->around.count)
    add_findings(page, "why", format("Around it, line %d", row->nest->around->loop.place.line),
                 (Findings){row->around.items, 1, 0});
  if (*describe_parts(summary, row))
    text_add(page, "<li class=\"parts\"><span>In its inner loops</span> %s\n", describe_parts(summary, row));
  if (row->status == UNSEEN) text_add(page, "<li class=\"why\"><span>Why</span> %s\n", why_unseen(row));
  EACH(region, row->guards)
    text_add(page, "<li class=\"guard\"><span>G%s</span> %s\n", html(name_guard(row, region) + 1),
             html(describe_tally(&region->tally)));
  if (row->status == REWRITTEN && summary->profile.runs && !row->guards.count)
    text_add(page, "<li class=\"guard\"><span>Guard</span> the run does not reach it\n");
  text_add(page, "</ul>");
}

static void add_row(Text *page, const Summary *summary, int index) {
  const Row *row = &summary->rows.items[index];
  text_add(page, "<tr class=\"%s\">", status_class(row->status));
  add_share(page, summary, row->share);
  text_add(page, "<td class=\"loop\">%s<br><code>%s</code>",
           row->page ? format("<a href=\"%s\">%s</a>", html(row->page), html(row->place)) : html(row->place),
           html(row->nest->loop.function));
  if (row->caller) text_add(page, "<br>inlined into <code>%s</code>", html(row->caller));
  text_add(page, "<td class=\"result\"><b>%s</b>", status_name(row->status));
  add_details(page, summary, row);
  if (index < ROWS_WITH_SOURCE) add_source(page, summary, &row->nest->loop, index < OPEN_SOURCES && row->share > 0);
  text_add(page, "\n");
}

static void add_rows(Text *page, const Summary *summary, int first, int end) {
  text_add(page, "<table class=\"loops\"><thead><tr>%s<th class=\"loop\">Loop<th class=\"result\">Result<th></thead>\n",
           summary->profile.runs ? "<th class=\"share\">Share" : "");
  for (int i = first; i < end; i++) add_row(page, summary, i);
  text_add(page, "</table>\n");
}

static void add_loops(Text *page, const Summary *summary) {
  int all = summary->rows.count, timed = 0;
  while (timed < all && (!summary->profile.runs || summary->rows.items[timed].share > 0)) timed++;
  text_add(page, "<h2>Loops</h2>\n");
  if (timed) add_rows(page, summary, 0, timed);
  if (!all) text_add(page, "<p>The project has no loops.</p>\n");
  if (timed == all) return;
  text_add(page, "<details class=\"cold\"><summary>%d nest%s in which no sample fell</summary>\n", all - timed,
           plural(all - timed));
  add_rows(page, summary, timed, all);
  text_add(page, "</details>\n");
}

static void add_totals(Text *page, const Summary *summary) {
  text_add(page, "<p class=\"totals\">");
  for (Status status = REWRITTEN; status <= UNSEEN; status++) {
    double share = 0;
    int count = 0;
    EACH(row, summary->rows)
      if (row.status == status) share += row.share, count++;
    if (count)
      text_add(page, "<span class=\"%s\"><b>%s</b> %d nest%s%s</span>\n", status_class(status), status_name(status),
               count, plural(count), summary->profile.runs ? format(", %.0f%% of the time", 100 * share) : "");
  }
  text_add(page, "</p>\n");
}

static void add_introduction(Text *page, const Summary *summary) {
  const Request *request = summary->request;
  const Profile *profile = &summary->profile;
  text_add(page, "<p>Built with Sluice by <code>%s</code>",
           html(request->build ? request->build : short_path(request->database)));
  if (profile->runs)
    text_add(page,
             ", and run by <code>%s</code>, which takes %s of processor time. The shares come from %d samples "
             "in %d run%s. A nest's share includes the functions without loops that it calls.</p>\n",
             html(request->run), format_seconds(profile->seconds / profile->runs), profile->samples, profile->runs,
             plural(profile->runs));
  else
    text_add(page, ". Give <code>--run</code> to rank the loops by their time, and to count their guards.</p>\n");
  add_totals(page, summary);
}

static void add_elsewhere(Text *page, const Summary *summary) {
  enum { SHOWN = 10 };
  if (!summary->ranking.elsewhere.count) return;
  text_add(page, "<h2>Outside the project's loops</h2>\n<table class=\"elsewhere\">\n");
  for (int i = 0; i < MIN(summary->ranking.elsewhere.count, SHOWN); i++) {
    Elsewhere part = summary->ranking.elsewhere.items[i];
    text_add(page, "<tr>");
    add_share(page, summary, part.seconds / summary->profile.seconds);
    text_add(page, "<td><code>%s</code>\n", html(part.function));
  }
  text_add(page, "</table>\n");
}

const char *format_page(const Summary *summary) {
  Text page = new_text();
  const char *name = html(base_name(current_folder()));
  text_add(
      &page,
      "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
      "<meta name=\"viewport\" content=\"width=device-width\"><title>Sluice: %s</title>\n<style>\n%s</style></head>\n"
      "<body><header><h1>Sluice <small>%s</small></h1></header><main>\n",
      name, (const char *)command_page_css, name);
  add_introduction(&page, summary);
  add_loops(&page, summary);
  add_elsewhere(&page, summary);
  text_add(&page, "<h2>The graphs of each file</h2>\n<ul class=\"files\">\n");
  EACH(file, summary->pages) text_add(&page, "<li><a href=\"%s\">%s</a>\n", html(file.page), html(file.source));
  text_add(&page, "</ul></main></body></html>\n");
  return text_string(&page);
}
