/* Compares the outputs of two runs, line by line, and puts a difference into words. */
#include "measure.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

enum { MOST_DIFFERENCES = 8, LONGEST_NUMBER = 63 };

typedef struct {
  Bytes rest, line; /* The line is without its ending. */
  int number;
  bool has_ended;
} Reader;

static void advance(Reader *reader) {
  const char *start = reader->rest.data, *end = memchr(start, '\n', reader->rest.length);
  size_t length = end ? (size_t)(end - start) : reader->rest.length, used = length + (end != NULL);
  reader->has_ended = !reader->rest.length;
  reader->line = (Bytes){start, length - (length && start[length - 1] == '\r')};
  reader->rest = (Bytes){start + used, reader->rest.length - used};
  reader->number++;
}

static Reader begin_reading(Bytes bytes) {
  Reader reader = {.rest = bytes};
  advance(&reader);
  return reader;
}

static bool is_ignored(const Request *request, const Reader *reader) {
  EACH(pattern, request->ignored) {
    regmatch_t range = {0, (regoff_t)reader->line.length};
    if (!reader->has_ended && !regexec(pattern, reader->line.data, 1, &range, REG_STARTEND)) return true;
  }
  return false;
}

static bool are_same(Bytes a, Bytes b) { return a.length == b.length && !memcmp(a.data, b.data, a.length); }

static void skip(Bytes *bytes, size_t count) { *bytes = (Bytes){bytes->data + count, bytes->length - count}; }

static void skip_blanks(Bytes *bytes) {
  while (bytes->length && isblank((unsigned char)*bytes->data)) skip(bytes, 1);
}

/* The length of the number at the start, or 0. Fortran may write its exponent with a D. */
static size_t read_number(Bytes bytes, double *value) {
  char text[LONGEST_NUMBER + 1] = "", *end;
  for (size_t i = 0; i < MIN(bytes.length, LONGEST_NUMBER) && strchr("0123456789+-.eEdD", bytes.data[i]); i++)
    text[i] = tolower(bytes.data[i]) == 'd' ? 'e' : bytes.data[i];
  *value = strtod(text, &end);
  return (size_t)(end - text);
}

/* Columns may shift with the digits, so blanks do not count. */
static bool are_close(Bytes a, Bytes b, double tolerance) {
  for (skip_blanks(&a), skip_blanks(&b); a.length && b.length; skip_blanks(&a), skip_blanks(&b)) {
    double x, y;
    size_t x_length = read_number(a, &x), y_length = read_number(b, &y);
    bool are_numbers = x_length && y_length;
    if (are_numbers ? fabs(x - y) > tolerance * fmax(fabs(x), fabs(y)) : *a.data != *b.data) return false;
    skip(&a, are_numbers ? x_length : 1);
    skip(&b, are_numbers ? y_length : 1);
  }
  return !a.length && !b.length;
}

/* Of a long line, the part around the first byte in which it differs from the other. */
static const char *excerpt(const Reader *reader, const Reader *other) {
  enum { BEFORE = 60, LENGTH = 120 };
  if (reader->has_ended) return "(the end)";
  size_t same = 0, length = reader->line.length;
  while (same < MIN(length, other->line.length) && reader->line.data[same] == other->line.data[same]) same++;
  size_t start = same > LENGTH - 20 ? same - BEFORE : 0;
  return format("%s%.*s%s", start ? "…" : "", (int)MIN(length - start, LENGTH), reader->line.data + start,
                length - start > LENGTH ? "…" : "");
}

static void compare_lines(const Request *request, const char *name, Bytes expected, Bytes actual, Differences *found) {
  Reader a = begin_reading(expected), b = begin_reading(actual);
  while ((!a.has_ended || !b.has_ended) && found->count < MOST_DIFFERENCES) {
    bool have_lines = !a.has_ended && !b.has_ended, agree = have_lines && are_same(a.line, b.line);
    if (!agree && (is_ignored(request, &a) || is_ignored(request, &b))) {
      advance(is_ignored(request, &a) ? &a : &b);
      continue;
    }
    if (!agree && !(have_lines && request->tolerance > 0 && are_close(a.line, b.line, request->tolerance)))
      ADD(*found, (Difference){name, a.number, excerpt(&a, &b), excerpt(&b, &a)});
    if (!have_lines) return;
    advance(&a);
    advance(&b);
  }
}

static void compare_files(const Request *request, Output expected, Output actual, Differences *found) {
  Bytes a = map_file(expected.path), b = map_file(actual.path);
  bool is_same = are_same(a, b);
  if (!is_same && (memchr(a.data, 0, a.length) || memchr(b.data, 0, b.length))) {
    size_t at = 0;
    while (at < MIN(a.length, b.length) && a.data[at] == b.data[at]) at++;
    ADD(*found, (Difference){expected.name, 0, format("%zu bytes", a.length),
                             format("%zu bytes, which differ from byte %zu on", b.length, at + 1)});
  } else if (!is_same) {
    compare_lines(request, expected.name, a, b, found);
  }
  unmap_file(a);
  unmap_file(b);
}

static const Output *output_named(const Outcome *outcome, const char *name) {
  for (int i = 0; i < outcome->outputs.count; i++)
    if (equal(outcome->outputs.items[i].name, name)) return &outcome->outputs.items[i];
  return NULL;
}

Differences compare_outcomes(const Request *request, const Outcome *expected, const Outcome *actual) {
  Differences found = {0};
  if (!has_succeeded(actual->ending)) {
    ADD(found, (Difference){"the run", 0, describe_ending(expected->ending), describe_ending(actual->ending)});
    return found;
  }
  EACH(output, expected->outputs) {
    const Output *other = output_named(actual, output.name);
    if (other) compare_files(request, output, *other, &found);
    if (!other) ADD(found, (Difference){output.name, 0, "is written", "is not written"});
  }
  EACH(output, actual->outputs)
    if (!output_named(expected, output.name)) ADD(found, (Difference){output.name, 0, "is not written", "is written"});
  found.count = MIN(found.count, MOST_DIFFERENCES);
  return found;
}

const char *format_differences(Differences differences, const char *expected, const char *actual) {
  enum { SHOWN = 3 };
  Text text = new_text();
  int width = (int)MAX(strlen(expected), strlen(actual));
  differences.count = MIN(differences.count, SHOWN);
  EACH(difference, differences)
    text_add(&text, "\n  %s%s:\n    %-*s | %s\n    %-*s | %s", difference.output,
             difference.line ? format(", line %d", difference.line) : "", width, expected, difference.expected, width,
             actual, difference.actual);
  return printable(text_string(&text));
}

static bool has_word(const char *text) {
  for (; *text; text++)
    if (isalpha((unsigned char)text[0]) && isalpha((unsigned char)text[1])) return true;
  return false;
}

/* The words before the line's first number; without any, the whole line with its numbers left open. */
static const char *pattern_for(const char *line) {
  line += strspn(line, " \t");
  int length = (int)strcspn(line, "0123456789");
  while (length && strchr(" \t+-.", line[length - 1])) length--;
  if (has_word(format("%.*s", length, line))) return format("^\\s*%s", regex_literal(format("%.*s", length, line)));
  Text pattern = new_text();
  for (size_t step; *line; line += step) {
    size_t blanks = strspn(line, " \t"), digits = isdigit((unsigned char)*line) ? strspn(line, "0123456789.eE+-") : 0;
    step = MAX(MAX(blanks, digits), 1);
    text_add(&pattern, "%s", blanks ? "\\s*" : digits ? "[0-9.eE+-]+" : regex_literal(format("%c", *line)));
  }
  return format("^\\s*%s$", text_string(&pattern));
}

const char *options_to_ignore(Differences differences) {
  Strings options = {0};
  EACH(difference, differences) {
    bool is_stream = starts_with(difference.output, "standard ");
    if (difference.line && !starts_with(difference.expected, "…") && !equal(difference.expected, "(the end)"))
      add_once(&options, format("--ignore %s", shell_word(pattern_for(difference.expected))));
    else if (!is_stream && !equal(difference.output, "the run"))
      add_once(&options, format("--ignore-file %s", shell_word(difference.output)));
  }
  return join(options, " ");
}

Strings compared_outputs(const Request *request, const Outcome *outcome) {
  Strings names = {0};
  EACH(output, outcome->outputs) {
    Bytes bytes = map_file(output.path);
    Reader reader = begin_reading(bytes);
    while (!reader.has_ended && (!reader.line.length || is_ignored(request, &reader))) advance(&reader);
    if (!reader.has_ended) ADD(names, output.name);
    unmap_file(bytes);
  }
  return names;
}

void insist_on_repeatable(const Project *project, const Outcome *first, const Outcome *second) {
  insist_on_success(project, second);
  Differences differences = compare_outcomes(project->request, first, second);
  if (!differences.count) return;
  const char *options = options_to_ignore(differences);
  fail("the output differs between two runs %s, so it cannot show what Sluice changes:%s\n%s", first->programs->title,
       unrelocate(&project->mirror, format_differences(differences, "one run", "another")),
       *options ? format("If that is a time or the like, add %s", options) : "Make the program's output repeatable.");
}
