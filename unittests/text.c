/* The parser of graphs, on text that is wrong. lit-tests/graphs has the texts that are right. */
#include "graphs.h"

#include <stdlib.h>

static const char declarations[] = "sdfg f\n"
                                   "  symbols n, x: double\n"
                                   "  array a: double[][n]\n"
                                   "  output k: int8\n";

static void each_error_has_its_place_and_cause(void **arena) {
  static const char *const cases[][2] = {
      {"  b[0] = 1", "g:5:3: 'b' is not declared"},
      {"  a[0] = 1", "g:5:4: 'a' takes 2 subscripts, not 1"},
      {"  a[0, 0 = 1", "g:5:10: expected ']', but found '='"},
      {"  a[0, 0] =", "g:5:12: expected a value, but the line ends"},
      {"  a[0, 0] = 1 2", "g:5:15: expected the end of the line, but found '2'"},
      {"  a[0, 0] = n", "g:5:13: this has the type int32, where double is needed"},
      {"  a[0, 0] = x & x", "g:5:15: this operator does not take the type double"},
      {"  a[0, 0] = exp(x)", "g:5:13: 'exp' is no operator, cast or declared function"},
      {"  a[0, 0] = fmuladd(x, x)", "g:5:13: fmuladd takes 3 operands"},
      {"  a[0, 0] = zext.double(n)", "g:5:13: zext cannot convert int32 to double"},
      {"  a[0, x] = 1", "g:5:8: 'x' is no counter or integer symbol, so this is not affine"},
      {"  a[0, n / 2] = 1", "g:5:10: an affine quotient is written floor(a/b)"},
      {"  a[0, n % 0] = 1", "g:5:12: an affine divisor must be a positive number"},
      {"  k = 256", "g:5:7: 256 is no int8"},
      {"  k = 1.5", "g:5:7: 1.5 is no int8"},
      {"  k = 1  where 0 > 1", "g:5:3: this tasklet never runs"},
      {"  k = 1  (update)", "g:5:11: this is no update"},
      {"  n = 1", "g:5:3: 'n' is no container, so it cannot be written"},
      {"  break", "g:5:3: only a 'while' can be left by 'break'"},
      {"  let v = x", "g:5:12: a tasklet must follow, at the same indentation"},
      {"  map n = 0:2\n    k = 1", "g:5:7: 'n' is already declared"},
      {"  map i = 0:n\n  k = 1", "g:5:3: this loop is empty; its body must be indented further"},
      {"  map i = 0:\n    k = 1", "g:6:5: this tasklet runs without end; only a 'while' may lack a bound"},
      {"  map i = 0:n\n    a[i*i, 0] = 1", "g:6:8: this product is not affine"},
      {"  map i = 0:n\n    k = 1\n   k = 2", "g:7:4: this line is not indented like any that it can follow"},
      {"  map i = 0:n\n    k = 1\n  a[i, 0] = 2", "g:7:5: 'i' is not declared"},
      {"  map i = 0:n\n    symbols m", "g:6:5: a declaration cannot be inside a loop"},
      {"  vector i = 0:4\n    k = 1", "g:5:3: this loop needs the trait (lanes N), and (width N)"},
      {"  unrolled i = 0:9 (lanes 4)\n    k = 1", "g:5:3: in this nest, lanes are out of range"},
      {"  array b: real[]", "g:5:12: expected a type, such as double or int32, but found 'real'"},
      {"  transient t: float[n] (folded 0)", "g:5:33: only a dimension of a constant size can be folded"},
      {"  symbols \"m", "g:5:11: this name has no closing quote"},
      {"k = 1", "g:5:1: expected 'sdfg', but found 'k'"},
  };
  for (int i = 0; i < LENGTH(cases); i++) {
    const char *text = arena_format(*arena, "%s%s\n", declarations, cases[i][0]);
    const char *error = parse_graphs(model_state(*arena), "g", text, strlen(text), &(ParsedGraphList){0});
    assert_string_equal(error ? error : cases[i][0], cases[i][1]);
  }
}

static void deep_nesting_is_refused(void **arena) {
  static const char *const openers[][2] = {{"k = ", "("}, {"k = ", "!"}, {"a[0, ", "("}, {"k = {", "floor("}};
  for (int i = 0; i < LENGTH(openers); i++) {
    Text text = {.arena = *arena};
    text_add(&text, "%s  %s", declarations, openers[i][0]);
    for (int level = 0; level < 100000; level++) text_add(&text, "%s", openers[i][1]);
    const char *error = parse_graphs(model_state(*arena), "g", text.data, text.length, &(ParsedGraphList){0});
    assert_non_null(error);
    assert_non_null(strstr(error, "nested too deeply"));
  }
}

static const char sample[] = "sdfg f\n"
                             "  state 0 (line 3)\n"
                             "    symbols n, \"m m\": int64\n"
                             "    array a: float[][n] in rows (strides 8)\n"
                             "    transient t: int32[2] (folded 0) (bytes 4*n)\n"
                             "    function g: float (errno any)\n"
                             "    falls back if it is late: n >= 9\n"
                             "    while i = 0: (trips 2)\n"
                             "      let v = g(a[t[i % 2] + 1, min(i, n)])\n"
                             "      if (v <u 1e3) break  where i > n || n == 2\n"
                             "      t[1] = t[1] + int32({floor(i/3)})  (update)\n"
                             "  opaque: rest\n";

/* The text has no byte after its end, so a sanitized build sees any read past it. */
static void damaged_text_is_read_or_refused_with_its_place(void **unused) {
  (void)unused;
  static const char odd[] = "\"\\#()[]{}:,?-*019 \r\n\0\xef\xc2";
  uint64_t seed = 1;
  int refused = 0, rounds = 3000;
  for (int round = 0; round < rounds; round++) {
    int length = round % 4 ? (int)strlen(sample) : random_between(&seed, 1, (int)strlen(sample));
    char *text = malloc((size_t)length);
    assert_non_null(text);
    for (int i = 0; i < length; i++)
      text[i] = random_between(&seed, 0, 300) ? sample[i] : odd[random_between(&seed, 0, LENGTH(odd) - 1)];
    Arena *arena = arena_create();
    ParsedGraphList graphs = {0};
    const char *error = parse_graphs(model_state(arena), "g", text, (size_t)length, &graphs);
    char *rest;
    if (error)
      assert_true(strtol(error + strlen("g:"), &rest, 10) > 0 && strtol(rest + 1, &rest, 10) > 0 && *rest == ':');
    for (int i = 0; !error && i < graphs.count; i++) print_parsed_graph(&(Text){.arena = arena}, graphs.items[i]);
    refused += error != NULL;
    arena_destroy(arena);
    free(text);
  }
  assert_in_range(refused, rounds / 4, rounds - rounds / 8);
}

int main(void) {
  const struct CMUnitTest tests[] = {ARENA_TEST(each_error_has_its_place_and_cause),
                                     ARENA_TEST(deep_nesting_is_refused),
                                     cmocka_unit_test(damaged_text_is_read_or_refused_with_its_place)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
