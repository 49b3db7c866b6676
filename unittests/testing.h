/* cmocka, and a seeded source of numbers. */
#ifndef SLUICE_UNITTESTS_TESTING_H
#define SLUICE_UNITTESTS_TESTING_H

#include "sluice/sdfg.h"

#include <setjmp.h>

#include <cmocka.h>

static inline uint64_t random_bits(uint64_t *seed) {
  *seed = *seed * 6364136223846793005U + 1442695040888963407U;
  return *seed ^ *seed >> 29;
}

/* Both ends are included. */
static inline int random_between(uint64_t *seed, int low, int high) {
  return low + (int)(random_bits(seed) % (uint64_t)(high - low + 1));
}

static inline int create_arena(void **arena) {
  *arena = arena_create();
  return 0;
}

static inline int destroy_arena(void **arena) {
  arena_destroy(*arena);
  return 0;
}

/* A test whose state is an arena of its own. */
#define ARENA_TEST(test) cmocka_unit_test_setup_teardown(test, create_arena, destroy_arena)

#endif
