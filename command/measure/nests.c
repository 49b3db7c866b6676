/* Lays the profile and the remarks over the source. A nest is an outermost loop of a function or of a region. A sample
 * belongs to the innermost nest on its stack, so a nest pays for the functions without loops that it calls. Where
 * Sluice has inlined that nest into a loop of a caller, the sample goes to the caller's. */
#include "measure.h"

#include <stdlib.h>

static bool covers(const Loop *loop, Place place) {
  return loop->place.path == place.path && loop->place.line <= place.line && place.line <= loop->last_line;
}

/* Several loops may share a line. */
static bool holds(const Loop *loop, Place place) {
  return covers(loop, place) && (place.line > loop->place.line || !place.column || place.column >= loop->place.column);
}

static bool is_users(Place place) { return place.path && !starts_with(place.path, "/usr/include/"); }

static Nest *nest_for(Ranking *ranking, const Catalog *catalog, Loop loop) {
  EACH(nest, ranking->nests)
    if (is_same_place(nest->loop.place, loop.place)) return nest;
  Nest *nest = MAKE(Nest);
  nest->loop = loop;
  EACH(source, catalog->loops)
    if (is_same_place(source.place, loop.place)) {
      nest->loop = source;
      nest->loop.last_line = MAX(source.last_line, loop.last_line);
      break;
    }
  ADD(ranking->nests, nest);
  return nest;
}

static bool begins_later(const Nest *a, const Nest *b) {
  return a->loop.place.line != b->loop.place.line ? a->loop.place.line > b->loop.place.line
                                                  : a->loop.place.column > b->loop.place.column;
}

static Nest *innermost_at(const Ranking *ranking, Place place, const Nest *except) {
  Nest *best = NULL, *on_its_line = NULL;
  EACH(nest, ranking->nests) {
    if (nest == except || !covers(&nest->loop, place)) continue;
    Nest **choice = holds(&nest->loop, place) ? &best : &on_its_line;
    if (!*choice || begins_later(nest, *choice)) *choice = nest;
  }
  return best || except ? best : on_its_line;
}

/* New code that ran comes first, then a guard that ran, and then what the nest's own function does. */
static int rank_of_version(const Nest *nest, const Region *region) {
  int activity = region->tally.passed > 0 ? 2 : region->tally.refused > 0;
  bool is_own = equal(region->function, nest->loop.function);
  return 8 * activity + 4 * (is_own && !activity) + 2 * (region->is_lowered && !activity) + !region->is_alone;
}

static void choose_version(Nest *nest) {
  EACH(region, nest->versions) {
    int lead = nest->region ? rank_of_version(nest, region) - rank_of_version(nest, nest->region) : 1;
    if (lead > 0 || (!lead && region->tally.passed > nest->region->tally.passed)) nest->region = region;
  }
}

/* The outermost loop of the region that has a loop at the place, or null. */
static const Loop *root_of_loop(const Region *region, Place place) {
  const Loop *root = NULL;
  for (const Loop *loop = region->loops.items; loop && loop < region->loops.items + region->loops.count; loop++) {
    if (!loop->depth) root = loop;
    if (is_same_place(loop->place, place)) return root;
  }
  return NULL;
}

/* A loop that was inlined from another file stands at the place of the call. */
static bool is_inlined_into(const Nest *inner, const Nest *outer, Place call) {
  const Loop *root = outer->region ? root_of_loop(outer->region, inner->loop.place) : NULL;
  if (outer->region && !root) root = root_of_loop(outer->region, call);
  return root && is_same_place(root->place, outer->loop.place);
}

static void add_remark(Nest *nest, Remark remark) {
  EACH(known, nest->remarks)
    if (equal(known.message, remark.message)) return;
  ADD(nest->remarks, remark);
}

/* A remark on an array, or on an inlined statement, lies in no nest of the region, and concerns them all. */
static void take_remarks(const Ranking *ranking, Nest *nest) {
  EACH(remark, nest->region->remarks) {
    const Nest *home = innermost_at(ranking, remark.place, NULL);
    const Loop *root = home ? root_of_loop(nest->region, home->loop.place) : NULL;
    if (!root || is_same_place(root->place, nest->loop.place)) add_remark(nest, remark);
  }
}

/* The loops of a nest mostly share one obstacle. */
static void take_obstacles(const Ranking *ranking, const Catalog *catalog) {
  EACH(remark, catalog->obstacles) {
    Nest *nest = innermost_at(ranking, remark.place, NULL);
    if (nest && !nest->region) add_remark(nest, remark);
    if (!equal(remark.name, "FunctionSkipped")) continue;
    EACH(other, ranking->nests)
      if (!other->region && other->loop.place.path == remark.place.path &&
          starts_with(remark.message, format("'%s'", other->loop.function)))
        add_remark(other, remark);
  }
}

static bool runs_own_code(const Nest *nest) {
  return nest->region && nest->region->is_lowered && (nest->region->tally.passed > 0 || !nest->region->tally.refused);
}

static Nest *nest_of_stack(const Ranking *ranking, const Stack *stack) {
  Nest *found = NULL;
  EACH(frame, stack->frames) {
    Nest *nest = is_users(frame.place) ? innermost_at(ranking, frame.place, NULL) : NULL;
    if (!nest || nest == found) continue;
    if (found && (!is_inlined_into(found, nest, frame.place) || (runs_own_code(found) && !runs_own_code(nest)))) break;
    found = nest;
  }
  return found;
}

static void add_elsewhere(Ranking *ranking, const Stack *stack) {
  const char *function = NULL;
  EACH(frame, stack->frames)
    if (!function && is_users(frame.place)) function = frame.function;
  if (!function) function = stack->frames.items[0].function;
  int i = 0;
  while (i < ranking->elsewhere.count && !equal(ranking->elsewhere.items[i].function, function)) i++;
  if (i == ranking->elsewhere.count) ADD(ranking->elsewhere, (Elsewhere){function, 0});
  ranking->elsewhere.items[i].seconds += stack->seconds;
}

static int by_time_and_place(const void *first, const void *second) {
  const Nest *a = *(Nest *const *)first, *b = *(Nest *const *)second;
  if (a->seconds != b->seconds) return a->seconds < b->seconds ? 1 : -1;
  int by_path = strcmp(a->loop.place.path, b->loop.place.path);
  return by_path ? by_path : begins_later(a, b) - begins_later(b, a);
}

static int by_time(const void *first, const void *second) {
  double a = ((const Elsewhere *)first)->seconds, b = ((const Elsewhere *)second)->seconds;
  return (a < b) - (a > b);
}

static void find_nests(Ranking *ranking, const Catalog *catalog) {
  EACH(loop, catalog->loops)
    if (!loop.depth && is_users(loop.place)) nest_for(ranking, catalog, loop);
  EACH(region, catalog->regions)
    EACH(loop, region->loops) {
      Nest *nest = !loop.depth && is_users(loop.place) ? nest_for(ranking, catalog, loop) : NULL;
      if (nest) ADD(nest->versions, region);
    }
  EACH(nest, ranking->nests) choose_version(nest);
  EACH(nest, ranking->nests) {
    Nest *around = nest->loop.depth ? innermost_at(ranking, nest->loop.place, nest) : NULL;
    if (around && !around->region) nest->around = around;
    if (nest->region) take_remarks(ranking, nest);
  }
  take_obstacles(ranking, catalog);
}

static void sort_nests(Ranking *ranking) {
  if (ranking->nests.count)
    qsort((void *)ranking->nests.items, (size_t)ranking->nests.count, sizeof(Nest *), by_time_and_place);
}

Ranking rank_nests(const Catalog *catalog, const Profile *profile) {
  Ranking ranking = {0};
  find_nests(&ranking, catalog);
  EACH(stack, profile->stacks) {
    Nest *nest = nest_of_stack(&ranking, &stack);
    if (nest)
      nest->seconds += stack.seconds;
    else
      add_elsewhere(&ranking, &stack);
  }
  sort_nests(&ranking);
  if (ranking.elsewhere.count)
    qsort(ranking.elsewhere.items, (size_t)ranking.elsewhere.count, sizeof(Elsewhere), by_time);
  return ranking;
}

/* A loop that runs several nests and makes calls of its own, such as one over time steps, is no nest. */
static bool is_driver(const Ranking *ranking, const Nest *loop) {
  int inner = 0;
  EACH(nest, ranking->nests) inner += nest->around == loop;
  return inner > 1 && loop->remarks.count && equal(loop->remarks.items[0].name, "OpaqueCall");
}

void merge_inner_nests(Ranking *ranking) {
  Ranking merged = {.elsewhere = ranking->elsewhere};
  EACH(nest, ranking->nests)
    if (nest->around && nest->region && !nest->region->is_lowered && !is_driver(ranking, nest->around)) {
      nest->around->seconds += nest->seconds;
      ADD(nest->around->parts, nest);
    } else {
      ADD(merged.nests, nest);
    }
  sort_nests(&merged);
  *ranking = merged;
}
