/* Folding must be exact, and must leave alone what is not. */
#include "testing.h"

#include <math.h>

#define BYTE ((Type){TYPE_INTEGER, 8})
#define DOUBLE ((Type){TYPE_FLOAT, 64})

static State *new_state(Arena *arena) { return state_create(arena, budget_create_context(arena), NULL, NULL); }

static const Expr *unknown(State *state, Type type) {
  return expr_symbol(state, state_add_symbol(state, SYMBOL_INPUT, type, "x"));
}

static void integers_wrap_at_their_width(void **arena) {
  State *state = new_state(*arena);
  uint64_t seed = 1;
  for (int round = 0; round < 500; round++) {
    int x = random_between(&seed, -128, 127), y = random_between(&seed, -128, 127);
    const Expr *a = expr_constant(state, BYTE, (uint64_t)x), *b = expr_constant(state, BYTE, (uint64_t)y);
    assert_int_equal(expr_binary(state, OP_ADD, a, b)->bits, (uint8_t)(x + y));
    assert_int_equal(expr_binary(state, OP_SUB, a, b)->bits, (uint8_t)(x - y));
    assert_int_equal(expr_binary(state, OP_MUL, a, b)->bits, (uint8_t)(x * y));
    assert_int_equal(expr_signed_value(expr_binary(state, OP_SMIN, a, b)), MIN(x, y));
    assert_int_equal(expr_signed_value(expr_convert(state, a, INDEX_TYPE)), x);
    assert_int_equal(expr_unary(state, OP_ZEXT, INDEX_TYPE, a)->bits, (uint8_t)x);
    assert_int_equal(expr_compare(state, COMPARE_LESS, a, b)->bits, x < y);
    assert_int_equal(expr_compare(state, COMPARE_LESS | COMPARE_UNSIGNED, a, b)->bits, (uint8_t)x < (uint8_t)y);
  }
}

static void identities_give_the_operand_itself(void **arena) {
  State *state = new_state(*arena);
  const Expr *x = unknown(state, BYTE), *flag = unknown(state, BOOL_TYPE), *zero = expr_constant(state, BYTE, 0);
  assert_ptr_equal(expr_binary(state, OP_ADD, zero, x), x);
  assert_ptr_equal(expr_binary(state, OP_MUL, x, zero), zero);
  assert_ptr_equal(expr_binary(state, OP_AND, x, expr_constant(state, BYTE, 255)), x);
  assert_ptr_equal(expr_not(state, expr_not(state, flag)), flag);
  assert_ptr_equal(expr_choice(state, OP_CHOOSE, flag, x, x), x);
  assert_int_equal(expr_binary(state, OP_SUB, zero, x)->op, OP_SUB);
  assert_ptr_equal(expr_binary(state, OP_SUB, zero, x), expr_binary(state, OP_SUB, zero, x));
}

static void floats_keep_signed_zeros_nans_and_subnormals(void **arena) {
  State *state = new_state(*arena);
  const Expr *x = unknown(state, DOUBLE), *zero = expr_float(state, DOUBLE, 0), *nan = expr_float(state, DOUBLE, NAN);
  const Expr *yes = expr_constant(state, BOOL_TYPE, 1), *no = expr_constant(state, BOOL_TYPE, 0);
  assert_int_equal(expr_binary(state, OP_FADD, x, zero)->op, OP_FADD);
  assert_int_equal(expr_binary(state, OP_FMUL, x, zero)->op, OP_FMUL);
  assert_ptr_not_equal(expr_float(state, DOUBLE, -0.0), zero);
  assert_ptr_not_equal(expr_compare(state, COMPARE_EQUAL, expr_float(state, DOUBLE, -0.0), zero), no);
  assert_ptr_equal(expr_compare(state, COMPARE_EQUAL, nan, nan), no);
  assert_ptr_equal(expr_compare(state, COMPARE_UNORDERED, nan, zero), yes);
  assert_int_equal(expr_compare(state, COMPARE_EQUAL, expr_float(state, DOUBLE, 1e-310), zero)->op, OP_FCMP);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ARENA_TEST(integers_wrap_at_their_width),
      ARENA_TEST(identities_give_the_operand_itself),
      ARENA_TEST(floats_keep_signed_zeros_nans_and_subnormals),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
