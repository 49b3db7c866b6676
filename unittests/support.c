/* Tables, vectors and the budget. */
#include "testing.h"

static void a_table_agrees_with_an_array(void **arena) {
  enum { KEYS = 1000 };
  char *keys = NEW_ARRAY(*arena, char, KEYS);
  const char **expected = NEW_ARRAY(*arena, const char *, KEYS);
  Table table = {0};
  uint64_t seed = 1;
  for (int round = 0; round < 3 * KEYS; round++) {
    int at = random_between(&seed, 0, KEYS - 1);
    assert_ptr_equal(table_get(&table, keys + at), expected[at]);
    expected[at] = round % 5 ? keys + round % KEYS : NULL;
    table_put(*arena, &table, keys + at, expected[at]);
  }
  for (int at = 0; at < KEYS; at++) assert_int_equal(table_add(*arena, &table, keys + at), !expected[at]);
  assert_null(table_get(&table, NULL));
}

static void each_visits_only_what_was_there_on_entry(void **arena) {
  VEC(int) numbers = {0};
  for (int i = 0; i < 100; i++) PUSH(*arena, numbers, i);
  EACH(number, numbers) PUSH(*arena, numbers, number + 100);
  assert_int_equal(numbers.count, 200);
  for (int i = 0; i < numbers.count; i++) assert_int_equal(numbers.items[i], i);
}

static isl_set *empty_triangle(Arena *arena, isl_ctx *isl) {
  return KEEP(arena, isl_set_read_from_str(isl, "[n] -> { [i, j] : 0 <= i < j < n and i + j > 2n }"));
}

static void a_spent_budget_fails_until_it_is_raised(void **arena) {
  isl_ctx *isl = budget_create_context(*arena);
  budget_limit(isl, 10);
  assert_false(set_is_empty(empty_triangle(*arena, isl)));
  assert_true(budget_failed(isl));
  budget_spent(isl);
  assert_true(budget_failed(isl));
  budget_limit(isl, 1000000);
  assert_true(set_is_empty(empty_triangle(*arena, isl)));
  assert_false(budget_failed(isl));
}

static void measuring_the_budget_follows_the_work_and_is_no_failure(void **arena) {
  isl_ctx *isl = budget_create_context(*arena);
  budget_limit(isl, 1000000);
  uint64_t before = budget_spent(isl);
  for (int i = 0; i < 5000; i++) isl_val_free(isl_val_zero(isl));
  assert_in_range(budget_spent(isl) - before, 4900, 5200);
  assert_false(budget_failed(isl));
}

static void a_misuse_is_told_from_a_spent_budget(void **arena) {
  isl_ctx *isl = budget_create_context(*arena);
  budget_limit(isl, 1000000);
  assert_null(budget_misuse(isl));
  isl_set *line = KEEP(*arena, isl_set_universe(isl_space_set_alloc(isl, 0, 1)));
  assert_null(isl_set_fix_si(COPY(line), isl_dim_set, 5, 0));
  assert_non_null(budget_misuse(isl));
  budget_spent(isl);
  assert_non_null(budget_misuse(isl));

  budget_limit(isl, 1);
  assert_false(set_is_empty(empty_triangle(*arena, isl)));
  assert_true(budget_failed(isl));
  assert_null(budget_misuse(isl));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ARENA_TEST(a_table_agrees_with_an_array),
      ARENA_TEST(each_visits_only_what_was_there_on_entry),
      ARENA_TEST(a_spent_budget_fails_until_it_is_raised),
      ARENA_TEST(a_misuse_is_told_from_a_spent_budget),
      ARENA_TEST(measuring_the_budget_follows_the_work_and_is_no_failure),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
