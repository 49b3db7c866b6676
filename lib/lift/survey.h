/* A cheap summary of a function in the user's module, its inlinable callees included. */
#ifndef SLUICE_LIFT_SURVEY_H
#define SLUICE_LIFT_SURVEY_H

#include "cfg.h"

typedef struct {
  int size;        /* Instructions. */
  int array_loops; /* Loops that touch memory, and make no call that would stay opaque. */
  int copies;      /* Calls of memcpy and memset with a variable length. */
  bool has_nest, has_loop, has_math_loop;
  bool allocates, releases, has_local_array;
  bool is_opaque;    /* Apart from error paths, it holds something that cannot be modelled. */
  bool is_recursive; /* Or still being summarized. */
  bool may_recurse;  /* It calls unknown code. */
} Summary;

const Summary *survey_summary(Survey *survey, LLVMValueRef function);
/* The function to inline for a call from `caller` to the global `callee`, or null. */
LLVMValueRef survey_inlinable(Survey *survey, LLVMValueRef caller, LLVMValueRef callee);

#endif
