/* What the command says on standard error: progress, notes and failures. Results go to standard output. */
#include "base.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum { SECONDS_BETWEEN_LINES = 10 };

static struct {
  const char *step, *pattern;
  double started, last_shown;
  bool is_drawn, is_silent;
} shown;

double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

const char *format_seconds(double seconds) {
  return seconds < 0.9995 ? format("%.3g ms", seconds * 1e3) : format(seconds < 100 ? "%.3g s" : "%.0f s", seconds);
}

const char *printable(const char *text) {
  char *copy = arena_copy(lasting(), text, strlen(text) + 1);
  for (char *c = copy; *c; c++)
    if (((unsigned char)*c < ' ' && *c != '\n' && *c != '\t') || *c == 0x7f) *c = '?';
  return copy;
}

void progress_end(void) {
  if (shown.is_drawn) fputs("\r\033[K", stderr);
  shown.is_drawn = false;
}

void progress_silence(void) { shown.is_silent = true; }

static void say(const char *kind, const char *pattern, va_list arguments) {
  progress_end();
  fflush(stdout);
  fprintf(stderr, "sluice: %s%s\n", kind, printable(arena_vformat(lasting(), pattern, arguments)));
}

void fail(const char *pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  say("error: ", pattern, arguments);
  va_end(arguments);
  exit(EXIT_TROUBLE);
}

void fail_usage(const char *pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  say("error: ", pattern, arguments);
  va_end(arguments);
  fputs("See 'sluice --help'.\n", stderr);
  exit(EXIT_USAGE);
}

void note(const char *pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  say("note: ", pattern, arguments);
  va_end(arguments);
}

/* The columns of the terminal; 0 if lines cannot be redrawn. */
static int terminal_width(void) {
  struct winsize size;
  const char *kind = getenv("TERM");
  return kind && !equal(kind, "dumb") && !ioctl(STDERR_FILENO, TIOCGWINSZ, &size) ? size.ws_col : 0;
}

static void show(const char *line) {
  int width = terminal_width();
  line = format("sluice: %s", printable(line));
  if (width)
    fprintf(stderr, "\r%.*s\033[K", width - 1, line);
  else
    fprintf(stderr, "%s\n", line);
  shown.is_drawn = width > 0;
  shown.last_shown = now();
}

static void begin_step(const char *pattern, va_list arguments, bool is_minor) {
  if (shown.is_silent) return;
  bool is_repeated = is_minor && pattern == shown.pattern;
  shown.pattern = pattern;
  shown.step = arena_vformat(lasting(), pattern, arguments);
  shown.started = now();
  fflush(stdout);
  if (!is_repeated || terminal_width() || now() - shown.last_shown > SECONDS_BETWEEN_LINES) show(shown.step);
}

void progress(const char *pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  begin_step(pattern, arguments, false);
  va_end(arguments);
}

void progress_often(const char *pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  begin_step(pattern, arguments, true);
  va_end(arguments);
}

void progress_tick(const char *detail) {
  if (!shown.step || now() - shown.last_shown < (terminal_width() ? 0.9 : SECONDS_BETWEEN_LINES)) return;
  show(format("%s (%.0f s%s%s)", shown.step, now() - shown.started, *detail ? ", " : "", detail));
}
