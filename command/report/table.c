/* The short form of the report, for a terminal. */
#include "report.h"

enum { INDENT = 8, MOST_FINDINGS = 3, LONGEST_NAME = 40 };

/* A C++ name is known well enough without its parameters. */
static const char *short_name(const char *function) {
  const char *open = *function ? strchr(function + 1, '(') : NULL;
  int length = open ? (int)(open - function) : (int)strlen(function);
  return length > LONGEST_NAME ? format("…%.*s", LONGEST_NAME, function + length - LONGEST_NAME)
                               : format("%.*s", length, function);
}

static void print_detail(const char *label, const char *text) {
  printf("%*s%s: %s\n", INDENT, "", printable(label), printable(text));
}

static void print_findings(const char *label, Findings findings, int most) {
  for (int i = 0; i < MIN(findings.count, most); i++) {
    bool is_cut = i == most - 1 && findings.count > most;
    print_detail(label,
                 format("%s%s", findings.items[i].text, is_cut ? format(" (and %d more)", findings.count - most) : ""));
    if (*findings.items[i].remedy) print_detail("remedy", findings.items[i].remedy);
  }
}

static void print_row(const Summary *summary, const Row *row, int width) {
  printf("%6s  %-*s  %-11s  %s%s\n", summary->profile.runs ? format("%.1f%%", 100 * row->share) : "-", width,
         printable(row->place), status_name(row->status), printable(short_name(row->nest->loop.function)),
         row->caller ? format(", inlined into %s", printable(short_name(row->caller))) : "");
  print_findings(row->status == REFUSED ? "prepared" : "done", row->rewrites, MOST_FINDINGS);
  if (row->status != REWRITTEN && row->status != REFUSED) print_findings("why", row->obstacles, 1);
  if (*describe_parts(summary, row)) print_detail("in its inner loops", describe_parts(summary, row));
  if (row->status == UNSEEN) print_detail("why", why_unseen(row));
  if (row->status == NO_GAIN && row->around.count)
    print_findings(format("the loop around it, at line %d", row->nest->around->loop.place.line), row->around, 1);
  EACH(region, row->guards) {
    const char *guard = name_guard(row, region);
    print_detail(replace_all(guard, region->function, short_name(region->function)), describe_tally(&region->tally));
  }
}

static void print_rest(const Summary *summary, int shown) {
  double in_others = 0, outside = 0;
  for (int i = shown; i < summary->rows.count; i++) in_others += summary->rows.items[i].share;
  EACH(part, summary->ranking.elsewhere) outside += part.seconds / summary->profile.seconds;
  int others = summary->rows.count - shown;
  if (others)
    printf("%6s  in %d other nest%s\n", summary->profile.runs ? format("%.1f%%", 100 * in_others) : "-", others,
           plural(others));
  if (outside > 0)
    printf("%5.1f%%  outside the project's loops, most of it in %s\n", 100 * outside,
           printable(summary->ranking.elsewhere.items[0].function));
}

void print_table(const Summary *summary) {
  int shown = 0, width = (int)strlen("Loop");
  for (; shown < MIN(summary->rows.count, summary->request->rows); shown++) {
    if (summary->profile.runs && summary->rows.items[shown].share < 0.001) break;
    width = MAX(width, (int)strlen(summary->rows.items[shown].place));
  }
  progress_end();
  printf("%6s  %-*s  %-11s  %s\n", "Share", width, "Loop", "Result", "Function");
  for (int i = 0; i < shown; i++) print_row(summary, &summary->rows.items[i], width);
  print_rest(summary, shown);
  if (!summary->profile.runs) puts("\nGive --run COMMAND to rank the loops by their time, and to count their guards.");
  printf("\nThe page is %s, and its data %s.\n", printable(shell_word(path_in(summary->folder, "index.html"))),
         printable(shell_word(path_in(summary->folder, "report.json"))));
}
