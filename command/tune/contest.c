/* Times one region under different schedules. A clock around the region shows a gain that the rest of the run would
 * drown, and the guard's counter shows that the output comes from the new code. */
#include "tune.h"

/* Gives the region's time, or 0 and the contender a fault. */
static double time_once(Tuning *tuning, const Target *target, Contender *contender, double limit) {
  Outcome outcome = run_programs(tuning->project, contender->programs, (RunPlan){"candidate", WATCH_GUARDS, limit});
  Tally tally = tally_of(read_counters(&outcome), target->region);
  if (outcome.ending.is_late)
    contender->fault = FAULT_SLOW;
  else if (compare_outcomes(tuning->request, &tuning->reference, &outcome).count)
    contender->fault = FAULT_OUTPUT;
  else if (tally.passed == 0 || tally.seconds <= 0)
    contender->fault = "its new code does not run";
  if (contender->fault) return 0;
  contender->passed = tally.passed;
  if (contender->seconds == 0 || tally.seconds < contender->seconds) contender->seconds = tally.seconds;
  return tally.seconds;
}

/* A single run may be disturbed, so a cheap one is repeated unless it is far behind. */
Contender enter(Tuning *tuning, Choice choice, const Contender *rival, double deadline) {
  enum { MOST_RUNS = 3 };
  double build_limit = MAX(deadline - now(), 0.01);
  if (rival) build_limit = MIN(build_limit, 10 * tuning->first_build_seconds + 5);
  Contender contender = {.programs = build_choice(tuning, &choice, "-sluice-count-guards", build_limit)};
  if (!contender.programs) contender.fault = "it does not compile";
  double start = now(),
         limit = rival ? 1.5 * tuning->run_seconds + rival->seconds + 0.2 : patience_for(&tuning->reference);
  for (int run = 0; run < MOST_RUNS && !contender.fault; run++) {
    time_once(tuning, choice.target, &contender, MAX(MIN(limit, deadline - now()), 0.01));
    bool is_behind = rival && contender.seconds > (run ? 1.1 : 1.6) * rival->seconds;
    if (is_behind || now() - start + tuning->run_seconds > 1.5 * tuning->build_seconds) break;
  }
  return contender;
}

int duel_rounds(const Tuning *tuning) { return tuning->run_seconds < 0.3 ? 5 : tuning->run_seconds < 3 ? 3 : 2; }

Spread duel(Tuning *tuning, const Target *target, Contender *first, Contender *second, int rounds) {
  Contender *both[] = {first, second};
  Numbers times[2] = {0};
  for (int round = 0; round < rounds; round++) {
    for (int turn = 0; turn < 2; turn++) {
      int side = (round + turn) % 2;
      ADD(times[side], time_once(tuning, target, both[side], patience_for(&tuning->reference)));
      if (both[side]->fault) return (Spread){0};
    }
    if (round && spread_of_ratios(times[0], times[1]).most < 1) break;
  }
  Spread gain = spread_of_ratios(times[0], times[1]);
  /* On a busy machine the fastest runs say more than the middle ones, so a gain has to show in both. */
  gain.median = MAX(MIN(gain.median, spread_of(times[0]).least / spread_of(times[1]).least), gain.least);
  return gain;
}
