/* One run of the project. What it prints and the files that it writes are put aside, and the copy is restored, so that
 * each run finds the same. */
#include "../hook/hook.h"
#include "measure.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <unistd.h>

static int compare_entries(const void *a, const void *b) {
  return strcmp(((const Entry *)a)->path, ((const Entry *)b)->path);
}

static Entries sorted_entries(Arena *arena, const Project *project) {
  Entries entries = list_mirror(arena, &project->mirror);
  if (entries.count) qsort(entries.items, (size_t)entries.count, sizeof(Entry), compare_entries);
  return entries;
}

static const Entry *find_entry(Entries entries, const Entry *like) {
  return entries.count ? bsearch(like, entries.items, (size_t)entries.count, sizeof(Entry), compare_entries) : NULL;
}

static bool is_unchanged(const Entry *before, const Entry *after) {
  return before && after && before->status.st_size == after->status.st_size &&
         before->status.st_mtim.tv_sec == after->status.st_mtim.tv_sec &&
         before->status.st_mtim.tv_nsec == after->status.st_mtim.tv_nsec;
}

/* Tools that run a program keep records of their own. */
static bool is_left_out(const Request *request, const char *name) {
  if (is_one_of(base_name(name), ".ninja_log .ninja_deps gmon.out") || strstr(name, "Testing/Temporary/") ||
      strstr(name, "meson-logs/") || strstr(name, "__pycache__/"))
    return true;
  EACH(glob, request->ignored_files)
    if (!fnmatch(glob, name, 0) || !fnmatch(glob, base_name(name), 0) || !fnmatch(glob, format("./%s", name), 0))
      return true;
  return false;
}

static void keep_file(const Project *project, Outcome *outcome, const char *folder, const Entry *entry) {
  const char *name = short_path(entry->path + strlen(project->mirror.prefix));
  if (is_left_out(project->request, name) || is_built_program(entry)) return;
  const char *path = format("%s/%d", folder, outcome->outputs.count);
  copy_file(entry->path, path);
  ADD(outcome->outputs, (Output){format("%s", name), path});
}

static void collect_files(Arena *arena, const Project *project, Outcome *outcome, const char *folder, Entries before) {
  Entries after = sorted_entries(arena, project);
  EACH(entry, after)
    if (S_ISREG(entry.status.st_mode) && !is_unchanged(find_entry(before, &entry), &entry))
      keep_file(project, outcome, folder, &entry);
  EACH(entry, after)
    if (!find_entry(before, &entry)) remove_tree(entry.path);
  EACH(entry, before)
    if (S_ISREG(entry.status.st_mode) && !is_unchanged(&entry, find_entry(after, &entry)))
      restore_entry(&project->mirror, &entry);
}

static double first_number(const char *text) {
  while (*text && !isdigit((unsigned char)text[*text == '.'])) text++;
  return strtod(text, NULL);
}

/* The sum over the lines that match, of the first number in the pattern's group, or else from its match on. */
static double read_timer(const Request *request, const Outcome *outcome) {
  double seconds = 0;
  for (int i = 0; i < 2; i++) {
    Bytes bytes = map_file(outcome->outputs.items[i].path);
    for (const char *line = bytes.data, *end = line + bytes.length, *next; line < end; line = next + 1) {
      next = memchr(line, '\n', (size_t)(end - line));
      if (!next) next = end;
      regmatch_t found[2] = {{0, (regoff_t)(next - line) - (next > line && next[-1] == '\r')}};
      if (regexec(request->timer, line, 2, found, REG_STARTEND)) continue;
      const char *start = line + found[found[1].rm_so >= 0].rm_so;
      seconds += first_number(format("%.*s", (int)(next - start), start));
    }
    unmap_file(bytes);
  }
  return seconds;
}

Outcome run_programs(Project *project, const Programs *programs, RunPlan plan) {
  const char *folder = format("%s/runs/%s", project->work, plan.slot);
  Outcome outcome = {programs, .profile = path_in(folder, "profile")};
  remove_tree(folder);
  make_folders(outcome.profile);
  install(project, programs);
  Process process = {shell_command(project->run), .folder = project->folder, .output = path_in(folder, "output"),
                     .errors = path_in(folder, "errors"), .time_limit = plan.time_limit};
  add_all(&process.environment, project->environment);
  if (plan.watch) ADD(process.environment, preload_setting(project));
  if (plan.watch) ADD(process.environment, format(PROFILE_VARIABLE "=%s", outcome.profile));
  if (plan.watch == WATCH_ALL) ADD(process.environment, SAMPLING_VARIABLE "=1");
  if (plan.own_time) ADD(process.environment, format(OWN_TIME_VARIABLE "=%s", plan.own_time));
  if (plan.cut) ADD(process.environment, format(CUT_VARIABLE "=%s", plan.cut));
  Arena *arena = arena_create();
  Entries before = sorted_entries(arena, project);
  outcome.ending = run_process(&process);
  Strings marks = list_folder(outcome.profile);
  EACH(name, marks) outcome.is_cut |= ends_with(name, CUT_ENDING);
  ADD(outcome.outputs, (Output){"standard output", process.output});
  ADD(outcome.outputs, (Output){"standard error", process.errors});
  collect_files(arena, project, &outcome, folder, before);
  arena_destroy(arena);
  outcome.seconds = project->request->timer ? read_timer(project->request, &outcome) : outcome.ending.seconds;
  return outcome;
}

void insist_on_success(const Project *project, const Outcome *outcome) {
  const char *errors = tail_of(project, outcome->outputs.items[1].path);
  if (!has_succeeded(outcome->ending))
    fail("the run %s %s%s", outcome->programs->title, describe_ending(outcome->ending),
         *errors ? errors : tail_of(project, outcome->outputs.items[0].path));
  if (project->request->timer && outcome->seconds <= 0)
    fail("the run %s prints no line that matches --timer and holds a time above 0%s", outcome->programs->title,
         tail_of(project, outcome->outputs.items[0].path));
}

/* The start of a process alone varies by a millisecond. */
void insist_on_length(const Outcome *outcome) {
  static const double shortest = 0.02;
  if (outcome->ending.seconds < shortest)
    fail("the run takes %s, which is too short to time; give it work for at least %s, and better for a second",
         format_seconds(outcome->ending.seconds), format_seconds(shortest));
}

double patience_for(const Outcome *outcome) { return 20 * outcome->ending.seconds + 10; }
