/* The values of subscripts in and after a while loop that narrows a range. */
#ifndef SLUICE_ANALYSIS_BISECTION_H
#define SLUICE_ANALYSIS_BISECTION_H

#include "sluice/analysis.h"

/* The values that the expression can have at the tasklet, under the signed reading. At sizes for which something may
 * wrap around they are all numbers. Null unless it depends on the integer variables of such a loop, and on symbols. */
isl_set *bisected_values(State *state, const Scope *root, const Tasklet *tasklet, const Expr *expr);

#endif
