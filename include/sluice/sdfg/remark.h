/* Remarks: what Sluice tells its user. */
#ifndef SLUICE_SDFG_REMARK_H
#define SLUICE_SDFG_REMARK_H

#include "sluice/sdfg/types.h"

typedef enum { REMARK_PASSED, REMARK_MISSED, REMARK_ANALYSIS, REMARK_WARNING, REMARK_ERROR } RemarkKind;

typedef struct {
  RemarkKind kind;
  const char *name; /* Stable: users filter optimization records by it. */
  Location location;
  const char *message;
} Remark;

typedef VEC(Remark) RemarkList;

/* Reports a misuse of isl during `activity`: as an error under -sluice-verify, and else as a missed rewrite. */
Remark isl_error_remark(const State *state, const char *activity, const char *message);

#endif
