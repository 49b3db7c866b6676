/* Polynomials must agree with the numbers that they stand for. */
#include "testing.h"

enum { VARIABLES = 3, ROUNDS = 300 };

static const Poly *random_poly(Arena *arena, uint64_t *seed) {
  const Poly *sum = poly_constant(arena, 0);
  for (int terms = random_between(seed, 0, 4); terms > 0; terms--) {
    const Poly *term = poly_constant(arena, random_between(seed, -5, 5));
    for (int degree = random_between(seed, 0, 2); degree > 0; degree--)
      term = poly_mul(arena, term, poly_variable(arena, random_between(seed, 0, VARIABLES - 1)));
    sum = poly_add(arena, sum, term);
  }
  return sum;
}

static int64_t value_at(const Poly *poly, const int64_t *point) {
  int64_t sum = 0;
  EACH(term, *poly) {
    for (int i = 0; i < term.degree; i++) term.coefficient *= point[term.variables[i]];
    sum += term.coefficient;
  }
  return sum;
}

static void arithmetic_agrees_with_values(void **arena) {
  uint64_t seed = 1;
  for (int round = 0; round < ROUNDS; round++) {
    const Poly *a = random_poly(*arena, &seed), *b = random_poly(*arena, &seed);
    int64_t point[VARIABLES];
    for (int i = 0; i < VARIABLES; i++) point[i] = random_between(&seed, -9, 9);
    int64_t x = value_at(a, point), y = value_at(b, point);
    assert_int_equal(value_at(poly_add(*arena, a, b), point), x + y);
    assert_int_equal(value_at(poly_sub(*arena, a, b), point), x - y);
    assert_int_equal(value_at(poly_mul(*arena, a, b), point), x * y);
    int64_t substituted = value_at(poly_substitute(*arena, a, 1, b), point);
    point[1] = y;
    assert_int_equal(substituted, value_at(a, point));
  }
}

static void each_polynomial_has_one_spelling(void **arena) {
  uint64_t seed = 2;
  for (int round = 0; round < ROUNDS; round++) {
    const Poly *a = random_poly(*arena, &seed), *b = random_poly(*arena, &seed), *c = random_poly(*arena, &seed);
    assert_true(poly_equal(poly_mul(*arena, a, poly_add(*arena, b, c)),
                           poly_add(*arena, poly_mul(*arena, c, a), poly_mul(*arena, b, a))));
    assert_false(poly_equal(a, poly_add(*arena, a, poly_variable(*arena, 0))));
  }
}

static void division_undoes_multiplication(void **arena) {
  uint64_t seed = 3;
  for (int round = 0; round < ROUNDS; round++) {
    const Poly *a = random_poly(*arena, &seed), *b = random_poly(*arena, &seed), *remainder;
    const Poly *quotient = poly_divide(*arena, a, b, &remainder);
    if (!b->count) {
      assert_null(quotient);
      continue;
    }
    assert_true(poly_equal(poly_add(*arena, poly_mul(*arena, quotient, b), remainder), a));
    assert_true(poly_equal(poly_divide_exactly(*arena, poly_mul(*arena, a, b), b), a));
  }
}

static void overflow_gives_null_which_passes_on(void **arena) {
  const Poly *large = poly_constant(*arena, INT64_MAX), *x = poly_variable(*arena, 0), *power = x;
  assert_null(poly_add(*arena, large, large));
  assert_null(poly_scale(*arena, large, 2));
  assert_null(poly_constant(*arena, INT64_MIN));
  for (int degree = 1; degree < MAX_DEGREE; degree++) power = poly_mul(*arena, power, x);
  assert_int_equal(poly_degree(power), MAX_DEGREE);
  assert_null(poly_mul(*arena, power, x));
  assert_null(poly_sub(*arena, x, NULL));
  assert_null(poly_substitute(*arena, x, 0, NULL));
  assert_null(poly_divide_exactly(*arena, NULL, x));
  assert_false(poly_equal(NULL, NULL));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ARENA_TEST(arithmetic_agrees_with_values),
      ARENA_TEST(each_polynomial_has_one_spelling),
      ARENA_TEST(division_undoes_multiplication),
      ARENA_TEST(overflow_gives_null_which_passes_on),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
