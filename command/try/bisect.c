/* The shortest run of the rewritten functions that changes the output ends in a culprit. That one is skipped from then
 * on, and the search repeated, until the output is right with all the others rewritten. */
#include "bisect.h"

typedef struct {
  Project *project;
  const Catalog *catalog;
  const Outcome *expected;
  bool *is_culprit, *is_skipped; /* The latter is for the last build. */
  int steps;
} Bisection;

const char *pattern_of(Functions functions) {
  Strings symbols = {0};
  EACH(function, functions) ADD(symbols, regex_literal(function->symbol));
  return format(symbols.count == 1 ? "^%s$" : "^(%s)$", join(symbols, "|"));
}

/* Whether the output is right if only the first `count` functions are rewritten, less the culprits. */
static bool is_right_with(Bisection *bisection, int count) {
  Recipe recipe = {"with some functions skipped", .has_plugin = true};
  Functions skipped = {0};
  bool concerns_link = false;
  for (int i = 0; i < bisection->catalog->rewritten.count; i++) {
    const Rewritten *function = bisection->catalog->rewritten.items[i];
    bool is_skipped = i >= count || bisection->is_culprit[i];
    if (is_skipped) ADD(skipped, function);
    if (is_skipped != bisection->is_skipped[i]) {
      add_all(&recipe.only, function->sources);
      concerns_link |= !function->sources.count;
    }
    bisection->is_skipped[i] = is_skipped;
  }
  if (concerns_link) recipe.only = (Strings){0};
  ADD(recipe.options, format("-sluice-skip=%s", pattern_of(skipped)));
  recipe.title = format("for step %d of the bisection, with %d of %d functions skipped", ++bisection->steps,
                        skipped.count, bisection->catalog->rewritten.count);
  const Programs *programs = build(bisection->project, &recipe);
  Outcome outcome =
      run_programs(bisection->project, programs, (RunPlan){"step", .time_limit = patience_for(bisection->expected)});
  discard(bisection->project, programs);
  return !compare_outcomes(bisection->project->request, bisection->expected, &outcome).count;
}

Functions find_culprits(Project *project, const Catalog *catalog, const Outcome *expected) {
  int all = catalog->rewritten.count;
  Bisection bisection = {project, catalog, expected, NEW_ARRAY(lasting(), bool, all), NEW_ARRAY(lasting(), bool, all),
                         0};
  Functions culprits = {0};
  if (!all || !is_right_with(&bisection, 0)) return culprits;
  /* The output is right with the first `good` functions, and wrong with the first `bad`. */
  for (int good = 0, bad = all; good < all; good = bad, bad = all) {
    while (bad - good > 1) {
      int middle = (good + bad) / 2;
      *(is_right_with(&bisection, middle) ? &good : &bad) = middle;
    }
    bisection.is_culprit[good] = true;
    ADD(culprits, catalog->rewritten.items[good]);
    if (bad == all || is_right_with(&bisection, all)) break;
  }
  return culprits;
}
