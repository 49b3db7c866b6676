/* Reads the command line. */
#include "request.h"

#include <getopt.h>
#include <math.h>
#include <stdlib.h>

enum { WORD = 1, LINK = 256, SCRIPT, COPY_FOLDER, IGNORE_FILE, TOLERANCE, TIMER, ROWS, FUNCTION, REGIONS, RESTART };
enum { JSON = 512, TRIES, KEEP_COPY, ALL = TRY | REPORT | TUNE };

static const struct {
  const char *name;
  bool has_value;
  int key, subcommands;
} known[] = {
    {"build", true, 'b', ALL},
    {"run", true, 'r', ALL},
    {"compile-commands", true, 'p', ALL},
    {"link", true, LINK, ALL},
    {"flags", true, 'f', ALL},
    {"sluice", true, 's', ALL},
    {"script", true, SCRIPT, ALL},
    {"copy", true, COPY_FOLDER, ALL},
    /* The report compares nothing, but takes these so that one line serves all three. */
    {"ignore", true, 'i', ALL},
    {"ignore-file", true, IGNORE_FILE, ALL},
    {"tolerance", true, TOLERANCE, ALL},
    {"timer", true, TIMER, ALL},
    {"runs", true, 'n', TRY},
    {"output", true, 'o', REPORT | TUNE},
    {"rows", true, ROWS, REPORT},
    {"time-limit", true, 't', TUNE},
    {"function", true, FUNCTION, TUNE},
    {"regions", true, REGIONS, TUNE},
    {"tries", true, TRIES, TUNE},
    {"restart", false, RESTART, TUNE},
    {"json", false, JSON, ALL},
    {"quiet", false, 'q', ALL},
    {"keep", false, KEEP_COPY, ALL},
    {"help", false, 'h', ALL},
};

static regex_t *read_pattern(const char *option, const char *source) {
  regex_t *pattern = MAKE(regex_t);
  int error = regcomp(pattern, source, REG_EXTENDED);
  if (!error) return pattern;
  char reason[128];
  regerror(error, pattern, reason, sizeof reason);
  fail_usage("--%s: '%s' is no regular expression: %s", option, source, reason);
}

static int read_count(const char *option, const char *text, int least) {
  char *end;
  long count = strtol(text, &end, 10);
  if (end == text || *end || count < least || count > 1000000)
    fail_usage("--%s needs a whole number from %d up, not '%s'", option, least, text);
  return (int)count;
}

static double read_tolerance(const char *text) {
  char *end;
  double share = strtod(text, &end);
  if (end == text || *end || !(share >= 0 && share < 1))
    fail_usage("--tolerance needs a number from 0 to below 1, such as 1e-9, not '%s'", text);
  return share;
}

static double read_time(const char *text) {
  char *unit;
  double time = strtod(text, &unit);
  unit += strspn(unit, " ");
  time *= !*unit || is_one_of(unit, "s sec seconds") ? 1
          : is_one_of(unit, "m min minute minutes")  ? 60
          : is_one_of(unit, "h hour hours")          ? 3600
                                                     : 0;
  if (!(time > 0 && isfinite(time))) fail_usage("--time-limit needs a time such as 90s, 10m or 1h, not '%s'", text);
  return time;
}

static const char *existing(const char *option, const char *path) {
  if (!exists(path)) fail_usage("--%s: there is no '%s'", option, path);
  return absolute_path(path);
}

/* The option may be spelled as for clang, or without all that is the same in each. */
static void add_plugin_option(Request *request, const char *text) {
  if (starts_with(text, "-mllvm ")) {
    Strings words = split_words(text);
    EACH(word, words)
      if (!equal(word, "-mllvm")) add_plugin_option(request, word);
    return;
  }
  text += strspn(text, "-");
  if (starts_with(text, "sluice-")) text += strlen("sluice-");
  if (starts_with(text, "script=")) text = format("script=%s", existing("script", text + strlen("script=")));
  ADD(request->options, format("-sluice-%s", text));
}

static void set_command(const char **command, const char *option, const char *text) {
  if (*command) fail_usage("there are two %s commands: '%s' and '%s'", option, *command, text);
  if (!split_words(text).count) fail_usage("the %s command is empty", option);
  *command = text;
}

static void set_option(Request *request, int key, const char *name, const char *value) {
  switch (key) {
  case 'b': set_command(&request->build, name, value); break;
  case 'r': set_command(&request->run, name, value); break;
  case LINK: set_command(&request->link, name, value); break;
  case 'p': request->database = existing(name, value); break;
  case 'f': add_all(&request->flags, split_words(value)); break;
  case 's': add_plugin_option(request, value); break;
  case SCRIPT: add_plugin_option(request, format("script=%s", value)); break;
  case COPY_FOLDER: ADD(request->copies, absolute_path(value)); break;
  case 'i': ADD(request->ignored, read_pattern(name, value)); break;
  case IGNORE_FILE: ADD(request->ignored_files, value); break;
  case TOLERANCE: request->tolerance = read_tolerance(value); break;
  case TIMER:
    request->timer = read_pattern(name, value);
    ADD(request->ignored, request->timer);
    break;
  case 'n': request->runs = read_count(name, value, 2); break;
  case 'o': request->output = value; break;
  case ROWS: request->rows = read_count(name, value, 1); break;
  case 't': request->time_limit = read_time(value); break;
  case FUNCTION: request->function = read_pattern(name, value); break;
  case REGIONS: request->regions = read_count(name, value, 1); break;
  case TRIES: request->tries = read_count(name, value, 1); break;
  case RESTART: request->restart = true; break;
  case JSON: request->json = true; break;
  case 'q': progress_silence(); break;
  case KEEP_COPY: request->keep = true; break;
  case 'h': print_help((int)request->subcommand);
  }
}

static Subcommand read_subcommand(const char *word) {
  if (equal(word, "try")) return TRY;
  if (equal(word, "report")) return REPORT;
  if (equal(word, "tune")) return TUNE;
  fail_usage("there is no subcommand '%s'; the first word must be try, report or tune", word);
}

/* Gives the words that belong to no option, and leaves `optind` after "--". */
static Strings read_options(Request *request, int count, char **words) {
  struct option table[LENGTH(known) + 1] = {0};
  for (int i = 0; i < LENGTH(known); i++)
    table[i] = (struct option){known[i].name, known[i].has_value, 0, known[i].key};
  Strings loose = {0};
  for (int key; (key = getopt_long(count, words, "-:b:r:p:f:s:i:n:o:t:qh", table, NULL)) != -1;) {
    if (key == ':') fail_usage("%s needs a value", words[optind - 1]);
    if (key == '?')
      fail_usage("there is no option '%s'; if it belongs to the build or the run, put that whole command in quotes",
                 optopt > 0 && optopt < LINK ? format("-%c", optopt) : words[optind - 1]);
    if (key == WORD) ADD(loose, optarg);
    for (int i = 0; i < LENGTH(known); i++) {
      if (known[i].key != key) continue;
      if (!(known[i].subcommands & (int)request->subcommand))
        fail_usage("'sluice %s' has no option --%s", words[0], known[i].name);
      set_option(request, key, known[i].name, optarg);
      if (known[i].subcommands == ALL && known[i].has_value)
        request->identity = format("%s\n%s=%s", request->identity, known[i].name, optarg);
    }
  }
  return loose;
}

static void choose_build(Request *request) {
  if (request->build && request->database) fail_usage("give either a build command or --compile-commands, not both");
  if (!request->build && !request->database) {
    bool has_makefile = exists("Makefile") || exists("makefile") || exists("GNUmakefile");
    if (has_makefile && !request->link)
      request->build = "make";
    else if (exists("compile_commands.json") || exists("build/compile_commands.json"))
      request->database = absolute_path(exists("compile_commands.json") ? "." : "build");
    else
      fail_usage("say how to build the project, as in --build 'make -j4', or name its compile_commands.json with -p");
  }
  if (request->database && is_folder(request->database))
    request->database = existing("compile-commands", path_in(request->database, "compile_commands.json"));
  if (request->link && !request->database) fail_usage("--link goes with --compile-commands");
}

Request read_request(int count, char **words) {
  if (count < 2) fail_usage("say what to do: sluice try, sluice report or sluice tune");
  if (is_one_of(words[1], "-h --help help")) print_help(count > 2 ? (int)read_subcommand(words[2]) : 0);
  if (is_one_of(words[1], "--version -V")) {
    puts("sluice " SLUICE_VERSION ", for LLVM " SLUICE_LLVM_VERSION);
    exit(EXIT_SUCCESS);
  }
  Request request = {read_subcommand(words[1]), .rows = 10, .regions = 3, .time_limit = 120, .identity = ""};
  Strings loose = read_options(&request, count - 1, words + 1), wrapped = {0};
  for (int i = optind + 1; i < count; i++) ADD(wrapped, words[i]);
  if (wrapped.count) set_command(&request.build, "build", wrapped.count == 1 ? wrapped.items[0] : shell_words(wrapped));
  if (loose.count == 2 && !request.build && !request.run) {
    set_command(&request.build, "build", loose.items[0]);
    set_command(&request.run, "run", loose.items[1]);
  } else if (loose.count) {
    fail_usage("'%s' belongs to no option; give each command in quotes, as in --build 'make all' --run './solver 100'",
               loose.items[0]);
  }
  choose_build(&request);
  if (!request.run && request.subcommand != REPORT)
    fail_usage("say how to run the program, as in --run './solver 100'");
  if (request.output && !*request.output) fail_usage("--output needs a name");
  request.identity = format("%s\n%s\n%s", request.identity, request.build ? request.build : request.database,
                            request.run ? request.run : "");
  return request;
}
