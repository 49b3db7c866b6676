/* The remarks that several parts of Sluice give. */
#include "sluice/sdfg.h"

Remark isl_error_remark(const State *state, const char *activity, const char *message) {
  const char *text = arena_format(state->arena, "internal error in '%s': isl failed during %s (%s); please report this",
                                  state->function, activity, message);
  return state->options->verify ? (Remark){REMARK_ERROR, "InternalError", state->location, text}
                                : (Remark){REMARK_MISSED, "IslError", state->location, text};
}
