/* A best-first search for one region. It begins with the few schedules that the cost model likes best. From then on
 * it tries the neighbours of whatever has run fastest: other numbers, and the plugin's further moves. Every third try
 * goes to the model's next schedule, which may lie in another valley. A new best has to win a duel with the old. */
#include "tune.h"

#include <stdlib.h>

enum { FIRST_FEW = 4 };

typedef struct {
  const char *steps;
  int origin; /* The attempt that it is a neighbour of. */
  double doubt;
} Lead;

typedef struct {
  Tuning *tuning;
  Target *target;
  double deadline;
  Contender champion;
  Strings proposed; /* By the model, the best first. */
  VEC(Lead) leads;
} Search;

static bool was_tried(const Target *target, const char *steps) {
  EACH(attempt, target->attempts)
    if (equal(attempt.steps, steps)) return true;
  return false;
}

static int by_cycles(const void *first, const void *second) {
  const Candidate *a = first, *b = second;
  if (a->cycles != b->cycles) return a->cycles < b->cycles ? -1 : 1;
  return strlen(a->steps) != strlen(b->steps) ? (int)strlen(a->steps) - (int)strlen(b->steps)
                                              : strcmp(a->steps, b->steps);
}

/* The plugin's schedules, the best first: those one move beyond `steps`, or without that all it can think of. Of those
 * that cost the very same, which mostly are the same, the shortest stands for all. */
static Strings ask_model(Search *search, const char *steps) {
  const Region *region = search->target->region;
  Strings schedules = {0};
  const char *options = format("-sluice-explore=%d -sluice-only=%s", region->number,
                               shell_word(format("^%s$", regex_literal(region->function))));
  const Programs *programs = region->is_alone ? NULL
                                              : build_choice(search->tuning, &(Choice){search->target, steps, false},
                                                             options, MAX(search->deadline - now(), 0.01));
  if (!programs) return schedules;
  discard(search->tuning->project, programs);
  Catalog catalog = read_catalog(search->tuning->project);
  Candidate *all = catalog.candidates.items;
  if (all) qsort(all, (size_t)catalog.candidates.count, sizeof *all, by_cycles);
  for (int i = 0; i < catalog.candidates.count; i++)
    if (!i || all[i].cycles != all[i - 1].cycles) add_once(&schedules, all[i].steps);
  return schedules;
}

static void add_variations(Search *search, int origin) {
  Attempt attempt = search->target->attempts.items[origin];
  Variations variations = attempt.cost > 0 ? vary(attempt.steps) : (Variations){0};
  EACH(variation, variations) ADD(search->leads, (Lead){variation.steps, origin, variation.doubt});
}

static void add_moves(Search *search) {
  int best = search->target->best;
  Strings schedules = ask_model(search, search->target->attempts.items[best].steps);
  for (int i = 0; i < schedules.count; i++) ADD(search->leads, (Lead){schedules.items[i], best, 1.02 + 0.01 * i});
}

static const char *next_proposed(const Search *search) {
  EACH(steps, search->proposed)
    if (!was_tried(search->target, steps)) return steps;
  return NULL;
}

/* A schedule that merely equals the best is no reason to try all of its neighbours too. */
static const char *best_lead(const Search *search) {
  static const double hopeless = 2, second_best = 1.08;
  const Target *target = search->target;
  const char *best = NULL;
  double least = hopeless * target->attempts.items[target->best].cost;
  EACH(lead, search->leads) {
    double feared = MAX(target->attempts.items[lead.origin].cost, target->attempts.items[target->best].cost) *
                    lead.doubt * (lead.origin == target->best ? 1 : second_best);
    if (feared < least && !was_tried(target, lead.steps)) least = feared, best = lead.steps;
  }
  return best;
}

static const char *next_schedule(const Search *search) {
  int tried = search->target->attempts.count - 1;
  const char *proposed = next_proposed(search), *lead = best_lead(search);
  return proposed && (!lead || tried < FIRST_FEW || (tried - FIRST_FEW) % 3 == 2) ? proposed : lead;
}

static bool has_time_for(const Search *search, int turns) {
  return now() + search->tuning->build_seconds + turns * search->target->turn_seconds < search->deadline;
}

/* Gives the contender's gain over the champion; 0 if it has a fault. One that cannot win needs no whole run. */
static double challenge(Search *search, Contender *contender) {
  Tuning *tuning = search->tuning;
  const Target *target = search->target;
  double gain = contender->fault ? 0 : search->champion.seconds / contender->seconds;
  if (gain > LEAST_GAIN) gain = duel(tuning, target, &search->champion, contender).median;
  if (gain > LEAST_GAIN) check_output(tuning, target, contender, tuning->deadline);
  if (search->champion.fault)
    fail("the best schedule of %s has failed in a later run: %s", target->title, search->champion.fault);
  return contender->fault ? 0 : gain;
}

/* Tells whether the schedule is the new best. One that the end of the time cuts off counts as untried. */
static bool judge(Search *search, const char *steps) {
  Tuning *tuning = search->tuning;
  Target *target = search->target;
  Contender contender = enter(tuning, (Choice){target, steps, false}, &search->champion, search->deadline);
  bool is_promising = !contender.fault && search->champion.seconds > LEAST_GAIN * contender.seconds;
  if (contender.fault ? now() >= search->deadline : is_promising && !has_time_for(search, duel_rounds(target))) {
    search->deadline = 0;
    return false;
  }
  double gain = challenge(search, &contender), cost = gain > 0 ? target->attempts.items[target->best].cost / gain : 0;
  ADD(target->attempts, (Attempt){steps, cost, contender.fault ? contender.fault : ""});
  add_variations(search, target->attempts.count - 1);
  bool has_won = gain > LEAST_GAIN;
  if (contender.programs) discard(tuning->project, has_won ? search->champion.programs : contender.programs);
  if (has_won) {
    search->champion = contender;
    target->best = target->attempts.count - 1;
  }
  save_state(tuning);
  return has_won;
}

static void show_progress(const Search *search) {
  const Target *target = search->target;
  progress_often("tuning %s: schedule %d, best gain %.2f, %.0f s left", target->title, target->attempts.count,
                 1 / target->attempts.items[target->best].cost, MAX(search->deadline - now(), 0));
}

static void try_schedules(Search *search) {
  Target *target = search->target;
  int tries = search->tuning->request->tries, last = tries ? target->attempts.count + tries : INT32_MAX;
  search->proposed = ask_model(search, NULL);
  for (int i = 0; i < target->attempts.count; i++) add_variations(search, i);
  for (bool is_new = target->best > 0; target->attempts.count < last && has_time_for(search, 1);) {
    if (is_new) add_moves(search);
    const char *steps = next_schedule(search);
    target->is_exhausted = !steps && now() < search->deadline;
    if (!steps) break;
    show_progress(search);
    is_new = judge(search, steps);
  }
}

void search(Tuning *tuning, Target *target, double share) {
  Search search = {tuning, target, .deadline = tuning->deadline - closing_seconds(tuning, NULL)};
  if (!has_time_for(&search, 2)) return;
  progress("tuning %s: asking the cost model", target->title);
  search.champion = enter_first(tuning, target, search.deadline);
  if (search.champion.fault) {
    target->is_untunable = now() < search.deadline;
    if (target->is_untunable)
      note("%s cannot be tuned: with its schedule as a script, %s", target->title, search.champion.fault);
    return;
  }
  search.deadline = now() + share * (tuning->deadline - closing_seconds(tuning, target) - now());
  if (has_time_for(&search, 1)) try_schedules(&search);
  discard(tuning->project, search.champion.programs);
}
