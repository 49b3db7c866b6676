/* Finds the functions whose rewrites change a project's output. */
#ifndef SLUICE_COMMAND_BISECT_H
#define SLUICE_COMMAND_BISECT_H

#include "../measure/measure.h"

typedef VEC(const Rewritten *) Functions;

/* The last build must be the one that the catalog describes. With the result skipped, a run has been seen to give the
 * expected output. It is empty if not even skipping all of them does that. */
Functions find_culprits(Project *project, const Catalog *catalog, const Outcome *expected);
/* A pattern that matches just these. */
const char *pattern_of(Functions functions);

#endif
