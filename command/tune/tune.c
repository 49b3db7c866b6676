/* sluice tune: finds the hot regions, shares the time among them, and lets a winner into the script only if it wins
 * again at the end, and the whole run, built as the user will build it, is no slower. */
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
  Outcome outcome = run_programs(project, programs, (RunPlan){"survey", WATCH_ALL, patience_for(&tuning->reference)});
  insist_on_same_output(tuning, &outcome);
  tuning->run_seconds = outcome.ending.seconds;
  Profile profile = {0};
  add_to_profile(&profile, project, &outcome);
  set_tallies(&tuning->catalog, &outcome);
  if (!read_counters(&outcome).count) insist_on_samples(&profile);
  choose_targets(tuning, &profile);
  tuning->identity = identify(tuning);
}

/* What `confirm` and `verify` will take. */
static double closing_seconds(const Tuning *tuning, int winners) {
  double duel = 2 * duel_rounds(tuning) * tuning->run_seconds;
  return 1.2 * (winners * (2 * tuning->build_seconds + 2 * tuning->run_seconds + duel) + tuning->first_build_seconds +
                tuning->build_seconds + duel) +
         1;
}

/* Time that one region leaves goes to those after it. */
static void search_all(Tuning *tuning, double deadline) {
  double weight = 0;
  int hot = 0;
  EACH(target, tuning->targets) weight += target->seconds, hot += target->seconds > 0;
  EACH(target, tuning->targets) {
    if (target->seconds == 0) continue;
    double left = deadline - closing_seconds(tuning, hot) - now();
    search(tuning, target, now() + left * MIN(target->seconds / weight, 1));
    weight -= target->seconds;
  }
}

/* The search has picked the luckiest of many measurements, so the winner is measured anew. It keeps the cost model's
 * test of the sizes, which protects other inputs, if that turns away no call of this run. */
static void confirm(Tuning *tuning, Target *target, double deadline) {
  static const double least_gain = 1.03;
  progress("confirming the best schedule of %s", target->title);
  Attempt *best = &target->attempts.items[target->best];
  const Tally *before = &target->region->tally;
  Contender automatic =
      enter(tuning, (Choice){target, target->attempts.items[0].steps, before->passed > 0}, NULL, deadline);
  Contender tuned = enter(tuning, (Choice){target, best->steps, true}, NULL, deadline);
  target->keeps_model = !tuned.fault && tuned.passed >= automatic.passed;
  if (!target->keeps_model) tuned = enter(tuning, (Choice){target, best->steps, false}, NULL, deadline);
  if (!automatic.fault && !tuned.fault) target->gain = duel(tuning, target, &automatic, &tuned, duel_rounds(tuning));
  if (target->gain.median > 0) best->cost = 1 / target->gain.median;
  if (target->gain.median < least_gain) target->best = 0;
}

static int count_winners(const Tuning *tuning) {
  int winners = 0;
  EACH(target, tuning->targets) winners += target->best > 0;
  return winners;
}

static Spread time_whole_runs(Tuning *tuning, const Programs *automatic, const Programs *tuned) {
  const Programs *both[] = {automatic, tuned};
  Numbers times[2] = {0};
  for (int turn = 0; turn < 2 * duel_rounds(tuning); turn++) {
    int side = (turn + 1) / 2 % 2;
    Outcome outcome =
        run_programs(tuning->project, both[side], (RunPlan){"whole", .time_limit = patience_for(&tuning->reference)});
    Differences differences = compare_outcomes(tuning->request, &tuning->reference, &outcome);
    if (differences.count) {
      note("the script is dropped, since the output differs:%s", format_differences(differences, "expected", "found"));
      return (Spread){0};
    }
    ADD(times[side], outcome.seconds);
  }
  return spread_of_ratios(times[0], times[1]);
}

/* The original code of a region has no clock, so only the whole run can show that a schedule beats it. */
static Spread verify(Tuning *tuning) {
  Recipe recipe = {"with the automatic schedules", .has_plugin = true, .only = rewritten_sources(&tuning->catalog)};
  if (recipe.only.count)
    EACH(source, tuning->scripted) add_once(&recipe.only, source);
  const Programs *automatic = build(tuning->project, &recipe);
  progress("timing whole runs, with and without the script");
  const Programs *tuned = build_choice(tuning, NULL, "", 0);
  if (!tuned)
    fail("the build with the script has failed%s",
         tail_of(tuning->project, path_in(tuning->project->work, "build.log")));
  Spread gain = time_whole_runs(tuning, automatic, tuned);
  bool is_slower = gain.most < 1 && gain.median < 0.97, is_faster = gain.least > 1 && gain.median > 1.02;
  bool replaces_original = false;
  EACH(target, tuning->targets) replaces_original |= target->best && target->region->tally.passed == 0;
  if (!is_slower && (is_faster || !replaces_original)) return gain;
  EACH(target, tuning->targets)
    if (is_slower || target->region->tally.passed == 0) target->best = 0;
  return count_winners(tuning) ? verify(tuning) : gain;
}

int sluice_tune(const Request *request) {
  double deadline = now() + request->time_limit;
  Tuning tuning = {request, .path = request->output ? request->output : "tuned.sluice"};
  claim_script(&tuning);
  tuning.project = open_project(request);
  const char *too_short = format("the time limit of %s is too short to try any schedule; raise --time-limit",
                                 format_seconds(request->time_limit));
  set_deadline(deadline, too_short);
  run_reference(&tuning);
  survey(&tuning);
  set_deadline(0, NULL);
  load_state(&tuning);
  search_all(&tuning, deadline);
  int tried = 0;
  EACH(target, tuning.targets) tried += target->attempts.count - 1 + target->is_exhausted;
  if (!tried) fail("%s", tuning.has_started ? "no region could be tuned" : too_short);
  EACH(target, tuning.targets)
    if (target->best) confirm(&tuning, target, deadline + request->time_limit);
  Spread gain = count_winners(&tuning) ? verify(&tuning) : (Spread){0};
  save_state(&tuning);
  print_tuning(&tuning, count_winners(&tuning) ? &gain : NULL);
  return EXIT_SUCCESS;
}
