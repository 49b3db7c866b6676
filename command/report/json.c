/* The report for programs. docs/command.md lists its members. */
#include "report.h"

enum { FORMAT_VERSION = 1 };

static json_t *text_or_null(const char *text) { return text && *text ? json_text(text) : json_null(); }

static json_t *findings_json(Findings findings) {
  json_t *array = json_array();
  EACH(finding, findings) {
    json_t *entry = json_pack("{sosiso}", "name", json_text(finding.remark->name), "line", finding.remark->place.line,
                              "message", json_text(finding.text));
    if (!finding.remark->is_rewrite) json_object_set_new(entry, "remedy", text_or_null(finding.remedy));
    json_array_append_new(array, entry);
  }
  return array;
}

static json_t *guard_json(const Region *region) {
  json_t *reasons = json_array();
  EACH(refusal, region->tally.refusals)
    json_array_append_new(reasons,
                          json_pack("{sosI}", "reason", json_text(refusal.reason), "count", (json_int_t)refusal.count));
  return json_pack("{sosisbsIsIso}", "function", json_text(region->function), "region", region->number, "alone",
                   region->is_alone, "passed", (json_int_t)region->tally.passed, "failed",
                   (json_int_t)region->tally.refused, "reasons", reasons);
}

static json_t *row_json(const Summary *summary, const Row *row) {
  const Loop *loop = &row->nest->loop;
  json_t *guards = json_array();
  EACH(region, row->guards) json_array_append_new(guards, guard_json(region));
  return json_pack("{sosisisoso sossso sososo}", "file", json_text(short_path(loop->place.path)), "line",
                   loop->place.line, "last_line", loop->last_line, "function", json_text(loop->function),
                   "inlined_into", text_or_null(row->caller), "share",
                   summary->profile.runs ? json_real(row->share) : json_null(), "result", status_name(row->status),
                   "page", text_or_null(row->page), "rewrites", findings_json(row->rewrites), "obstacles",
                   findings_json(row->obstacles), "guards", guards);
}

json_t *summary_json(const Summary *summary) {
  const Profile *profile = &summary->profile;
  json_t *loops = json_array(), *elsewhere = json_array(), *files = json_array();
  EACH(row, summary->rows) json_array_append_new(loops, row_json(summary, &row));
  EACH(part, summary->ranking.elsewhere)
    json_array_append_new(
        elsewhere, json_pack("{sosf}", "function", json_text(part.function), "share", part.seconds / profile->seconds));
  EACH(file, summary->pages)
    json_array_append_new(files, json_pack("{soso}", "file", json_text(file.source), "page", json_text(file.page)));
  return keep_json(json_pack(
      "{sisoso sisisf sososo}", "sluice_report", FORMAT_VERSION, "build", text_or_null(summary->request->build), "run",
      text_or_null(summary->request->run), "runs", profile->runs, "samples", profile->samples, "seconds",
      profile->seconds / MAX(profile->runs, 1), "loops", loops, "elsewhere", elsewhere, "files", files));
}
