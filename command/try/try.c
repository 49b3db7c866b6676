/* sluice try: builds with and without Sluice, runs both in turn, and compares their outputs and their times. */
#include "bisect.h"

#include <stdlib.h>

typedef struct {
  Project *project;
  const Request *request;
  Catalog catalog;
  Outcome reference;
  const Programs *optimized;
  Numbers plain_times, optimized_times;
} Trial;

static json_t *begin_json(const Trial *trial, bool is_equal) {
  Strings names = {0};
  EACH(function, trial->catalog.rewritten) ADD(names, function->name);
  return keep_json(json_pack("{sbsoso}", "equal", is_equal, "compared",
                             json_texts(compared_outputs(trial->request, &trial->reference)), "rewritten",
                             json_texts(names)));
}

/* The last -sluice-skip of a compile is the one that counts, so it has to take in those that there are. */
static const char *skip_option(const Trial *trial, Functions culprits) {
  Strings patterns = {0};
  EACH(unit, trial->project->units)
    if (*unit->skip) add_once(&patterns, unit->skip);
  EACH(option, trial->request->options)
    if (starts_with(option, "-sluice-skip=")) add_once(&patterns, strchr(option, '=') + 1);
  ADD(patterns, pattern_of(culprits));
  return format("-mllvm -sluice-skip=%s", shell_word(join(patterns, "|")));
}

static bool looks_like_time(Differences differences) {
  regex_t pattern;
  regcomp(&pattern, "time|elapsed|second|[0-9] ?(m?s|sec)\\b|flop|/s\\b", REG_EXTENDED | REG_ICASE | REG_NOSUB);
  bool all_do = true;
  EACH(difference, differences) all_do &= difference.line && !regexec(&pattern, difference.expected, 0, NULL, 0);
  regfree(&pattern);
  return all_do;
}

static void print_culprits(const Trial *trial, Functions culprits, Differences differences) {
  Strings names = {0};
  EACH(function, culprits) ADD(names, format("'%s'", function->name));
  if (culprits.count)
    printf("The cause is the rewrite of %s. With this option the outputs are equal:\n  %s\n",
           printable(join(names, " and ")), printable(skip_option(trial, culprits)));
  else
    puts("They also differ with every rewritten function skipped, so the cause is no rewrite. Does the\n"
         "program print something of its build, or read memory that it has not written?");
  if (looks_like_time(differences))
    printf("If those lines are timings, add %s\n", printable(options_to_ignore(differences)));
  else if (culprits.count)
    puts("For a difference in the last digits, try --flags -ffp-contract=off without fast-math, or --tolerance.\n"
         "Otherwise look for undefined behaviour there, such as a wrong 'restrict', or report a bug of Sluice.");
}

static int explain(const Trial *trial, Differences differences) {
  progress_end();
  if (!trial->request->json)
    printf("The outputs differ.%s\n",
           unrelocate(&trial->project->mirror, format_differences(differences, "without Sluice", "with Sluice")));
  Functions culprits = find_culprits(trial->project, &trial->catalog, &trial->reference);
  progress_end();
  if (!trial->request->json) {
    print_culprits(trial, culprits, differences);
    return EXIT_DIFFERENT;
  }
  Strings names = {0};
  EACH(function, culprits) ADD(names, function->name);
  Difference first = differences.items[0];
  json_t *result = begin_json(trial, false);
  json_object_set_new(result, "difference",
                      json_pack("{sosisoso}", "output", json_text(first.output), "line", first.line, "without",
                                json_text(first.expected), "with", json_text(first.actual)));
  json_object_set_new(result, "culprits", json_texts(names));
  json_object_set_new(result, "skip", culprits.count ? json_text(skip_option(trial, culprits)) : json_null());
  print_json(result);
  return EXIT_DIFFERENT;
}

static Outcome run_plain_again(Trial *trial) {
  Outcome outcome = run_programs(trial->project, trial->reference.programs, (RunPlan){.slot = "plain"});
  insist_on_repeatable(trial->project, &trial->reference, &outcome);
  return outcome;
}

static Differences run_optimized(Trial *trial) {
  Outcome outcome = run_programs(trial->project, trial->optimized,
                                 (RunPlan){"optimized", .time_limit = patience_for(&trial->reference)});
  Differences differences = compare_outcomes(trial->request, &trial->reference, &outcome);
  if (!differences.count) insist_on_success(trial->project, &outcome);
  ADD(trial->optimized_times, outcome.seconds);
  return differences;
}

static int count_rounds(const Trial *trial, const Outcome *plain) {
  enum { FEWEST = 5, MOST = 15, SECONDS = 3 };
  int rounds = (int)(SECONDS / plain->ending.seconds);
  return trial->request->runs ? trial->request->runs : MIN(MAX(rounds, FEWEST), MOST);
}

/* The two take turns in going first, so that neither always finds the machine as the other has left it. */
static Differences run_in_turn(Trial *trial, int rounds) {
  Differences differences = {0};
  for (int round = 0; round < rounds && !differences.count; round++) {
    progress_often("timing both, round %d of %d", round + 1, rounds);
    if (round % 2) differences = run_optimized(trial);
    ADD(trial->plain_times, run_plain_again(trial).seconds);
    if (round % 2 == 0) differences = run_optimized(trial);
  }
  return differences;
}

/* A verdict needs nearly all rounds to agree. */
static const char *verdict_of(const Trial *trial) {
  int rounds = trial->plain_times.count, wins = 0, tolerated = (rounds - 2) / 4;
  for (int i = 0; i < rounds; i++) wins += trial->optimized_times.items[i] < trial->plain_times.items[i];
  double gain = spread_of_ratios(trial->plain_times, trial->optimized_times).median;
  if (!trial->catalog.rewritten.count) return "unchanged";
  return wins >= rounds - tolerated && gain > 1.02 ? "faster" : wins <= tolerated && gain < 0.98 ? "slower" : "unclear";
}

/* No difference may mean that both runs have started the same old program. */
static void look_for_other_program(const Trial *trial) {
  Outcome outcome = run_programs(trial->project, trial->optimized,
                                 (RunPlan){"watched", WATCH_GUARDS, .time_limit = patience_for(&trial->reference)});
  if (has_succeeded(outcome.ending) && !has_used_programs(&outcome))
    note("the run seems to start no program that the build has made, unless that is linked statically");
}

static void print_times(const Trial *trial, const char *title, Numbers times) {
  Spread spread = spread_of(times);
  if (trial->request->timer)
    printf("%-15s %.4g  (%.4g to %.4g), by the program's timer\n", title, spread.median, spread.least, spread.most);
  else
    printf("%-15s %s  (%s to %s)\n", title, format_seconds(spread.median), format_seconds(spread.least),
           format_seconds(spread.most));
}

static void print_advice(const Trial *trial) {
  const char *verdict = verdict_of(trial);
  if (equal(verdict, "faster"))
    printf("\nTo build so, compile with clang or flang " SLUICE_LLVM_VERSION ", and add:\n  %s\n",
           printable(flags_for_user(trial->project, (Strings){0})));
  else
    printf("\n%s 'sluice report' shows where the time goes, and why.\n",
           equal(verdict, "unchanged") ? "Sluice has changed nothing, so any difference is noise."
           : equal(verdict, "slower")  ? "The program is slower with Sluice."
                                       : "The difference is within the noise.");
}

static void print_result(const Trial *trial) {
  Spread gain = spread_of_ratios(trial->plain_times, trial->optimized_times);
  Strings compared = compared_outputs(trial->request, &trial->reference);
  int count = trial->catalog.rewritten.count;
  progress_end();
  if (!compared.count)
    puts("Outputs         none to compare: the run prints and writes nothing that counts");
  else
    printf("Outputs         equal%s (%s)\n",
           trial->request->tolerance > 0 ? format(" within %g", trial->request->tolerance) : "",
           compared.count > 5 ? format("%d files", compared.count) : printable(join(compared, ", ")));
  printf("Rewritten       %d function%s\n", count, plural(count));
  print_times(trial, "Without Sluice", trial->plain_times);
  print_times(trial, "With Sluice", trial->optimized_times);
  printf("Speed-up        %.2f  (%.2f to %.2f in %d rounds)\n", gain.median, gain.least, gain.most,
         trial->plain_times.count);
  print_advice(trial);
}

static void print_result_as_json(const Trial *trial) {
  json_t *result = begin_json(trial, true);
  json_object_update_new(result, json_pack("{sisososossso}", "rounds", trial->plain_times.count, "without",
                                           spread_json(spread_of(trial->plain_times)), "with",
                                           spread_json(spread_of(trial->optimized_times)), "speedup",
                                           spread_json(spread_of_ratios(trial->plain_times, trial->optimized_times)),
                                           "verdict", verdict_of(trial), "flags",
                                           json_text(flags_for_user(trial->project, (Strings){0}))));
  print_json(result);
}

int sluice_try(const Request *request) {
  Trial trial = {open_project(request), .request = request};
  const Programs *plain = build(trial.project, &(Recipe){.title = "without Sluice"});
  progress("running twice without Sluice");
  trial.reference = run_programs(trial.project, plain, (RunPlan){.slot = "reference"});
  insist_on_success(trial.project, &trial.reference);
  Outcome second = run_plain_again(&trial);
  insist_on_length(second.ending.seconds < trial.reference.ending.seconds ? &second : &trial.reference);
  Recipe recipe = {"with Sluice", .has_plugin = true};
  ADD(recipe.options, "-sluice-describe");
  trial.optimized = build(trial.project, &recipe);
  trial.catalog = read_catalog(trial.project);
  Differences differences = run_in_turn(&trial, count_rounds(&trial, &second));
  if (differences.count) return explain(&trial, differences);
  if (!equal(verdict_of(&trial), "faster")) look_for_other_program(&trial);
  (request->json ? print_result_as_json : print_result)(&trial);
  return EXIT_SUCCESS;
}
