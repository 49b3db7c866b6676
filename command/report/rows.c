/* Says of each nest what has become of it. */
#include "report.h"

const char *status_name(Status status) {
  static const char *const names[] = {[REWRITTEN] = "rewritten",
                                      [REFUSED] = "guard fails",
                                      [OBSTRUCTED] = "obstacle",
                                      [NO_GAIN] = "no gain",
                                      [UNSEEN] = "passed over"};
  return names[status];
}

static const char *format_times(double count) { return count == 1 ? "once" : format("%.0f times", count); }

const char *describe_tally(const Tally *tally) {
  Text text = new_text();
  double runs = tally->passed + tally->refused;
  text_add(&text, "passed %.0f of %.0f time%s", tally->passed, runs, plural(runs));
  EACH(refusal, tally->refusals) text_add(&text, "; %s, %s", format_times(refusal.count), refusal.reason);
  return text_string(&text);
}

const char *name_guard(const Row *row, const Region *region) {
  const char *guard = region->is_alone ? "guard of this nest alone" : "guard";
  return equal(region->function, row->nest->loop.function) ? guard : format("%s in '%s'", guard, region->function);
}

/* A missed remark reads "loop left alone: OBSTACLE; REMEDY". */
static Finding finding_of(const Remark *remark) {
  static const char start[] = "loop left alone: ";
  const char *text = remark->message + (starts_with(remark->message, start) ? strlen(start) : 0);
  const char *cut = remark->is_rewrite ? NULL : strstr(text, "; ");
  return cut ? (Finding){remark, format("%.*s", (int)(cut - text), text), cut + 2} : (Finding){remark, text, ""};
}

static Findings findings_of(const Nest *nest, bool are_rewrites) {
  Findings findings = {0};
  /* What says only that nothing was gained comes last. */
  for (int is_plain = 0; nest && is_plain < 2; is_plain++)
    for (int i = 0; i < nest->remarks.count; i++) {
      const Remark *remark = &nest->remarks.items[i];
      if (remark->is_rewrite == are_rewrites && equal(remark->name, "NoGain") == is_plain)
        ADD(findings, finding_of(remark));
    }
  return findings;
}

static Status status_of(const Row *row) {
  const Region *region = row->nest->region;
  if (region && region->is_lowered && row->rewrites.count)
    return region->tally.refused > 0 && region->tally.passed == 0 ? REFUSED : REWRITTEN;
  if (!row->obstacles.count) return UNSEEN;
  return equal(row->obstacles.items[0].remark->name, "NoGain") ? NO_GAIN : OBSTRUCTED;
}

/* A function of a header has its regions in each file that uses it, and all share their counters. */
static void add_guard(Row *row, const Region *region) {
  EACH(known, row->guards)
    if (equal(known->label, region->label)) return;
  if (region->tally.passed + region->tally.refused > 0) ADD(row->guards, region);
}

static Row row_for(const Summary *summary, const Nest *nest, const Table *pages) {
  const Loop *loop = &nest->loop;
  Row row = {nest,
             format("%s:%d", short_path(loop->place.path), loop->place.line),
             .share = summary->profile.seconds > 0 ? nest->seconds / summary->profile.seconds : 0,
             .rewrites = findings_of(nest, true),
             .obstacles = findings_of(nest, false),
             .around = findings_of(nest->around, false)};
  if (nest->region && !equal(nest->region->function, loop->function)) row.caller = nest->region->function;
  const char *page = table_get(pages, nest->region ? nest->region->unit : loop->unit);
  if (page) row.page = format("%s#line-%d", page, loop->place.line);
  row.status = status_of(&row);
  if (nest->region) add_guard(&row, nest->region);
  EACH(region, nest->versions) add_guard(&row, region);
  return row;
}

void make_rows(Summary *summary, const Table *pages) {
  EACH(nest, summary->ranking.nests) ADD(summary->rows, row_for(summary, nest, pages));
  if (summary->profile.runs) return;
  /* Without times, what was done and what could be done come first. */
  __typeof__(summary->rows) sorted = {0};
  for (Status status = REWRITTEN; status <= UNSEEN; status++)
    EACH(row, summary->rows)
      if (row.status == status) ADD(sorted, row);
  summary->rows = sorted;
}

const char *why_unseen(const Row *row) {
  return row->nest->loop.unit->is_optimized ? "Sluice has nothing to say of it; an option may skip its function"
                                            : "its file is not compiled at -O2 or -O3";
}

const char *describe_parts(const Summary *summary, const Row *row) {
  enum { SHOWN = 3 };
  Strings parts = {0};
  EACH(part, row->nest->parts)
    if (part->seconds > 0 && parts.count < SHOWN)
      ADD(parts, format("%.1f%% at line %d", 100 * part->seconds / summary->profile.seconds, part->loop.place.line));
  return join(parts, ", ");
}
