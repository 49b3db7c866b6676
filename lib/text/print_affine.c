/* Piecewise functions, conditions and ranges. isl has many ways to cut one function into pieces, so the pieces are
 * chosen anew: the fewest values that cover the domain, in the order of their text, each wherever it holds.
 * If the function is the least or the greatest of them, the text says just that. */
#include "printer.h"

#include <stdlib.h>

typedef struct {
  const char *text;
  isl_aff *value;
  isl_set *holds;
} Choice;

typedef VEC(Choice) ChoiceList;

/* The simpler ones come first. */
static int compare_choices(const void *first, const void *second) {
  const char *a = ((const Choice *)first)->text, *b = ((const Choice *)second)->text;
  return strlen(a) != strlen(b) ? (int)strlen(a) - (int)strlen(b) : strcmp(a, b);
}

static bool is_needed(ChoiceList choices, int position) {
  isl_set *rest = COPY(choices.items[position].holds);
  for (int i = 0; i < choices.count; i++)
    if (i != position) rest = isl_set_subtract(rest, COPY(choices.items[i].holds));
  return !set_was_empty(rest);
}

/* Takes each floor anew, which makes isl reduce what it holds: floor((4*s + t)/2) is 2*s + floor(t/2). */
static __isl_give isl_aff *with_plain_floors(__isl_take isl_aff *aff) {
  static const enum isl_dim_type types[] = {isl_dim_in, isl_dim_param};
  if (isl_aff_dim(aff, isl_dim_div) < 1) return aff;
  isl_aff *sum =
      isl_aff_val_on_domain(isl_local_space_from_space(isl_aff_get_domain_space(aff)), isl_aff_get_constant_val(aff));
  for (int t = 0; t < LENGTH(types); t++)
    for (int i = 0; i < isl_aff_dim(aff, types[t]); i++)
      sum = isl_aff_set_coefficient_val(sum, types[t], i, isl_aff_get_coefficient_val(aff, types[t], i));
  for (int i = 0; i < isl_aff_dim(aff, isl_dim_div); i++) {
    isl_val *factor = isl_aff_get_coefficient_val(aff, isl_dim_div, i);
    if (isl_val_is_zero(factor) == isl_bool_false)
      sum = isl_aff_add(
          sum, isl_aff_scale_val(isl_aff_floor(with_plain_floors(isl_aff_get_div(aff, i))), isl_val_copy(factor)));
    isl_val_free(factor);
  }
  isl_aff_free(aff);
  return sum;
}

/* Writes the usual count of tiles as floor((n + 7)/8), where isl has floor((n - 1)/8) + 1. */
static const char *spell_value(const Notation *notation, isl_aff *value) {
  Arena *arena = notation->state->arena;
  if (isl_aff_dim(value, isl_dim_div) != 1) return spell_aff(notation, value);
  isl_aff *quotient = KEEP(arena, isl_aff_add_constant_val(isl_aff_get_div(value, 0), isl_aff_get_constant_val(value)));
  if (isl_aff_plain_is_equal(KEEP(arena, isl_aff_floor(COPY(quotient))), value) != isl_bool_true)
    return spell_aff(notation, value);
  return arena_format(arena, "floor(%s)", spell_aff(notation, quotient));
}

static ChoiceList choices_of(const Notation *notation, isl_pw_aff *index, isl_set *domain) {
  Arena *arena = notation->state->arena;
  ChoiceList choices = {0};
  PieceList pieces = pw_aff_pieces(arena, index);
  EACH(piece, pieces) {
    /* A fraction is whole wherever it is used. */
    isl_aff *value = KEEP(arena, with_plain_floors(isl_aff_floor(COPY(piece.value))));
    isl_set *holds = pieces.count == 1 ? NULL : isl_pw_aff_eq_set(COPY(index), isl_pw_aff_from_aff(COPY(value)));
    if (holds) holds = KEEP(arena, isl_set_coalesce(isl_set_intersect(holds, COPY(domain))));
    PUSH(arena, choices, (Choice){spell_value(notation, value), value, holds});
  }
  if (choices.count > 1) qsort(choices.items, (size_t)choices.count, sizeof(Choice), compare_choices);
  for (int i = choices.count - 1; i >= 0 && choices.count > 1; i--)
    if (!is_needed(choices, i))
      memmove(&choices.items[i], &choices.items[i + 1], sizeof(Choice) * (size_t)(--choices.count - i));
  return choices;
}

static isl_set *condition_within(Arena *arena, isl_set *set, isl_set *around) {
  isl_set *part = isl_set_detect_equalities(isl_set_intersect(COPY(set), COPY(around)));
  return KEEP(arena, isl_set_coalesce(isl_set_gist(isl_set_coalesce(part), COPY(around))));
}

/* Whether the function never lies beyond that value: not below it, or with `is_above` not above it. */
static bool is_limit(ChoiceList choices, int position, bool is_above) {
  for (int i = 0; i < choices.count; i++) {
    if (i == position) continue;
    Choice choice = choices.items[i];
    isl_set *beyond =
        (is_above ? isl_aff_gt_set : isl_aff_lt_set)(COPY(choice.value), COPY(choices.items[position].value));
    if (!set_was_empty(isl_set_intersect(beyond, COPY(choice.holds)))) return false;
  }
  return true;
}

static bool is_extremum(ChoiceList choices, bool is_max) {
  for (int i = 0; i < choices.count; i++)
    if (!is_limit(choices, i, !is_max)) return false;
  return true;
}

/* No text if the function is neither the least nor the greatest of its values. */
static Spelled spell_extremum(Arena *arena, ChoiceList choices) {
  bool is_max = is_extremum(choices, true);
  if (!choices.count || (!is_max && !is_extremum(choices, false))) return (Spelled){0};
  Text text = {.arena = arena};
  isl_pw_aff *meaning = NULL;
  EACH(choice, choices) {
    text_add(&text, "%s%s", text.length ? ", " : "", choice.text);
    isl_pw_aff *value = isl_pw_aff_from_aff(COPY(choice.value));
    meaning = meaning ? (is_max ? isl_pw_aff_max : isl_pw_aff_min)(meaning, value) : value;
  }
  return (Spelled){choices.count > 1 ? arena_format(arena, "%s(%s)", is_max ? "max" : "min", text.data) : text.data,
                   KEEP(arena, meaning)};
}

static Spelled spell_cases(const Notation *notation, ChoiceList choices, isl_set *domain) {
  Arena *arena = notation->state->arena;
  if (!choices.count) return (Spelled){"?", NULL};
  Text text = {.arena = arena};
  Choice last = choices.items[--choices.count];
  for (int i = 0; i < choices.count; i++) {
    Choice *choice = &choices.items[i];
    choice->holds = condition_within(arena, choice->holds, domain);
    domain = KEEP(arena, isl_set_coalesce(isl_set_subtract(COPY(domain), COPY(choice->holds))));
    text_add(&text, "%s ? %s : ", spell_set(notation, choice->holds), choice->text);
  }
  isl_pw_aff *meaning = isl_pw_aff_from_aff(COPY(last.value));
  for (int i = choices.count - 1; i >= 0; i--)
    meaning = isl_pw_aff_cond(isl_set_indicator_function(COPY(choices.items[i].holds)),
                              isl_pw_aff_from_aff(COPY(choices.items[i].value)), meaning);
  return (Spelled){arena_format(arena, "(%s%s)", text_string(&text), last.text), KEEP(arena, meaning)};
}

Spelled spell_index(const Notation *notation, isl_pw_aff *index, isl_set *domain) {
  ChoiceList choices = choices_of(notation, index, domain);
  Spelled extremum = spell_extremum(notation->state->arena, choices);
  return extremum.text ? extremum : spell_cases(notation, choices, domain);
}

const char *spell_condition(const Notation *notation, isl_set *set, isl_set *around) {
  if (set_is_subset(around, set)) return NULL;
  return spell_set(notation, condition_within(notation->state->arena, set, around));
}

/* The least value of the relation's one output, or one more than the greatest; no text if there is none. A
 * summary is only a box, and so in place of cases it has the first value that is a limit. */
static Spelled spell_bound(const Notation *notation, isl_map *values, bool is_end, bool is_summary) {
  Arena *arena = notation->state->arena;
  isl_set *flat = KEEP(arena, isl_set_flatten(isl_map_wrap(COPY(values))));
  if ((is_end ? isl_set_dim_has_upper_bound : isl_set_dim_has_lower_bound)(flat, isl_dim_set, set_depth(flat) - 1) !=
      isl_bool_true)
    return (Spelled){"", NULL};
  isl_set *where = KEEP(arena, isl_set_coalesce(isl_map_domain(COPY(values))));
  isl_pw_aff *bound = (is_end ? isl_map_dim_max : isl_map_dim_min)(COPY(values), 0);
  if (is_end) bound = isl_pw_aff_add_constant_val(bound, isl_val_one(notation->state->isl));
  bound = isl_pw_aff_coalesce(isl_pw_aff_gist(isl_pw_aff_coalesce(bound), COPY(where)));
  if (!is_summary) return spell_index(notation, KEEP(arena, bound), where);
  ChoiceList choices = choices_of(notation, KEEP(arena, bound), where);
  Spelled extremum = spell_extremum(arena, choices);
  for (int i = 0; !extremum.text && i < choices.count; i++)
    if (is_limit(choices, i, is_end)) extremum.text = choices.items[i].text;
  return extremum.text ? extremum : (Spelled){"", NULL};
}

typedef struct {
  const char *text;
  isl_pw_aff *first, *end; /* As the text has them; null where it has none. */
} Bounds;

static Bounds spell_bounds(const Notation *notation, __isl_take isl_map *values, bool is_summary) {
  Arena *arena = notation->state->arena;
  values = KEEP(arena, isl_map_coalesce(values));
  bool is_single = isl_map_is_single_valued(values) == isl_bool_true;
  Spelled first = spell_bound(notation, values, false, is_summary);
  if (first.meaning && is_single)
    return (Bounds){first.text, first.meaning,
                    KEEP(arena, isl_pw_aff_add_constant_val(COPY(first.meaning), isl_val_one(notation->state->isl)))};
  Spelled end = spell_bound(notation, values, true, is_summary);
  return (Bounds){arena_format(arena, "%s:%s", first.text, end.text), first.meaning, end.meaning};
}

const char *spell_range(const Notation *notation, isl_set *set, int dim, isl_set **admitted) {
  isl_map *values = isl_map_from_range(set_at_depth(COPY(set), dim + 1));
  Bounds bounds = spell_bounds(notation, isl_map_move_dims(values, isl_dim_in, 0, isl_dim_out, 0, dim), false);
  if (admitted) *admitted = points_between(notation->state, bounds.first, bounds.end, dim);
  return bounds.text;
}

const char *format_range(State *state, isl_set *set, int dim, const char *const *counters) {
  return spell_range(&(Notation){state, counters, NULL}, set, dim, NULL);
}

const char *spell_subset(const Notation *notation, const Scope *scope, const Container *container, bool written) {
  State *state = notation->state;
  isl_map *elements = NULL;
  TaskletList tasklets = scope_tasklets(state, scope);
  EACH(tasklet, tasklets) {
    AccessList accesses = tasklet_accesses(state, tasklet);
    EACH(access, accesses) {
      if (access.memlet->container != container || access.is_write != written) continue;
      isl_map *own =
          isl_map_project_out(COPY(access.relation), isl_dim_in, scope->depth, tasklet->depth - scope->depth);
      elements = elements ? isl_map_union(elements, own) : own;
    }
  }
  if (!KEEP(state->arena, elements)) return NULL;
  Text text = {.arena = state->arena};
  text_add(&text, "%s", spell_name(notation, container, container->name));
  for (int d = 0; d < container->rank; d++) {
    isl_map *one = isl_map_project_out(COPY(elements), isl_dim_out, d + 1, container->rank - d - 1);
    text_add(&text, "%s%s", d ? ", " : "[",
             spell_bounds(notation, isl_map_project_out(one, isl_dim_out, 0, d), true).text);
  }
  text_add(&text, "%s", container->rank ? "]" : "");
  return text_string(&text);
}
