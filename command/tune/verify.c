/* The end of the tuning. A winner stays in the script only if it wins again, and if the whole run, built as the user
 * will build it, gives the same output and is no slower. */
#include "tune.h"

static int whole_rounds(const Tuning *tuning) {
  double affordable = 0.05 * tuning->request->time_limit / tuning->run_seconds;
  return (int)MAX(1, MIN(affordable, MAX(3, MIN(15, 0.5 / tuning->run_seconds))));
}

static double rematch_seconds(const Tuning *tuning, const Target *target) {
  return tuning->build_seconds + (2 * duel_rounds(target) + 1) * target->turn_seconds;
}

static bool affords_rematch(const Tuning *tuning, const Target *target) {
  return rematch_seconds(tuning, target) < 0.12 * tuning->request->time_limit;
}

static double whole_seconds(const Tuning *tuning, int rounds) {
  return 2 * tuning->first_build_seconds + 2 * rounds * tuning->run_seconds;
}

double closing_seconds(const Tuning *tuning, const Target *searched) {
  double seconds = whole_seconds(tuning, whole_rounds(tuning));
  EACH(target, tuning->targets)
    if (target->best || target == searched)
      seconds += 2 * (tuning->build_seconds + target->turn_seconds) +
                 (affords_rematch(tuning, target) ? rematch_seconds(tuning, target) : 0);
  return 1.15 * seconds + 0.03 * tuning->request->time_limit;
}

/* The search has picked the luckiest of many measurements, so the winner is measured anew if there is time. It has to
 * win each of those rounds, or else by much. It keeps the cost model's test of the sizes, which protects other inputs,
 * if that turns away no more calls of this run than before. */
static void confirm(Tuning *tuning, Target *target) {
  static const double clear_gain = 1.1;
  progress("confirming the best schedule of %s", target->title);
  const Region *region = target->region;
  Attempt *best = &target->attempts.items[target->best];
  Contender tuned = enter(tuning, (Choice){target, best->steps, true}, NULL, NEVER);
  target->keeps_model = !tuned.fault && tuned.tally.passed >= region->tally.passed;
  if (!target->keeps_model) tuned = enter(tuning, (Choice){target, best->steps, false}, NULL, NEVER);
  bool has_rematch = affords_rematch(tuning, target) && !tuned.fault &&
                     now() + 1.3 * (rematch_seconds(tuning, target) + whole_seconds(tuning, 1)) < tuning->deadline;
  if (has_rematch) {
    bool weighs = region->tally.passed > 0 && strstr(region->section, "  weigh\n");
    Contender automatic = enter(tuning, (Choice){target, target->attempts.items[0].steps, weighs}, NULL, NEVER);
    target->gain = automatic.fault ? (Spread){0} : duel(tuning, target, &automatic, &tuned);
    best->cost = target->gain.median > 0 ? 1 / target->gain.median : 0;
  } else if (!tuned.fault) {
    target->gain = (Spread){1 / best->cost, 1 / best->cost, 1 / best->cost};
  }
  bool wins_each_round = has_rematch && target->gain.least > 1;
  if (target->gain.median < (wins_each_round ? LEAST_GAIN : clear_gain)) target->best = 0;
}

bool has_winner(const Tuning *tuning) {
  EACH(target, tuning->targets)
    if (target->best) return true;
  return false;
}

/* The times without the script, and with it. */
typedef struct {
  Numbers times[2];
  bool is_wrong;
} Rounds;

static Rounds time_whole_runs(Tuning *tuning, const Programs *automatic, const Programs *tuned) {
  const Programs *both[] = {automatic, tuned};
  Rounds rounds = {0};
  double start = now();
  for (int turn = 0; turn < 2 * whole_rounds(tuning) && !rounds.is_wrong; turn++) {
    if (turn && turn % 2 == 0 && now() + 3 * (now() - start) / turn > tuning->deadline) break;
    int side = (turn + 1) / 2 % 2;
    Outcome outcome =
        run_programs(tuning->project, both[side], (RunPlan){"whole", .time_limit = patience_for(&tuning->reference)});
    Differences differences = compare_outcomes(tuning->request, &tuning->reference, &outcome);
    rounds.is_wrong = differences.count > 0;
    if (rounds.is_wrong) note("the output differs:%s", format_differences(differences, "expected", "found"));
    ADD(rounds.times[side], outcome.seconds);
  }
  return rounds;
}

static Rounds compare_whole_runs(Tuning *tuning) {
  Project *project = tuning->project;
  Recipe recipe = {"with the automatic schedules", .has_plugin = true, .only = rewritten_sources(&tuning->catalog)};
  if (recipe.only.count) add_all(&recipe.only, tuning->scripted);
  const Programs *automatic = build(project, &recipe);
  progress("timing whole runs, with and without the script");
  const Programs *tuned = build_choice(tuning, NULL, "", 0);
  if (!tuned) fail("the build with the script has failed%s", tail_of(project, path_in(project->work, "build.log")));
  return time_whole_runs(tuning, automatic, tuned);
}

/* Whether the second times are clearly the shorter, both as a rule and at their best. Few rounds show only much. */
static bool is_clear_gain(Numbers first, Numbers second) {
  double margin = first.count < 3 ? 1.2 : 1.03;
  Spread gain = spread_of_ratios(first, second);
  return (first.count > 4 ? gain.median : gain.least) > margin &&
         spread_of(first).least > margin * spread_of(second).least;
}

/* The original code of a region has no clock, so only the whole run can show that a schedule beats it. */
static Spread keep_what_pays(Tuning *tuning) {
  Rounds rounds = compare_whole_runs(tuning);
  bool is_bad = rounds.is_wrong || is_clear_gain(rounds.times[1], rounds.times[0]);
  bool is_faster = !is_bad && is_clear_gain(rounds.times[0], rounds.times[1]);
  bool has_dropped = false;
  EACH(target, tuning->targets)
    if (target->best && (is_bad || (!is_faster && target->region->tally.passed == 0))) {
      note("the best schedule of %s is dropped, since the whole run does not bear it out", target->title);
      target->best = 0;
      has_dropped = true;
    }
  return has_dropped && has_winner(tuning) ? keep_what_pays(tuning)
                                           : spread_of_ratios(rounds.times[0], rounds.times[1]);
}

Spread verify_winners(Tuning *tuning) {
  EACH(target, tuning->targets)
    if (target->best) confirm(tuning, target);
  return has_winner(tuning) ? keep_what_pays(tuning) : (Spread){0};
}
