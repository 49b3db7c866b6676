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
  VEC(Attempt) attempts; /* The first is the automatic schedule. */
  int best;
  bool is_exhausted;
  bool keeps_model; /* The best schedule leaves the choice of its sizes to the cost model. */
  Spread gain;      /* Of the best, as finally measured. */
} Target;

typedef struct {
  const Request *request;
  Project *project;
  Catalog catalog;
  Outcome reference;                                      /* Without Sluice. */
  double run_seconds, first_build_seconds, build_seconds; /* The last is for a build of few files. */
  bool has_started;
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

#define FAULT_OUTPUT "it changes the output"
#define FAULT_SLOW "it is far slower"

typedef struct {
  const Programs *programs;
  double seconds; /* In the region, the least seen. */
  double passed;  /* How often its guard does. */
  const char *fault;
} Contender;

/* Builds the schedule with a clock around the region, runs it, and checks its output. It is stopped if it takes much
 * longer than `rival`, which may be null. */
Contender enter(Tuning *tuning, Choice choice, const Contender *rival, double deadline);
/* Runs both in turn. Gives the time of the first over that of the second; 0 if the second turns out faulty. */
Spread duel(Tuning *tuning, const Target *target, Contender *first, Contender *second, int rounds);
/* How many rounds a duel should have. */
int duel_rounds(const Tuning *tuning);

/* ---- search.c ---- */

void search(Tuning *tuning, Target *target, double deadline);

/* ---- results.c ---- */

/* `gain` is that of the whole run; null if no schedule has won. */
void print_tuning(const Tuning *tuning, const Spread *gain);

#endif
