/* Times one region under different schedules. A clock around the region shows a gain that the rest of the run would
 * drown, and the guard's counter shows that the output comes from the new code. Where much of the run comes after the
 * region's last call, a run that is only for the clock is cut short there. */
#include "tune.h"

/* Beside these, two system calls are nothing. */
static bool has_long_calls(const Target *target) {
  const Tally *usual = &target->usual;
  return usual->passed > 0 && usual->seconds > 30e-6 * (usual->passed + usual->refused);
}

/* Gives the region's time, or 0 and the contender a fault. A whole run has its output checked. */
static double time_once(Tuning *tuning, const Target *target, Contender *contender, bool is_whole, double limit) {
  const Tally *usual = &target->usual;
  RunPlan plan = {"candidate", WATCH_GUARDS, .time_limit = MAX(limit, 0.01)};
  if (!is_whole) plan.cut = format("%.0f %s", usual->passed + usual->refused, target->region->label);
  if (has_long_calls(target)) plan.own_time = target->region->label;
  Outcome outcome = run_programs(tuning->project, contender->programs, plan);
  Tally tally = tally_of(read_counters(&outcome), target->region);
  if (outcome.ending.is_late)
    contender->fault = FAULT_SLOW;
  else if (!outcome.is_cut && compare_outcomes(tuning->request, &tuning->reference, &outcome).count)
    contender->fault = FAULT_OUTPUT;
  else if (tally.passed == 0 || tally.seconds <= 0)
    contender->fault = "its new code does not run";
  if (contender->fault) return 0;
  contender->is_checked |= !outcome.is_cut;
  contender->tally = tally;
  contender->run_seconds = outcome.ending.seconds;
  if (contender->seconds == 0 || tally.seconds < contender->seconds) contender->seconds = tally.seconds;
  return tally.seconds;
}

static double take_turn(Tuning *tuning, const Target *target, Contender *contender, double limit) {
  return time_once(tuning, target, contender, !target->cuts_runs, limit);
}

void check_output(Tuning *tuning, const Target *target, Contender *contender, double deadline) {
  if (!contender->fault && !contender->is_checked)
    time_once(tuning, target, contender, true, MIN(patience_for(&tuning->reference), deadline - now()));
}

static Contender build_contender(Tuning *tuning, Choice choice, double seconds) {
  const Programs *programs = build_choice(tuning, &choice, "-sluice-count-guards", MAX(seconds, 0.01));
  return (Contender){programs, .fault = programs ? NULL : "it does not compile"};
}

/* A single run may be disturbed, so a cheap one is repeated unless it is far behind. */
static void time_contender(Tuning *tuning, const Target *target, Contender *contender, const Contender *rival,
                           double deadline) {
  enum { MOST_RUNS = 5 };
  double start = now(),
         limit = rival ? 1.5 * target->turn_seconds + rival->seconds + 1 : patience_for(&tuning->reference);
  for (int run = 0; run < MOST_RUNS && !contender->fault; run++) {
    take_turn(tuning, target, contender, MIN(limit, deadline - now()));
    bool is_behind = rival && contender->seconds > (run > 1 ? 1.1 : run ? 1.3 : 2) * rival->seconds;
    if (is_behind || now() - start + target->turn_seconds > 1.5 * tuning->build_seconds) break;
  }
}

Contender enter(Tuning *tuning, Choice choice, const Contender *rival, double deadline) {
  Contender contender = build_contender(tuning, choice, MIN(deadline - now(), 10 * tuning->first_build_seconds + 5));
  time_contender(tuning, choice.target, &contender, rival, deadline);
  return contender;
}

/* A region that has kept its original code had no counters in the survey, so one run comes first for those. */
Contender enter_first(Tuning *tuning, Target *target, double deadline) {
  static const double worthwhile = 0.25;
  Choice choice = {target, target->attempts.items[target->best].steps, false};
  Contender first = build_contender(tuning, choice, deadline - now());
  if (target->usual.passed == 0 && !first.fault) {
    check_output(tuning, target, &first, deadline);
    target->usual = first.tally;
    first.seconds = 0;
  }
  target->cuts_runs = target->usual.passed > 0 && tuning->run_seconds - target->usual.seconds > worthwhile;
  time_contender(tuning, target, &first, NULL, deadline);
  target->cuts_runs &=
      !first.fault && first.run_seconds < MIN(0.7 * tuning->run_seconds, tuning->run_seconds - worthwhile);
  if (target->cuts_runs) target->turn_seconds = first.run_seconds;
  return first;
}

int duel_rounds(const Target *target) { return target->turn_seconds < 0.3 ? 5 : target->turn_seconds < 1.5 ? 3 : 2; }

Spread duel(Tuning *tuning, const Target *target, Contender *first, Contender *second) {
  Contender *both[] = {first, second};
  Numbers times[2] = {0};
  for (int round = 0; round < duel_rounds(target); round++) {
    for (int turn = 0; turn < 2; turn++) {
      int side = (round + turn) % 2;
      ADD(times[side], take_turn(tuning, target, both[side], patience_for(&tuning->reference)));
      if (both[side]->fault) return (Spread){0};
    }
    if (round && spread_of_ratios(times[0], times[1]).most < 1) break;
  }
  Spread gain = spread_of_ratios(times[0], times[1]);
  /* On a busy machine the fastest runs say more than the middle ones, so a gain has to show in both. */
  gain.median = MAX(MIN(gain.median, spread_of(times[0]).least / spread_of(times[1]).least), gain.least);
  return gain;
}
