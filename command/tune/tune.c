/* sluice tune: takes the output of the plain build, finds the hot regions, and shares the time among them. */
#include "tune.h"

#include <stdlib.h>

/* The identity of a search covers all that its measurements depend on and that can be known. */
static const char *identify(const Tuning *tuning) {
  Text text = new_text();
  text_add(&text, "%s\n" SLUICE_VERSION SLUICE_LLVM_VERSION, tuning->request->identity);
  Strings paths = {0};
  EACH(region, tuning->catalog.regions) {
    text_add(&text, "\n%s%s", region->label, region->steps);
    EACH(loop, region->loops) add_once(&paths, loop.place.path);
  }
  EACH(path, paths) {
    Bytes bytes = map_file(path);
    text_add(&text, "\n%s", hash_of(bytes.data, bytes.length));
    unmap_file(bytes);
  }
  return hash_of(text.data, text.length);
}

static void claim_script(const Tuning *tuning) {
  insist_on_writable(tuning->path);
  if (*read_text(tuning->path) && !strstr(read_text(tuning->path), SCRIPT_MARK))
    fail_usage("'%s' is not from 'sluice tune'; remove it, or name another file with --output", tuning->path);
}

static void run_reference(Tuning *tuning) {
  Project *project = tuning->project;
  const Programs *plain = build(project, &(Recipe){.title = "without Sluice"});
  progress("running without Sluice, for the output");
  tuning->reference = run_programs(project, plain, (RunPlan){.slot = "reference"});
  insist_on_success(project, &tuning->reference);
  insist_on_length(&tuning->reference);
  if (!compared_outputs(tuning->request, &tuning->reference).count)
    note("the run prints and writes nothing that counts, so only its exit status can be checked");
}

/* The plain build may be slow, so it runs again only to tell its own variation from a change that Sluice makes. */
static void insist_on_same_output(Tuning *tuning, const Outcome *outcome) {
  Differences differences = compare_outcomes(tuning->request, &tuning->reference, outcome);
  if (!differences.count) return;
  Outcome again = run_programs(tuning->project, tuning->reference.programs, (RunPlan){.slot = "plain"});
  insist_on_repeatable(tuning->project, &tuning->reference, &again);
  note("the automatic schedules change the output already; 'sluice try' finds the cause:%s",
       format_differences(differences, "without Sluice", "with Sluice"));
  exit(EXIT_DIFFERENT);
}

static void survey(Tuning *tuning) {
  Project *project = tuning->project;
  Recipe recipe = {"with Sluice", .has_plugin = true, .options = split_words("-sluice-describe -sluice-count-guards")};
  double start = now();
  const Programs *programs = build(project, &recipe);
  tuning->build_seconds = tuning->first_build_seconds = now() - start;
  tuning->catalog = read_catalog(project);
  progress("looking for the hottest regions");
  Outcome outcome =
      run_programs(project, programs, (RunPlan){"survey", WATCH_ALL, .time_limit = patience_for(&tuning->reference)});
  insist_on_same_output(tuning, &outcome);
  tuning->run_seconds = outcome.ending.seconds;
  Profile profile = {0};
  add_to_profile(&profile, project, &outcome);
  set_tallies(&tuning->catalog, &outcome);
  if (!read_counters(&outcome).count) insist_on_samples(&profile);
  choose_targets(tuning, &profile);
  tuning->identity = identify(tuning);
}

/* Time that one region leaves goes to those after it. */
static void search_all(Tuning *tuning) {
  double weight = 0;
  EACH(target, tuning->targets) weight += target->seconds;
  EACH(target, tuning->targets) {
    if (target->seconds > 0) search(tuning, target, MIN(target->seconds / weight, 1));
    weight -= target->seconds;
  }
}

int sluice_tune(const Request *request) {
  Tuning tuning = {request, .deadline = now() + request->time_limit,
                   .path = request->output ? request->output : "tuned.sluice"};
  claim_script(&tuning);
  tuning.project = open_project(request);
  const char *too_short = format("the time limit of %s is too short to try any schedule; raise --time-limit",
                                 format_seconds(request->time_limit));
  set_deadline(tuning.deadline, too_short);
  run_reference(&tuning);
  survey(&tuning);
  set_deadline(0, NULL);
  load_state(&tuning);
  search_all(&tuning);
  int tried = 0, untunable = 0;
  EACH(target, tuning.targets) {
    tried += target->attempts.count - 1 + target->is_exhausted;
    untunable += target->is_untunable;
  }
  if (!tried) fail("%s", untunable == tuning.targets.count ? "no region could be tuned" : too_short);
  Spread gain = verify_winners(&tuning);
  save_state(&tuning);
  print_tuning(&tuning, has_winner(&tuning) ? &gain : NULL);
  return EXIT_SUCCESS;
}
