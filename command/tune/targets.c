/* Chooses the regions to tune. */
#include "tune.h"

#include <stdlib.h>

Target *target_for(Tuning *tuning, const Region *region) {
  EACH(target, tuning->targets)
    if (equal(target->region->label, region->label)) return target;
  Target *target = MAKE(Target);
  Place place = region->loops.items[0].place;
  *target = (Target){region, .usual = region->tally, .turn_seconds = tuning->run_seconds,
                     .title = format("'%s' (%s:%d)", region->function, short_path(place.path), place.line)};
  ADD(target->attempts, (Attempt){region->is_lowered ? region->steps : "", 1, ""});
  ADD(tuning->targets, target);
  return target;
}

/* A script knows a function by its name only. */
static bool has_namesake(const Catalog *catalog, const Region *region) {
  const char *own = NULL;
  EACH(loop, catalog->loops) {
    if (!equal(loop.function, region->function)) continue;
    if (own && own != loop.place.path) return true;
    own = loop.place.path;
  }
  return false;
}

typedef struct {
  const Region *region;
  double seconds;
} Weight;

static int by_weight(const void *first, const void *second) {
  double a = ((const Weight *)first)->seconds, b = ((const Weight *)second)->seconds;
  return (a < b) - (a > b);
}

/* The clock of a rewritten region is finer than the samples. */
static double seconds_in(const Ranking *ranking, const Region *region) {
  double sampled = 0;
  bool runs = false;
  EACH(nest, ranking->nests)
    if (nest->region == region) sampled += nest->seconds, runs = true;
  return runs && region->tally.seconds > 0 ? region->tally.seconds : sampled;
}

void choose_targets(Tuning *tuning, const Profile *profile) {
  static const double least_share = 0.01, least_beside_hottest = 0.1;
  const Request *request = tuning->request;
  Ranking ranking = rank_nests(&tuning->catalog, profile);
  VEC(Weight) weights = {0};
  EACH(region, tuning->catalog.regions)
    if (*region->unit->source && (!request->function || !regexec(request->function, region->function, 0, NULL, 0)))
      ADD(weights, (Weight){region, seconds_in(&ranking, region)});
  if (weights.count) qsort(weights.items, (size_t)weights.count, sizeof(Weight), by_weight);
  EACH(weight, weights) {
    bool is_hot = weight.seconds > 0 && weight.seconds >= least_beside_hottest * weights.items[0].seconds &&
                  (request->function || weight.seconds >= least_share * profile->seconds);
    if (!is_hot || tuning->targets.count == request->regions) break;
    if (has_namesake(&tuning->catalog, weight.region))
      note("'%s' is not tuned: a script could not tell it from another function of that name", weight.region->function);
    else
      target_for(tuning, weight.region)->seconds = weight.seconds;
  }
  if (!tuning->targets.count)
    fail("there is nothing to tune: the run spends %s that Sluice can schedule; 'sluice report' shows the obstacles",
         request->function ? "no time in a region of those functions" : "under 1% of its time in any region");
}
