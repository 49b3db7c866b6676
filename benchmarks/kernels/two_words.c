/* Two scans of one text, each with an inner while loop whose exit depends on the data. */
#include "kernel.h"

#define MATCHES(word, length, count)                                                                                   \
  do {                                                                                                                 \
    int matched = 0;                                                                                                   \
    while (matched < length && word[matched] == text[i + matched]) matched++;                                          \
    if (matched == length) count++;                                                                                    \
  } while (0)

KERNEL long count_both(int size, const char *text, int first_length, const char *first, int second_length,
                       const char *second) {
  int firsts = 0, seconds = 0;
  for (int i = 0; i < size - first_length; i++) MATCHES(first, first_length, firsts);
  for (int i = 0; i < size - second_length; i++) MATCHES(second, second_length, seconds);
  return firsts * 1000000007L + seconds;
}

static void run(Trial *trial, const int *size) {
  char *text = zeroed(trial, size[0], 1);
  for (int i = 0; i < size[0]; i++) text[i] = (char)('0' + random_below(trial, 75));
  long counts;
  TIMED(trial, counts = count_both(size[0], text, size[1], "data", size[2], "flow"));
  result_value(trial, (double)counts);
}

RUN_AT_SIZES(run, {20000000, 3, 2})
