/* The text of --help. */
#include "request.h"

#include <stdlib.h>

enum { ALL = TRY | REPORT | TUNE };

static const struct {
  int subcommands;
  const char *text;
} parts[] = {
    {TRY, "sluice try     builds with and without Sluice, compares the outputs and the times,\n"
          "               and finds the function to skip if the outputs differ\n"},
    {REPORT, "sluice report  ranks the loops by their share of the run, each with its rewrite or\n"
             "               its obstacle, as a table, a page and JSON\n"},
    {TUNE, "sluice tune    searches for better schedules of the hottest regions, and writes them\n"
           "               as a script; run it again to resume\n"},
    {ALL, "\nThe project is built and run in a copy, with clang and flang in the place of its\n"
          "compilers. Its own folders stay as they are.\n"
          "\nThe project:\n"
          "  -b, --build COMMAND      builds it; by default make, or ./compile_commands.json\n"
          "  -r, --run COMMAND        runs it, from the current folder\n"
          "  -p, --compile-commands PATH\n"
          "                           a compile_commands.json or its folder, in place of --build\n"
          "      --link COMMAND       links the objects of that file\n"
          "  -f, --flags FLAGS        adds these to every compile, as in '-O3 -march=native'\n"
          "  -s, --sluice OPTION      gives the plugin an option, as in 'skip=^f$' or 'parallel'\n"
          "      --script FILE        gives the plugin a script, such as that of 'sluice tune'\n"
          "      --copy FOLDER        copies this folder too, since the project writes into it\n"},
    {TRY | TUNE, "\nIts output, which is what it prints and the files that it writes:\n"
                 "  -i, --ignore REGEX       leaves out the lines that match, such as timings\n"
                 "      --ignore-file GLOB   leaves out the files that match\n"
                 "      --tolerance NUMBER   lets printed numbers differ by this share, as in 1e-9\n"
                 "      --timer REGEX        takes the run's time from the line that matches\n"},
    {TRY, "\nFor try:\n"
          "  -n, --runs COUNT         times each build so often; by default 5 to 15 times\n"},
    {REPORT, "\nFor report:\n"
             "  -o, --output FOLDER      by default sluice-report\n"
             "      --rows COUNT         of the table; by default 10\n"},
    {TUNE, "\nFor tune:\n"
           "  -o, --output FILE        by default tuned.sluice; the search is kept in FILE.state\n"
           "  -t, --time-limit TIME    as in 90s, 10m or 1h; by default 2m\n"
           "      --function REGEX     tunes only the functions that match\n"
           "      --regions COUNT      tunes at most so many; by default 3\n"
           "      --tries COUNT        tries at most so many more schedules for each\n"
           "      --restart            forgets the earlier search\n"},
    {ALL, "\nOthers:\n"
          "      --json               prints the result as JSON\n"
          "  -q, --quiet              shows no progress\n"
          "      --keep               keeps the copy, with the build's log\n"
          "  -h, --help, --version\n"
          "\nThe exit status is 0 on success, 1 if Sluice changes the output, 2 for a wrong\n"
          "command line, and 3 if the project cannot be built, run, compared or timed.\n"
          "\nExample:\n"
          "  sluice try --build 'make -j4' --run './solver input.dat' --ignore '^Elapsed'\n"
          "\n'man sluice' says more.\n"},
};

void print_help(int subcommands) {
  const char *name = subcommands == TRY      ? "try"
                     : subcommands == REPORT ? "report"
                     : subcommands == TUNE   ? "tune"
                                             : "try|report|tune";
  printf("usage: sluice %s [OPTION...] --build COMMAND --run COMMAND\n"
         "       sluice %s [OPTION...] --run COMMAND -- BUILD WORD...\n\n",
         name, name);
  for (int i = 0; i < LENGTH(parts); i++)
    if (parts[i].subcommands & (subcommands ? subcommands : ALL)) fputs(parts[i].text, stdout);
  exit(EXIT_SUCCESS);
}
