/* The sets that the ranges of loops stand for. */
#include "form.h"

isl_set *plain_set(isl_set *set) {
  set = isl_set_coalesce(set);
  isl_set *hull = isl_set_from_basic_set(isl_basic_set_remove_divs(isl_set_simple_hull(COPY(set))));
  bool is_same = set_is_subset(hull, set);
  isl_set_free(is_same ? set : hull);
  return isl_set_remove_redundancies(is_same ? hull : set);
}

isl_set *points_between(State *state, isl_pw_aff *first, isl_pw_aff *end, int dim) {
  isl_set *points = state_universe(state, dim + 1);
  for (int is_end = 0; is_end < 2; is_end++) {
    if (!(is_end ? end : first)) continue;
    isl_pw_aff *bound = isl_pw_aff_add_dims(COPY(is_end ? end : first), isl_dim_in, 1);
    isl_pw_aff *counter = isl_pw_aff_from_aff(state_counter(state, dim + 1, dim));
    points = isl_set_intersect(points, (is_end ? isl_pw_aff_lt_set : isl_pw_aff_ge_set)(counter, bound));
  }
  return KEEP(state->arena, plain_set(points));
}
