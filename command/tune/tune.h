/* The search for better schedules. */
#ifndef SLUICE_COMMAND_TUNE_H
#define SLUICE_COMMAND_TUNE_H

#include "../measure/measure.h"

/* ---- variations.c ---- */

/* A schedule is its steps, each on a line. `doubt` is how much slower than its origin it is feared to be. */
typedef struct {
  const char *steps;
  double doubt;
} Variation;

typedef VEC(Variation) Variations;

/* The same steps with other numbers, or with one left out. Some will be refused. */
Variations vary(const char *steps);

/* ---- The state of the search ---- */

typedef struct {
  const char *steps;
  double cost;       /* Its time, as a multiple of the automatic schedule's; 0 if it has none. */
  const char *fault; /* Why not, or "". */
} Attempt;

/* A region that is tuned. */
typedef struct {
  const Region *region;
  const char *title;     /* "'solve' (solver.c:14)" */
  double seconds;        /* In one run. */
  Tally usual;           /* Of a run in which its new code is taken. */
  VEC(Attempt) attempts; /* The first is the automatic schedule. */
  int best;
  bool is_exhausted, is_untunable;
  bool cuts_runs;      /* A run that is only for the clock ends with the region's last call. */
  double turn_seconds; /* What such a run takes. */
  bool keeps_model;    /* The best schedule leaves the choice of its sizes to the cost model. */
  Spread gain;         /* Of the best, as finally measured. */
} Target;

typedef struct {
  const Request *request;
  Project *project;
  Catalog catalog;
  Outcome reference;                                      /* Without Sluice. */
  double run_seconds, first_build_seconds, build_seconds; /* The last is for a build of few files. */
  double deadline;
  VEC(Target *) targets;
  const char *path; /* Of the user's script. */
  const char *identity;
  Strings scripted; /* The sources that the last build's script has changed. */
} Tuning;

/* ---- targets.c ---- */

/* Adds the region to the targets, unless it is one. */
Target *target_for(Tuning *tuning, const Region *region);
/* Ends the command if there is none. */
void choose_targets(Tuning *tuning, const Profile *profile);

/* ---- scripts.c ---- */

#define SCRIPT_MARK "# Written by 'sluice tune'."

/* A schedule for one target, in place of its best. */
typedef struct {
  const Target *target;
  const char *steps; /* Null leaves the region without a section. */
  bool keeps_model;
} Choice;

/* With the choice alone; or, if that is null, with the best of each target. */
const char *format_script(const Tuning *tuning, const Choice *choice);
/* Builds with that script and the options. Null if that fails, or takes longer than `seconds`. */
const Programs *build_choice(Tuning *tuning, const Choice *choice, const char *options, double seconds);

/* ---- state.c ---- */

/* Takes up an earlier search, if it was of the same program and run. */
void load_state(Tuning *tuning);
/* Writes the search so far, and the script. */
void save_state(const Tuning *tuning);

/* ---- contest.c ---- */

/* A gain below this is taken for noise. */
#define LEAST_GAIN 1.03
#define NEVER 1e18

#define FAULT_OUTPUT "it changes the output"
#define FAULT_SLOW "it is far slower"

typedef struct {
  const Programs *programs;
  double seconds; /* In the region, the least seen. */
  Tally tally;    /* Of its last run. */
  double run_seconds;
  bool is_checked; /* Its output has been found right. */
  const char *fault;
} Contender;

/* Builds the schedule with a clock around the region, and times it. It is stopped if it takes much longer than
 * `rival`, which may be null. */
Contender enter(Tuning *tuning, Choice choice, const Contender *rival, double deadline);
/* The same for the target's best schedule. It also finds out whether to cut the target's runs short. */
Contender enter_first(Tuning *tuning, Target *target, double deadline);
void check_output(Tuning *tuning, const Target *target, Contender *contender, double deadline);
/* Runs both in turn. Gives the time of the first over that of the second; 0 if one turns out faulty. */
Spread duel(Tuning *tuning, const Target *target, Contender *first, Contender *second);
int duel_rounds(const Target *target);

/* ---- search.c ---- */

/* Spends that share of the time that is left. */
void search(Tuning *tuning, Target *target, double share);

/* ---- verify.c ---- */

/* What `verify_winners` will take, if the target that is being searched gets a winner too. */
double closing_seconds(const Tuning *tuning, const Target *searched);
/* Gives the gain of the whole run, if a winner remains. */
Spread verify_winners(Tuning *tuning);
bool has_winner(const Tuning *tuning);

/* ---- results.c ---- */

/* `gain` is that of the whole run; null if no schedule has won. */
void print_tuning(const Tuning *tuning, const Spread *gain);

#endif
