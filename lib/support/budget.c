/* Limits on isl's work. */
#include "sluice/support.h"

#include <isl/options.h>

static void release_context(void *isl) {
  isl_ctx_set_max_operations(isl, 0);
  isl_ctx_free(isl);
}

isl_ctx *budget_create_context(Arena *arena) {
  isl_ctx *isl = arena_own(arena, isl_ctx_alloc(), release_context);
  isl_options_set_on_error(isl, ISL_ON_ERROR_CONTINUE);
  return isl;
}

/* isl has no accessor for its counter, so this searches for the lowest limit under which an allocation succeeds. */
uint64_t budget_spent(isl_ctx *isl) {
  unsigned long limit = isl_ctx_get_max_operations(isl);
  enum isl_error error = isl_ctx_last_error(isl);
  uint64_t low = 0, high = UINT32_MAX;
  while (high - low > 64) {
    uint64_t middle = low + (high - low) / 2;
    isl_ctx_set_max_operations(isl, middle);
    isl_val *probe = isl_val_zero(isl);
    *(probe ? &high : &low) = middle;
    isl_val_free(probe);
  }
  isl_ctx_set_max_operations(isl, limit);
  isl_ctx_reset_error(isl);
  if (error != isl_error_none) isl_ctx_set_error(isl, error);
  return high;
}

void budget_limit(isl_ctx *isl, uint64_t limit) {
  isl_ctx_reset_error(isl);
  isl_ctx_set_max_operations(isl, MAX(limit, 1));
}

/* isl can only set its counter to 0, and counts allocations. */
void budget_rewind(isl_ctx *isl, uint64_t spent, uint64_t limit) {
  isl_ctx_reset_operations(isl);
  budget_limit(isl, UINT32_MAX);
  for (uint64_t i = 0; i < spent; i++) isl_val_free(isl_val_zero(isl));
  budget_limit(isl, limit);
}

bool budget_failed(isl_ctx *isl) { return isl_ctx_last_error(isl) != isl_error_none; }

/* The kind of the last error does not tell: the nulls of a spent budget cause other errors later. */
const char *budget_misuse(isl_ctx *isl) {
  if (!budget_failed(isl)) return NULL;
  const char *message = isl_ctx_last_error_msg(isl);
  isl_val *probe = isl_val_zero(isl);
  bool is_spent = !probe || isl_ctx_last_error(isl) == isl_error_quota;
  isl_val_free(probe);
  /* isl's scheduler is a heuristic, and this is how it gives up. */
  bool has_given_up = message && !strcmp(message, "unable to carry dependences");
  return is_spent || has_given_up ? NULL : message ? message : "unknown error";
}
