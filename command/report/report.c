/* sluice report: samples the build as the user would make it, and counts the guards in a second one, since counting
 * would distort the time of small regions. */
#include "report.h"

#include <stdlib.h>

/* The folder is filled anew, so it must not be somebody's own. */
static void claim_folder(const char *folder) {
  bool is_ours = int_at(read_json(path_in(folder, "report.json")), "sluice_report") > 0;
  Strings names = split_words("index.html report.json files");
  EACH(name, names)
    if (!is_ours && exists(path_in(folder, name)))
      fail_usage("'%s' is not from an earlier report; name another folder with --output", path_in(folder, name));
  insist_on_writable(path_in(folder, "index.html"));
}

static void copy_pages(const Project *project, const char *from, const char *to) {
  make_folders(to);
  Strings names = list_folder(from);
  EACH(name, names)
    if (is_folder(path_in(from, name)))
      copy_pages(project, path_in(from, name), path_in(to, name));
    else
      write_text(path_in(to, name), unrelocate(&project->mirror, read_text(path_in(from, name))));
}

/* The next build replaces the units' folders. */
static void collect_pages(Summary *summary, Table *pages) {
  const Project *project = summary->project;
  Strings known = {0};
  make_folders(path_in(project->work, "pages"));
  EACH(unit, project->units) {
    Strings names = list_folder(path_in(unit->folder, "pages"));
    EACH(name, names) {
      rename(format("%s/pages/%s", unit->folder, name), format("%s/pages/%s", project->work, name));
      if (!ends_with(name, ".html")) continue;
      const char *page = path_in("files", name);
      table_put(lasting(), pages, unit, page);
      if (!contains(known, name)) ADD(summary->pages, (FilePage){short_path(user_path(project, unit->source)), page});
      ADD(known, name);
    }
  }
}

/* The kernel gives a few hundred samples a second, so a short program runs several times. */
static void sample(Summary *summary, const Programs *programs) {
  enum { ENOUGH_SAMPLES = 1000, MOST_RUNS = 10, SECONDS = 4 };
  Profile *profile = &summary->profile;
  for (double start = now();
       !profile->runs || (profile->samples < ENOUGH_SAMPLES && profile->runs < MOST_RUNS && now() - start < SECONDS);) {
    progress_often("sampling run %d", profile->runs + 1);
    Outcome outcome = run_programs(summary->project, programs, (RunPlan){"sampled", .watch = WATCH_ALL});
    insist_on_success(summary->project, &outcome);
    if (!profile->runs) insist_on_length(&outcome);
    add_to_profile(profile, summary->project, &outcome);
  }
  insist_on_samples(profile);
}

static void count_guards(Project *project, Catalog *catalog) {
  if (!catalog->rewritten.count) return;
  Recipe recipe = {"with counters in the guards", .has_plugin = true, .only = rewritten_sources(catalog)};
  ADD(recipe.options, "-sluice-count-guards");
  const Programs *programs = build(project, &recipe);
  progress("counting the guards");
  Outcome outcome = run_programs(project, programs, (RunPlan){"counted", .watch = WATCH_GUARDS});
  insist_on_success(project, &outcome);
  set_tallies(catalog, &outcome);
  if (!read_counters(&outcome).count) note("no guard has run, or the program has ended without calling exit");
}

int sluice_report(const Request *request) {
  Summary summary = {request, .folder = request->output ? request->output : "sluice-report"};
  claim_folder(summary.folder);
  summary.project = open_project(request);
  Recipe recipe = {"with Sluice", .has_plugin = true, .has_pages = true};
  ADD(recipe.options, "-sluice-describe");
  const Programs *programs = build(summary.project, &recipe);
  Catalog catalog = read_catalog(summary.project);
  Table pages = {0};
  collect_pages(&summary, &pages);
  if (request->run) {
    sample(&summary, programs);
    count_guards(summary.project, &catalog);
  }
  summary.ranking = rank_nests(&catalog, &summary.profile);
  merge_inner_nests(&summary.ranking);
  make_rows(&summary, &pages);
  const json_t *data = summary_json(&summary);
  make_folders(summary.folder);
  write_json(path_in(summary.folder, "report.json"), data);
  remove_tree(path_in(summary.folder, "files"));
  copy_pages(summary.project, path_in(summary.project->work, "pages"), path_in(summary.folder, "files"));
  write_text(path_in(summary.folder, "index.html"), format_page(&summary));
  if (request->json)
    print_json(data);
  else
    print_table(&summary);
  return EXIT_SUCCESS;
}
