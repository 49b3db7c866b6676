/* The script parser, on valid text and on damaged text. */
#include "sluice/script.h"
#include "testing.h"

#include <stdlib.h>

static const char sample[] = "sluice 1\r\n"
                             "function \"f(int, \\\"x\\\")\" # why\n"
                             "  tile i 32\n"
                             "region 3 alone\n"
                             "  split j.2 at n - 2*i\n"
                             "  reschedule a after b\n"
                             "  distribute i all\n"
                             "function g\n";

static void sections_and_operands_are_read(void **arena) {
  Script script = {0};
  assert_null(script_parse(*arena, "s", sample, strlen(sample), &script));
  const FunctionScript *function = script_for_function(&script, "_Z1f", "f(int, \"x\")");
  assert_ptr_equal(function, script.functions.items[0]);
  assert_int_equal(script_for_state(function, &(State){.first_loop = 1})->commands.items[0].number, 32);
  assert_null(script_for_state(function, &(State){.first_loop = 3}));
  Command split = script_for_state(function, &(State){.first_loop = 3, .is_alone = true})->commands.items[0];
  assert_string_equal(split.cut.text, "n - 2*i");
  assert_int_equal(split.loop.line, 5);
  assert_int_equal(split.loop.column, 9);
  assert_ptr_equal(script_for_function(&script, "_Z1gi", "g(int)"), script.functions.items[1]);
  assert_null(script_for_function(&script, "gg", "gg"));
}

/* The text has no byte after its end, so a sanitized build sees any read past it. */
static void damaged_text_is_read_or_refused_with_its_place(void **unused) {
  (void)unused;
  static const char odd[] = "\"\\# \r\n\0-9\xef\xbb\xbf\xc2\xa0";
  uint64_t seed = 1;
  int refused = 0;
  for (int round = 0; round < 20000; round++) {
    int length = random_between(&seed, 1, (int)strlen(sample));
    char *text = malloc((size_t)length);
    assert_non_null(text);
    for (int i = 0; i < length; i++)
      text[i] = random_between(&seed, 0, 40) ? sample[i] : odd[random_between(&seed, 0, LENGTH(odd) - 1)];
    Arena *arena = arena_create();
    Script script = {0};
    const char *error = script_parse(arena, "s", text, (size_t)length, &script);
    char *rest;
    if (error) {
      assert_in_range(strtol(error + strlen("s:"), &rest, 10), 1, length);
      assert_in_range(strtol(rest + 1, NULL, 10), 1, length + 1);
    }
    refused += error != NULL;
    arena_destroy(arena);
    free(text);
  }
  assert_in_range(refused, 1, 19999);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ARENA_TEST(sections_and_operands_are_read),
      cmocka_unit_test(damaged_text_is_read_or_refused_with_its_place),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
