/* A user's own schedule. docs/script.md defines the language. */
#ifndef SLUICE_SCRIPT_H
#define SLUICE_SCRIPT_H

#include "sluice/transform.h"

enum { SCRIPT_VERSION = 1 };

typedef struct {
  const char *text; /* Null where an operand is absent. */
  int line, column;
} Word;

/* Commands come in this order. Storage is chosen for a final schedule, and a flat loop hides its dependences. */
typedef enum { PHASE_ORDER, PHASE_STORAGE, PHASE_FLAT } Phase;

typedef enum { ACTION_STEP, ACTION_SELECT, ACTION_SHARE, ACTION_CONTRACT, ACTION_THRESHOLD, ACTION_WEIGH } Action;

typedef struct {
  const char *word;
  /* A letter for each operand: l and o are loops, c is a container, n a number and N an optional one, A an optional
   * "all", b "before" or "after", and x "at" with an expression. */
  const char *operands;
  const char *usage;
  StepKind step;
  int least, most; /* Of the number. */
  Phase phase;
  Action action;
} Verb;

typedef struct {
  const Verb *verb;
  Word start, loop, other, container, cut;
  int number;
} Command;

/* The commands for one state. */
typedef struct Section {
  const char *path;
  Word start;
  int first_loop;
  bool is_alone;
  VEC(Command) commands;
} Section;

typedef struct {
  Word name;
  VEC(Section *) sections;
} FunctionScript;

typedef struct {
  VEC(FunctionScript *) functions;
} Script;

/* Null, or the first error, as "path:line:column: problem". */
const char *script_parse(Arena *arena, const char *path, const char *text, size_t length, Script *script);
const char *script_load(Arena *arena, const char *path, Script *script);
/* The part for a function, by its symbol, its demangled name, or that name without the parameters. May be null. */
const FunctionScript *script_for_function(const Script *script, const char *symbol, const char *name);
const Section *script_for_state(const FunctionScript *function, const State *state);
const char *script_error(Arena *arena, const char *path, Word word, const char *format, ...) PRINTF_LIKE(4);

/* Runs the commands that come before storage is chosen, or those that come after. A failure is an error remark. */
void run_script(State *state, bool has_storage);

/* "region 2 alone" */
const char *state_heading(State *state);
/* The section that gives a state the schedule that it has. Adds nothing if no rewrite was expected to pay. */
void print_section(Text *text, State *state);

#endif
