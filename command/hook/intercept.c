/* Turns a process that is about to be a compiler into the command's stand-in, before its `main` begins. So it does not
 * matter how a build names its compiler, or how it starts it. */
#include "hook.h"

#include <regex.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_named(const char *path, const char *names) {
  char source[160];
  (void)snprintf(source, sizeof source, "(^|/)([a-z0-9_-]+-linux(-gnu)?-)?(%s)(-[0-9.]+)?$", names);
  regex_t pattern;
  if (regcomp(&pattern, source, REG_EXTENDED | REG_NOSUB)) return false;
  bool matches = !regexec(&pattern, path, 0, NULL, 0);
  regfree(&pattern);
  return matches;
}

/* The driver of LLVM that takes the program's place, or null. */
static const char *driver_for(const char *path) {
  if (is_named(path, "cc|gcc|clang")) return "clang";
  if (is_named(path, "[cg]\\+\\+|clang\\+\\+")) return "clang++";
  return is_named(path, "gfortran|f77|f95|flang|flang-new") ? "flang" : NULL;
}

/* glibc gives a constructor the arguments of `main`. */
__attribute__((constructor)) static void intercept(int count, char **words) {
  char *stand_in = getenv(STAND_IN_VARIABLE);
  if (!stand_in || count < 1) return;
  if (count > 1 && is_named(words[0], "ccache|sccache|distcc|icecc")) count--, words++;
  const char *driver = driver_for(words[0]);
  char **passed = driver ? (char **)calloc((size_t)count + 4, sizeof *passed) : NULL;
  if (!passed) return;
  passed[0] = stand_in;
  passed[1] = STAND_IN_WORD;
  passed[2] = (char *)driver;
  memcpy((void *)(passed + 3), (const void *)words, (size_t)count * sizeof *words);
  execv(stand_in, passed);
  perror(stand_in);
  _exit(127);
}
