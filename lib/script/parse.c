/* Reads a script. All that can be checked without a graph is checked here, for every function in it. */
#include "sluice/script.h"

#include <errno.h>
#include <stdlib.h>
#include <strings.h>

static const Verb verbs[] = {
    {"accumulate", "l", "LOOP", .step = STEP_ACCUMULATE},
    {"carry", "l", "LOOP", .step = STEP_CARRY},
    {"contract", "c", "ARRAY", .phase = PHASE_STORAGE, .action = ACTION_CONTRACT},
    {"distance", "ln", "LOOP ITERATIONS", STEP_DISTANCE, 2, .most = 65536},
    {"distribute", "lA", "LOOP [all]", .step = STEP_DISTRIBUTE},
    {"embed", "ln", "LOOP COUNT", STEP_EMBED, 1, .most = 6},
    {"equate", "l", "LOOP", .step = STEP_EQUATE},
    {"flatten", "l", "LOOP", STEP_FLATTEN, .phase = PHASE_FLAT},
    {"fuse", "lo", "LOOP LATER-LOOP", .step = STEP_FUSE},
    {"tabulate", "lA", "LOOP [all]", .step = STEP_TABULATE},
    {"gather", "l", "LOOP", .step = STEP_GATHER},
    {"inspect", "lA", "LOOP [all]", .step = STEP_INSPECT},
    {"interchange", "lo", "LOOP LOOP", .step = STEP_INTERCHANGE},
    {"delay", "ln", "LOOP STEPS", STEP_DELAY, 2, .most = 256},
    {"detach", "ln", "LOOP SIZE", STEP_DETACH, 2, .most = 65536},
    {"isolate", "ln", "LOOP SIZE", STEP_ISOLATE, 2, .most = 65536},
    {"join", "ln", "LOOP LEVEL", STEP_JOIN, 1, .most = MAX_DEPTH},
    {"lanes", "ln", "LOOP LANES", STEP_LANES, 2, .most = 64},
    {"overlay", "c", "ARRAY", .step = STEP_OVERLAY},
    {"pack", "lcA", "LOOP ARRAY [all]", .step = STEP_PACK},
    {"parallelize", "l", "LOOP", .step = STEP_PARALLELIZE},
    {"peel", "l", "LOOP", .step = STEP_PEEL},
    {"privatize", "lcA", "LOOP ARRAY [all]", .step = STEP_PRIVATIZE},
    {"reschedule", "lbo", "NODE before|after NODE", .step = STEP_RESCHEDULE},
    {"reverse", "l", "LOOP", .step = STEP_REVERSE},
    {"roll", "c", "ARRAY", .step = STEP_ROLL},
    {"screen", "l", "LOOP", .step = STEP_SCREEN},
    {"select", "", "", .action = ACTION_SELECT},
    {"separate", "l", "LOOP", .step = STEP_SEPARATE},
    {"shed", "ln", "LOOP SIZE", STEP_SHED, 2, .most = 65536},
    {"share", "", "", .action = ACTION_SHARE},
    {"sift", "ln", "LOOP SIZE", STEP_SIFT, 2, .most = 65536},
    {"sink", "lN", "LOOP [LEVELS]", STEP_SINK, 1, .most = MAX_DEPTH},
    {"skew", "lon", "LOOP OUTER-LOOP FACTOR", STEP_SKEW, -65536, .most = 65536},
    {"untile", "lo", "LOOP INNER-LOOP", .step = STEP_UNTILE},
    {"split", "lx", "LOOP at EXPRESSION", .step = STEP_SPLIT},
    {"stage", "lc", "LOOP ARRAY", .step = STEP_STAGE},
    {"hold", "lc", "LOOP ARRAY", .step = STEP_HOLD},
    {"spread", "lc", "LOOP ARRAY", .step = STEP_SPREAD},
    {"strip", "ln", "LOOP SIZE", STEP_STRIP, 2, .most = 65536},
    {"threshold", "n", "WORK", .least = 1, .most = INT32_MAX, .action = ACTION_THRESHOLD},
    {"tile", "ln", "LOOP SIZE", STEP_TILE, 2, .most = 65536},
    {"unpick", "lc", "LOOP ARRAY", .step = STEP_UNPICK},
    {"unroll", "ln", "LOOP COUNT", STEP_UNROLL, 2, .most = 32},
    {"unwind", "l", "LOOP", .step = STEP_UNWIND},
    {"vectorize", "ln", "LOOP LANES", STEP_VECTORIZE, 2, .most = 128},
    {"wave", "ln", "LOOP LANES", STEP_WAVE, 2, .most = 64},
    {"weigh", "", "", .action = ACTION_WEIGH},
};

typedef struct {
  Arena *arena;
  const char *path;
  const char *at, *line_start, *line_end;
  int line;
  const char *error, *usage;
  bool has_version;
  Script *script;
  FunctionScript *function;
  Section *section;
  const Verb *latest; /* The first command of the section's latest phase. */
} Parser;

const char *script_error(Arena *arena, const char *path, Word word, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *problem = arena_vformat(arena, format, arguments);
  va_end(arguments);
  return arena_format(arena, "%s:%d:%d: %s", path, word.line, word.column, problem);
}

#define FAIL(parser, word, ...)                                                                                        \
  ((parser)->error =                                                                                                   \
       (parser)->error ? (parser)->error : script_error((parser)->arena, (parser)->path, word, __VA_ARGS__))

static bool looks_at(const Parser *parser, const char *text) {
  return (size_t)(parser->line_end - parser->at) >= strlen(text) && !memcmp(parser->at, text, strlen(text));
}

/* The bytes of the blank at hand. A byte-order mark is one, so that scripts can be concatenated. */
static size_t blank_length(const Parser *parser) {
  static const char *const blanks[] = {" ", "\t", "\f", "\x1a", "\xc2\xa0", "\xef\xbb\xbf"};
  for (int i = 0; i < LENGTH(blanks); i++)
    if (looks_at(parser, blanks[i])) return strlen(blanks[i]);
  return 0;
}

/* Skips blanks, and gives the place of what follows. */
static Word next_place(Parser *parser) {
  while (blank_length(parser)) parser->at += blank_length(parser);
  Word word = {NULL, parser->line, 1};
  for (const char *c = parser->line_start; c < parser->at; c++) word.column += (*c & 0xc0) != 0x80;
  return word;
}

static bool is_at_end(const Parser *parser) { return parser->at == parser->line_end || *parser->at == '#'; }

static Word next_word(Parser *parser) {
  Word word = next_place(parser);
  if (is_at_end(parser)) return word;
  Text text = {.arena = parser->arena};
  if (*parser->at != '"') {
    while (!is_at_end(parser) && !blank_length(parser)) text_add(&text, "%c", *parser->at++);
  } else {
    for (parser->at++; parser->at < parser->line_end && *parser->at != '"'; parser->at++) {
      parser->at += looks_at(parser, "\\\"") || looks_at(parser, "\\\\");
      text_add(&text, "%c", *parser->at);
    }
    if (parser->at == parser->line_end)
      FAIL(parser, word, "this quotation mark is not closed");
    else
      parser->at++;
  }
  word.text = text_string(&text);
  return word;
}

/* Keywords may come in any letter case. Names are the source's, where it matters. */
static bool is_word(Word word, const char *text) { return word.text && !strcasecmp(word.text, text); }

static bool is_name(Word word, const char *text) { return word.text && text && !strcmp(word.text, text); }

static void expected(Parser *parser, Word word, const char *what) {
  const char *found = word.text ? arena_format(parser->arena, ", not '%.60s'", word.text) : "";
  FAIL(parser, word, "expected %s%s; the form is '%s'", what, found, parser->usage);
}

static Word next_name(Parser *parser, const char *what) {
  Word word = next_word(parser);
  if (!word.text) expected(parser, word, what);
  return word;
}

static int number_of(Parser *parser, Word word, int least, int most) {
  char *end = NULL;
  long long value = word.text ? strtoll(word.text, &end, 10) : 0;
  if (end && end != word.text && !*end && value >= least && value <= most) return (int)value;
  expected(parser, word, arena_format(parser->arena, "a number from %d to %d", least, most));
  return 0;
}

/* The rest of the line. Only the graph can tell its names apart. */
static Word next_expression(Parser *parser) {
  Word word = next_word(parser);
  if (!is_word(word, "at")) expected(parser, word, "'at'");
  word = next_place(parser);
  if (is_at_end(parser)) expected(parser, word, "an expression");
  Text text = {.arena = parser->arena};
  while (!is_at_end(parser)) {
    text_add(&text, "%c", blank_length(parser) ? ' ' : *parser->at);
    parser->at += MAX(blank_length(parser), 1);
  }
  word.text = text_string(&text);
  return word;
}

static void parse_operand(Parser *parser, char kind, Command *command) {
  if (kind == 'l' || kind == 'o') *(kind == 'l' ? &command->loop : &command->other) = next_name(parser, "a loop");
  if (kind == 'c') command->container = next_name(parser, "an array");
  if (kind == 'x') command->cut = next_expression(parser);
  if (!strchr("nNAb", kind)) return;
  Word word = next_word(parser);
  if (kind == 'n' || (kind == 'N' && word.text))
    command->number = number_of(parser, word, command->verb->least, command->verb->most);
  if (kind == 'A' && word.text && !(command->number = is_word(word, "all"))) expected(parser, word, "'all' or nothing");
  if (kind == 'b' && !(command->number = is_word(word, "after")) && !is_word(word, "before"))
    expected(parser, word, "'before' or 'after'");
}

static void open_section(Parser *parser, Word start, int first_loop, bool is_alone) {
  if (!parser->function) {
    FAIL(parser, start, "'%s' must follow a line 'function NAME'", start.text);
    return;
  }
  EACH(old, parser->function->sections)
    if (old->first_loop == first_loop && old->is_alone == is_alone)
      FAIL(parser, start, "this region already has commands, from line %d on", old->start.line);
  parser->section = NEW(parser->arena, Section);
  *parser->section = (Section){parser->path, start, first_loop, .is_alone = is_alone};
  parser->latest = NULL;
  PUSH(parser->arena, parser->function->sections, parser->section);
}

static void parse_command(Parser *parser, Word start) {
  Command command = {.start = start};
  for (int i = 0; i < LENGTH(verbs); i++)
    if (is_word(start, verbs[i].word)) command.verb = &verbs[i];
  const Verb *verb = command.verb;
  if (!verb) {
    Text all = {.arena = parser->arena};
    for (int i = 0; i < LENGTH(verbs); i++) text_add(&all, ", %s", verbs[i].word);
    FAIL(parser, start, "there is no command '%.60s'; a line begins with function, region%s", start.text, all.data);
    return;
  }
  if (!parser->section) open_section(parser, start, 1, false);
  if (!parser->section) return;
  parser->usage = arena_format(parser->arena, "%s%s%s", verb->word, *verb->usage ? " " : "", verb->usage);
  for (const char *kind = verb->operands; *kind; kind++) parse_operand(parser, *kind, &command);
  if (parser->latest && verb->phase < parser->latest->phase && verb->action != ACTION_THRESHOLD)
    FAIL(parser, start, "'%s' must come before '%s'", verb->word, parser->latest->word);
  if (!parser->latest || verb->phase > parser->latest->phase) parser->latest = verb;
  PUSH(parser->arena, parser->section->commands, command);
}

static void parse_version(Parser *parser) {
  parser->usage = "sluice VERSION";
  Word word = next_name(parser, "a version");
  if (word.text && !is_word(word, arena_format(parser->arena, "%d", SCRIPT_VERSION)))
    FAIL(parser, word, "this Sluice reads version %d of the language, not '%.60s'", SCRIPT_VERSION, word.text);
  parser->has_version = true;
}

static void parse_function(Parser *parser) {
  parser->usage = "function NAME";
  Word name = next_name(parser, "a name");
  EACH(old, parser->script->functions)
    if (is_name(name, old->name.text))
      FAIL(parser, name, "'%s' is already named in line %d", name.text, old->name.line);
  parser->function = NEW(parser->arena, FunctionScript);
  parser->function->name = name;
  parser->section = NULL;
  PUSH(parser->arena, parser->script->functions, parser->function);
}

static void parse_region(Parser *parser, Word start) {
  parser->usage = "region NUMBER [alone]";
  int first_loop = number_of(parser, next_word(parser), 1, 1000000);
  Word word = next_word(parser);
  if (word.text && !is_word(word, "alone")) expected(parser, word, "'alone' or nothing");
  open_section(parser, start, first_loop, word.text != NULL);
}

static void parse_line(Parser *parser) {
  const char *nul = memchr(parser->at, 0, (size_t)(parser->line_end - parser->at));
  if (nul) {
    parser->at = nul;
    FAIL(parser, next_place(parser), "this is no UTF-8 text; if it is UTF-16, save it again as UTF-8");
    return;
  }
  Word start = next_word(parser);
  if (!start.text) return;
  if (is_word(start, "sluice"))
    parse_version(parser);
  else if (!parser->has_version)
    FAIL(parser, start, "a script begins with the line 'sluice %d'", SCRIPT_VERSION);
  else if (is_word(start, "function"))
    parse_function(parser);
  else if (is_word(start, "region"))
    parse_region(parser, start);
  else
    parse_command(parser, start);
  Word extra = next_word(parser);
  if (extra.text && !parser->error) expected(parser, extra, "the end of the line");
}

const char *script_parse(Arena *arena, const char *path, const char *text, size_t length, Script *script) {
  Parser parser = {arena, path, text, .script = script};
  const char *end = text + length;
  if (length >= 3 && !memcmp(text, "\xef\xbb\xbf", 3)) parser.at += 3;
  while (parser.at < end && !parser.error) {
    parser.line++;
    parser.line_start = parser.line_end = parser.at;
    while (parser.line_end < end && *parser.line_end != '\n' && *parser.line_end != '\r') parser.line_end++;
    parse_line(&parser);
    parser.at = parser.line_end;
    parser.at += parser.at < end && *parser.at == '\r';
    parser.at += parser.at < end && *parser.at == '\n';
  }
  if (!parser.has_version)
    FAIL(&parser, ((Word){NULL, 1, 1}), "a script begins with the line 'sluice %d'", SCRIPT_VERSION);
  return parser.error;
}

const char *script_load(Arena *arena, const char *path, Script *script) {
  size_t length;
  const char *text = read_whole_file(arena, path, &length);
  return text ? script_parse(arena, path, text, length, script)
              : arena_format(arena, "-sluice-script: cannot read '%s': %s", path, strerror(errno));
}

const FunctionScript *script_for_function(const Script *script, const char *symbol, const char *name) {
  const FunctionScript *overload = NULL;
  EACH(function, script->functions) {
    size_t length = strlen(function->name.text);
    if (is_name(function->name, symbol) || is_name(function->name, name)) return function;
    if (!strncmp(function->name.text, name, length) && name[length] == '(') overload = function;
  }
  return overload;
}

const Section *script_for_state(const FunctionScript *function, const State *state) {
  EACH(section, function->sections)
    if (section->first_loop == state->first_loop && section->is_alone == state->is_alone) return section;
  return NULL;
}
