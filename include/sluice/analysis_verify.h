/* What -sluice-verify checks of storage. */
#ifndef SLUICE_ANALYSIS_VERIFY_H
#define SLUICE_ANALYSIS_VERIFY_H

#include "sluice/analysis.h"

/* Null, or how a read in `after` no longer sees the value that it saw in `before`. Void if isl fails meanwhile. */
const char *find_changed_read(State *state, const Scope *before, const Scope *after);

#endif
