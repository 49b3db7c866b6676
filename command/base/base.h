/* What every part of the command uses: memory, strings, messages, files and processes. A failure that the command
 * cannot go on from ends it, through `fail`. */
#ifndef SLUICE_COMMAND_BASE_H
#define SLUICE_COMMAND_BASE_H

#include "sluice/support.h"

#include <jansson.h>
#include <regex.h>
#include <stdio.h>
#include <sys/stat.h>

/* ---- strings.c. All memory lives as long as the command. ---- */

Arena *lasting(void);
/* For work that is repeated and takes much: has all come from that arena, and gives the one to go back to. */
Arena *allocate_from(Arena *arena);
#define ADD(vec, ...) PUSH(lasting(), vec, __VA_ARGS__)
#define MAKE(Type) NEW(lasting(), Type)

typedef VEC(const char *) Strings;

const char *format(const char *pattern, ...) PRINTF_LIKE(1);
static inline Text new_text(void) { return (Text){.arena = lasting()}; }
static inline bool equal(const char *a, const char *b) { return !strcmp(a, b); }
static inline bool starts_with(const char *text, const char *start) { return !strncmp(text, start, strlen(start)); }
static inline const char *plural(double count) { return count == 1 ? "" : "s"; }
bool ends_with(const char *text, const char *end);
/* Whether the word is among those of the list, which blanks separate. */
bool is_one_of(const char *word, const char *list);
bool contains(Strings strings, const char *string);
void add_once(Strings *strings, const char *string);
void add_all(Strings *strings, Strings more);
const char *join(Strings strings, const char *separator);
Strings split_lines(const char *text);
const char *replace_all(const char *text, const char *old, const char *replacement);
/* Sixteen digits. */
const char *hash_of(const char *data, size_t length);

/* The words as a shell would see them, with nothing expanded. */
Strings split_words(const char *text);
const char *shell_word(const char *word);
const char *shell_words(Strings words);
/* A regular expression that matches the text itself. */
const char *regex_literal(const char *text);

/* ---- json.c ---- */

/* Gives the value to the command's arena. */
json_t *keep_json(json_t *value);
/* Null if the file is absent or no JSON. */
json_t *read_json(const char *path);
void write_json(const char *path, const json_t *value);
void print_json(const json_t *value);
/* Bytes that are no UTF-8 become U+FFFD. */
json_t *json_text(const char *text);
json_t *json_texts(Strings strings);
/* A member that is absent is "", 0 or empty. */
const char *text_at(const json_t *object, const char *key);
int int_at(const json_t *object, const char *key);
Strings texts_at(const json_t *object, const char *key);

/* ---- messages.c ---- */

enum { EXIT_DIFFERENT = 1, EXIT_USAGE = 2, EXIT_TROUBLE = 3 };

_Noreturn void fail(const char *pattern, ...) PRINTF_LIKE(1);
_Noreturn void fail_usage(const char *pattern, ...) PRINTF_LIKE(1);
void note(const char *pattern, ...) PRINTF_LIKE(1);
/* Says what the command is doing. On a terminal, that line is redrawn in place. */
void progress(const char *pattern, ...) PRINTF_LIKE(1);
/* The same for one of many like steps, of which a log gets only one now and then. */
void progress_often(const char *pattern, ...) PRINTF_LIKE(1);
/* Shows that the step still goes on. */
void progress_tick(const char *detail);
void progress_end(void);
void progress_silence(void);
/* Without the control characters that a terminal would obey. */
const char *printable(const char *text);
const char *format_seconds(double seconds);
double now(void);

/* ---- files.c ---- */

typedef struct {
  const char *data;
  size_t length;
} Bytes;

const char *path_in(const char *folder, const char *name);
const char *base_name(const char *path);
const char *folder_name(const char *path);
const char *extension(const char *path);
const char *current_folder(void);
/* From the root, without "." and "..". Links stay. */
const char *absolute_path(const char *path);
/* The same with links resolved, as far as the path exists. */
const char *real_path(const char *path);
bool is_within(const char *path, const char *folder);
bool exists(const char *path);
bool is_folder(const char *path);
/* The names in a folder, sorted. */
Strings list_folder(const char *path);
void make_folders(const char *path);
void remove_tree(const char *path);
/* A file that cannot be read is empty. */
Bytes map_file(const char *path);
void unmap_file(Bytes bytes);
const char *read_text(const char *path);
/* Replaces the file in one step. */
void write_text(const char *path, const char *text);
void copy_file(const char *from, const char *to);
/* For a result, before the long work begins. Its folder need not exist yet. */
void insist_on_writable(const char *path);

/* ---- process.c ---- */

typedef struct {
  Strings words;
  Strings environment; /* Settings of the form NAME=VALUE, beyond or in place of the command's own. */
  const char *folder, *input, *output, *errors;
  double time_limit;             /* In seconds; 0 for none. */
  const char *(*describe)(void); /* A detail for the progress line. */
} Process;

typedef struct {
  int status;   /* As waitpid gives it. */
  bool is_late; /* It was ended at its time limit. */
  double seconds;
} Ending;

/* From then on, Ctrl-C ends the running child with all of its own, and the command through its exit handlers. */
void catch_interrupts(void);
void check_interrupts(void);
/* A child that runs at that time makes the command fail with the message. 0 lifts the deadline. */
void set_deadline(double time, const char *message);
Strings shell_command(const char *command);
Ending run_process(const Process *process);
static inline bool has_succeeded(Ending ending) { return !ending.status && !ending.is_late; }
/* "exited with 2" */
const char *describe_ending(Ending ending);

#endif
