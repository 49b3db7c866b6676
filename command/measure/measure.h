/* Runs the project, and learns from that: its output, its time and its profile. */
#ifndef SLUICE_COMMAND_MEASURE_H
#define SLUICE_COMMAND_MEASURE_H

#include "../project/project.h"

/* ---- run.c ---- */

typedef struct {
  const char *name; /* "standard output", or the file's path for the user */
  const char *path; /* Where it is kept. */
} Output;

typedef struct {
  const Programs *programs;
  Ending ending;
  bool is_cut;    /* The hook has ended it, as the plan asked. */
  double seconds; /* By the clock, or by the program's own timer. */
  VEC(Output) outputs;
  const char *profile; /* The folder that the hook has written into. */
} Outcome;

typedef enum { WATCH_NOTHING, WATCH_GUARDS, WATCH_ALL } Watch;

typedef struct {
  const char *slot; /* The outputs are kept until the next run with the same slot. */
  Watch watch;
  double time_limit;
  const char *cut, *own_time; /* The values of CUT_VARIABLE and OWN_TIME_VARIABLE, or null. */
} RunPlan;

/* Afterwards the copy is as it was before. */
Outcome run_programs(Project *project, const Programs *programs, RunPlan plan);
/* These end the command if the run has failed, or is too short to time. */
void insist_on_success(const Project *project, const Outcome *outcome);
void insist_on_length(const Outcome *outcome);
/* After so long, a run that should do the same as this one is taken to hang. */
double patience_for(const Outcome *outcome);

/* ---- compare.c ---- */

typedef struct {
  const char *output;
  int line;                      /* 0 if it is not about a line. */
  const char *expected, *actual; /* The lines, or what is to be said in their place. */
} Difference;

typedef VEC(Difference) Differences;

/* The first few. */
Differences compare_outcomes(const Request *request, const Outcome *expected, const Outcome *actual);
/* Several lines, each after a line break. */
const char *format_differences(Differences differences, const char *expected, const char *actual);
/* The options that would leave them out, or "". */
const char *options_to_ignore(Differences differences);
/* The names of the outputs that hold anything to compare. */
Strings compared_outputs(const Request *request, const Outcome *outcome);
/* Ends the command unless two runs of one build agree. */
void insist_on_repeatable(const Project *project, const Outcome *first, const Outcome *second);

/* ---- statistics.c ---- */

typedef VEC(double) Numbers;

typedef struct {
  double median, least, most;
} Spread;

Spread spread_of(Numbers numbers);
/* Of the quotients of the numbers at the same positions. */
Spread spread_of_ratios(Numbers above, Numbers below);
json_t *spread_json(Spread spread);

/* ---- catalog.c: what the plugin has said of a build ---- */

typedef struct {
  const char *path; /* The user's own. Equal paths are one pointer. */
  int line, column;
} Place;

typedef struct {
  const char *name, *message;
  bool is_rewrite;
  Place place;
} Remark;

typedef VEC(Remark) Remarks;

typedef struct {
  Place place;
  int last_line, depth;
  const char *function; /* Whose source holds it. */
  const Unit *unit;
} Loop;

typedef struct {
  const char *reason;
  double count;
} Refusal;

typedef struct {
  double passed, refused;
  VEC(Refusal) refusals;
  double seconds; /* In the guard and in both versions. */
} Tally;

typedef struct {
  const char *function;
  const char *label; /* As its counters have it. */
  int number;
  bool is_alone, is_lowered;
  const char *steps;   /* Its schedule, a line for each step. */
  const char *section; /* The same as a part of a script; may be empty. */
  VEC(Loop) loops;     /* Each before those inside it. Their depths count from the region. */
  Remarks remarks;
  const Unit *unit;
  Tally tally;
} Region;

typedef struct {
  const char *steps;
  double cycles;
} Candidate;

typedef struct {
  const char *symbol, *name;
  Strings sources; /* Of the units in which it is rewritten. Empty if that happens at a link. */
} Rewritten;

typedef struct {
  VEC(Loop) loops;
  VEC(Region *) regions;
  Remarks obstacles; /* The remarks that belong to no region. */
  VEC(Rewritten *) rewritten;
  VEC(Candidate) candidates;
} Catalog;

/* Of the last build, which needs -sluice-describe for its loops and regions. */
Catalog read_catalog(const Project *project);
/* For a recipe that concerns the rewritten functions only. */
Strings rewritten_sources(const Catalog *catalog);
const char *user_path(const Project *project, const char *path);
/* From the current folder, if it is near. */
const char *short_path(const char *path);
static inline bool is_same_place(Place a, Place b) {
  return a.path == b.path && a.line == b.line && a.column == b.column;
}

/* ---- counters.c ---- */

/* Of a run that watched the guards of a build with -sluice-count-guards. */
Strings read_counters(const Outcome *outcome);
Tally tally_of(Strings counters, const Region *region);
void set_tallies(Catalog *catalog, const Outcome *outcome);

/* ---- samples.c ---- */

typedef struct {
  const char *function;
  Place place; /* The path is null outside the project's programs. */
} Frame;

/* The processor time that was spent under one chain of calls, innermost first, inlined ones included. */
typedef struct {
  VEC(Frame) frames;
  double seconds;
} Stack;

typedef struct {
  VEC(Stack) stacks;
  double seconds;
  int samples, runs;
} Profile;

/* Adds a run that watched all. */
void add_to_profile(Profile *profile, const Project *project, const Outcome *outcome);
/* Whether a run that was watched has loaded one of the programs that it was for. */
bool has_used_programs(const Outcome *outcome);
/* Ends the command unless some fell into the project's own code. */
void insist_on_samples(const Profile *profile);

/* ---- nests.c: the profile, laid over the loops ---- */

typedef struct Nest {
  Loop loop;
  VEC(Region *) versions; /* The regions of which it is a nest: in its own function, and in callers that inline it. */
  Region *region;         /* The version that runs; null if it is not modelled. */
  struct Nest *around;    /* A loop that is not modelled. */
  VEC(const struct Nest *) parts; /* The nests that have been merged into it, the hottest first. */
  Remarks remarks;
  double seconds;
} Nest;

typedef struct {
  const char *function;
  double seconds;
} Elsewhere;

typedef struct {
  VEC(Nest *) nests; /* The hottest first. */
  VEC(Elsewhere) elsewhere;
} Ranking;

/* The regions' tallies tell which version of a nest runs. */
Ranking rank_nests(const Catalog *catalog, const Profile *profile);
/* Makes the nests that stay as they are a part of the loop around them, whose obstacle is what matters. */
void merge_inner_nests(Ranking *ranking);

#endif
