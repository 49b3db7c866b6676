/* What the user has asked for. docs/command.md describes it. */
#ifndef SLUICE_COMMAND_REQUEST_H
#define SLUICE_COMMAND_REQUEST_H

#include "base/base.h"

typedef enum { TRY = 1, REPORT = 2, TUNE = 4 } Subcommand;

typedef struct {
  Subcommand subcommand;
  const char *build, *run; /* Commands for the shell. */
  const char *database, *link;
  Strings copies;  /* Further folders that the build or the run writes into. */
  Strings flags;   /* For every compile and link. */
  Strings options; /* The plugin's, as in -sluice-parallel. */

  VEC(regex_t *) ignored;
  Strings ignored_files;
  regex_t *timer, *function; /* May be null. */
  double tolerance;

  const char *output;
  int runs, rows, regions, tries;
  double time_limit;
  bool json, keep, restart;
  const char *identity; /* All that was said of the build, the run and its output. */
} Request;

/* Ends the command after --help, --version or a mistake. */
Request read_request(int count, char **words);
_Noreturn void print_help(int subcommands);

/* Each gives the command's exit status. */
int sluice_try(const Request *request);
int sluice_report(const Request *request);
int sluice_tune(const Request *request);

#endif
