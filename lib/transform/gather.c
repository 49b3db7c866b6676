/* Turns a filter that scatters each input over its outputs into one that gathers the inputs of each output:
 *
 *   for i: for k: y[i + k] += x[i] * w[k];     =>     for i: for k = -taps + 1:1: y[i] += x[i + k] * w[-k];
 *
 * The taps run backward, so each output still gets its terms in the order of its inputs. */
#include "sluice/transform.h"

/* The two counters that a subscript adds, from `first` on; false if it is any other subscript. */
static bool adds_counters(State *state, Subscript subscript, int first, int *outer, int *inner) {
  isl_aff *sum = subscript.computed ? NULL : KEEP(state->arena, pw_aff_single(subscript.affine));
  int count = 0;
  for (int d = first; aff_is_linear(sum) && d < isl_aff_dim(sum, isl_dim_in); d++) {
    int64_t coefficient = aff_coefficient(sum, d);
    if (coefficient && coefficient != 1) return false;
    if (coefficient) *(count++ ? inner : outer) = d;
  }
  return count == 2;
}

bool scatters_taps(State *state, const Tasklet *tasklet, int first) {
  for (int d = 0; tasklet->write && d < tasklet->write->container->rank; d++)
    if (adds_counters(state, tasklet->write->subscripts[d], first, &(int){0}, &(int){0})) return true;
  return false;
}

Outcome gather_taps(State *state, const Scope *loop) {
  SiteList sites = scope_sites(state, loop);
  const Site *site = sites.items[0];
  const Tasklet *scatter = site->tasklet;
  if (sites.count > 1 || scatter->may_be_cut || !scatters_taps(state, scatter, loop->depth))
    return refused("it is no nest around one statement that writes at the sum of two counters");
  int depth = scatter->depth;
  unsigned taps = 0, taken = 0;
  isl_multi_aff *to_old = state_coordinates(state, depth, depth);
  for (int d = 0, outer = 0, inner = 0; d < scatter->write->container->rank; d++) {
    if (!adds_counters(state, scatter->write->subscripts[d], loop->depth, &outer, &inner) ||
        taken & (1U << outer | 1U << inner))
      continue;
    taken |= 1U << outer | 1U << inner;
    taps |= 1U << inner;
    to_old = isl_multi_aff_set_at(to_old, outer,
                                  isl_aff_add(state_counter(state, depth, outer), state_counter(state, depth, inner)));
    to_old = isl_multi_aff_set_at(to_old, inner, isl_aff_neg(state_counter(state, depth, inner)));
  }
  const Scope *nest = scope_tasklet(state, tasklet_reindex(state, scatter, to_old, NULL));
  for (int d = depth - 1; d >= loop->depth; d--) {
    if (site->loops[d]->loop != LOOP_COUNTED || site->loops[d]->is_settled)
      return refused("its loops are not all free to move");
    Scope model = *site->loops[d];
    model.has_conditions |= taps >> d & 1;
    nest = scope_loop(state, &model, d, nest);
  }
  return checked(state, loop, nest);
}
