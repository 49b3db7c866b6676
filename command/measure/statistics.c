/* Medians and ranges, which a disturbed run moves less than it moves a mean. */
#include "measure.h"

#include <stdlib.h>

static int compare_numbers(const void *a, const void *b) {
  double x = *(const double *)a, y = *(const double *)b;
  return (x > y) - (x < y);
}

Spread spread_of(Numbers numbers) {
  int count = numbers.count;
  if (!count) return (Spread){0};
  double *sorted = arena_copy(lasting(), numbers.items, (size_t)count * sizeof *sorted);
  qsort(sorted, (size_t)count, sizeof *sorted, compare_numbers);
  return (Spread){(sorted[(count - 1) / 2] + sorted[count / 2]) / 2, sorted[0], sorted[count - 1]};
}

Spread spread_of_ratios(Numbers above, Numbers below) {
  Numbers ratios = {0};
  for (int i = 0; i < MIN(above.count, below.count); i++) ADD(ratios, above.items[i] / below.items[i]);
  return spread_of(ratios);
}

json_t *spread_json(Spread spread) {
  return json_pack("{sfsfsf}", "median", spread.median, "least", spread.least, "most", spread.most);
}
