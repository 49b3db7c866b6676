/* The neighbours of a schedule that differ from it in their text alone. The plugin checks them, as any script. */
#include "tune.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
  double factor, doubt;
} Scaling;

/* The commands whose last word is a size. Without `any_size`, it has to stay a power of two. */
typedef struct {
  const char *verb;
  int least, most;
  bool any_size;
} Knob;

static const Knob knobs[] = {{"tile", 2, 65536, true}, {"strip", 2, 65536, true},   {"detach", 2, 65536, true},
                             {"unroll", 2, 32, true},  {"vectorize", 2, 128, true}, {"lanes", 2, 64, false},
                             {"skew", 1, 64, true}};

/* The size on the line, or 0. */
static int size_on(const char *line, const Knob **knob) {
  for (int i = 0; i < LENGTH(knobs); i++)
    if (starts_with(line, format("%s ", knobs[i].verb))) {
      *knob = &knobs[i];
      return (int)strtol(strrchr(line, ' '), NULL, 10);
    }
  return 0;
}

/* Vectors stay whole, so their lanes stay a multiple of what they were a multiple of, up to 8. Gives 0 for no change.
 */
static int scale(const Knob *knob, int size, double factor) {
  int unit = equal(knob->verb, "vectorize") ? MIN(size & -size, 8) / (size < 16 && size % 2 == 0 ? 2 : 1) : 1;
  int scaled = (int)lround(size * factor / unit) * unit;
  bool is_allowed = scaled >= knob->least && scaled <= knob->most && (knob->any_size || !(scaled & (scaled - 1)));
  return is_allowed && scaled != size ? scaled : 0;
}

/* Replaces the number where it stands by itself, and not in a name such as "i.2". */
static const char *replace_number(const char *line, int old, int replacement) {
  Text text = new_text();
  for (const char *at = line; *at;) {
    char *end = (char *)at + 1;
    bool is_number = isdigit((unsigned char)*at) && at > line && at[-1] == ' ';
    bool is_old = is_number && strtol(at, &end, 10) == old;
    text_add(&text, "%s", is_old ? format("%d", replacement) : format("%.*s", (int)(end - at), at));
    at = end;
  }
  return text_string(&text);
}

static Strings copy_of(Strings lines) {
  Strings copy = {0};
  add_all(&copy, lines);
  return copy;
}

/* Changes the size on one line; or, with `all_alike`, on all lines that have the same command and size. The splits that
 * follow a tiling repeat its size, and change with it. Empty if the size cannot change so. */
static Strings rescale(Strings lines, int index, double factor, bool all_alike) {
  const Knob *knob = NULL, *other = NULL;
  int size = index < lines.count ? size_on(lines.items[index], &knob) : 0,
      scaled = size ? scale(knob, size, factor) : 0;
  if (!scaled) return (Strings){0};
  Strings result = copy_of(lines);
  for (int i = 0; i < lines.count; i++) {
    bool is_alike = size_on(lines.items[i], &other) == size && other == knob;
    bool follows = i > index && equal(knob->verb, "tile") && starts_with(lines.items[i], "split ") &&
                   strstr(lines.items[i], "_tile");
    if (i == index || follows || (all_alike && is_alike))
      result.items[i] = replace_number(lines.items[i], size, scaled);
  }
  return result;
}

static void add(Variations *variations, Strings lines, double doubt) {
  if (lines.count) ADD(*variations, (Variation){format("%s\n", join(lines, "\n")), doubt});
}

/* A register tile keeps its number of registers if one side grows as the other shrinks. */
static void add_reshapings(Variations *variations, Strings lines, int index) {
  static const Scaling widths[] = {{4.0 / 3, 1}, {2.0 / 3, 1.01}, {2, 1.01}, {0.5, 1.02}};
  if (index + 1 >= lines.count || !starts_with(lines.items[index], "vectorize ") ||
      !starts_with(lines.items[index + 1], "unroll "))
    return;
  for (int i = 0; i < LENGTH(widths); i++) {
    Strings wider = rescale(lines, index, widths[i].factor, true);
    add(variations, rescale(wider, index + 1, 1 / widths[i].factor, true), widths[i].doubt);
  }
}

static void add_scalings(Variations *variations, Strings lines, int index) {
  static const Scaling scalings[] = {{2, 1}, {0.5, 1}, {4, 1.03}, {0.25, 1.04}, {1.5, 1.05}, {0.75, 1.05}};
  for (int i = 0; i < LENGTH(scalings); i++) {
    add(variations, rescale(lines, index, scalings[i].factor, true), scalings[i].doubt);
    add(variations, rescale(lines, index, scalings[i].factor, false), scalings[i].doubt + 0.08);
  }
}

/* Most later steps still make sense without one of these. */
static void add_omission(Variations *variations, Strings lines, int index) {
  const char *verb = split_words(lines.items[index]).items[0];
  if (!is_one_of(verb, "pack peel carry accumulate lanes flatten isolate") && index != lines.count - 1) return;
  Strings rest = {0};
  for (int i = 0; i < lines.count; i++)
    if (i != index) ADD(rest, lines.items[i]);
  add(variations, rest, equal(verb, "accumulate") ? 1.2 : 1.04);
}

Variations vary(const char *steps) {
  Variations variations = {0};
  Strings lines = split_lines(steps);
  for (int i = 0; i < lines.count; i++) {
    add_reshapings(&variations, lines, i);
    add_scalings(&variations, lines, i);
    add_omission(&variations, lines, i);
  }
  return variations;
}
