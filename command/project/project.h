/* The user's project, as the command builds it: in a copy, with the command standing in for every compiler. */
#ifndef SLUICE_COMMAND_PROJECT_H
#define SLUICE_COMMAND_PROJECT_H

#include "../request.h"

/* ---- roots.c: which folders make up the project ---- */

typedef struct {
  Strings folders; /* Real paths, none within another. They need not exist. */
  Strings aliases; /* Other spellings of places in them, through links. */
} Roots;

Roots find_roots(const Request *request);

/* ---- mirror.c: the copy. A path of the project has its copy at the same path below `prefix`. ---- */

typedef struct {
  Roots roots;
  const char *prefix;
} Mirror;

/* Makes the copy afresh, such that a build will compile all of it again. */
void fill_mirror(const Mirror *mirror);
/* Makes each absolute path of the project in the text lead into the copy. */
const char *relocate(const Mirror *mirror, const char *text);
const char *unrelocate(const Mirror *mirror, const char *text);

typedef struct {
  const char *path;
  struct stat status;
} Entry;

typedef VEC(Entry) Entries;

/* The files and folders in the copy, each folder before its contents. */
Entries list_mirror(Arena *arena, const Mirror *mirror);
/* Copies the file again, if `entry` was an unchanged copy. */
void restore_entry(const Mirror *mirror, const Entry *entry);
/* Whether it is a program or shared library, and was not merely copied. */
bool is_built_program(const Entry *entry);
void remove_copied_programs(const Mirror *mirror);

/* ---- arguments.c: a compiler's command line ---- */

typedef enum { NO_SOURCE, C_SOURCE, FORTRAN_SOURCE } SourceKind;

typedef struct {
  const char *word, *value; /* The value is null unless it is a word of its own. */
  bool is_input;
  SourceKind source;
  const char *language; /* For an input, what -x has said of it, or null. */
} Argument;

typedef struct {
  VEC(Argument) arguments; /* All but -o and -x. */
  const char *output;      /* May be null. */
} Invocation;

SourceKind source_kind(const char *path);
/* Response files are read, and their words put in their place. */
Invocation read_invocation(Strings given);
bool has_argument(const Invocation *invocation, const char *list);

/* ---- stand_in.c ---- */

#define WORK_VARIABLE "SLUICE_WORK"

/* Does the work of the compiler `words[0]` with that driver of LLVM. Gives its exit status. */
int stand_in(const char *driver, int count, char **words);

/* ---- database.c ---- */

/* A shell command that builds the copy from its compile_commands.json. */
const char *database_command(const Request *request, const Mirror *mirror, const char *work);

/* ---- open.c and build.c ---- */

/* One source file as it was compiled, or one link. */
typedef struct {
  const char *folder; /* Holds its remark files, and its report in "pages". */
  const char *source; /* In the copy; empty for a link. */
  const char *output, *directory;
  const char *compiler; /* The one that the build named. */
  const char *skip;     /* The build's own -sluice-skip, or empty. */
  bool is_optimized;
} Unit;

typedef VEC(const Unit *) Units;

/* How to build. */
typedef struct {
  const char *title; /* "with Sluice" */
  bool has_plugin, has_pages;
  Strings options; /* The plugin's, after the user's. */
  Strings only;    /* The sources in which it differs from the last build. If there is none, it may differ in all. */
} Recipe;

/* The programs and libraries of one build. */
typedef struct Programs {
  const char *title, *folder;
  Strings paths;
} Programs;

typedef struct {
  const Request *request;
  Mirror mirror;
  const char *work;   /* The temporary folder that holds everything. */
  const char *folder; /* The copy of the current folder. */
  const char *plugin, *hook;
  const char *build, *run;
  Strings environment;
  Units units;
  const Programs *built, *installed, *unwanted;
  bool needs_fresh_copy; /* The build command does not work twice in one place. */
  int builds;
} Project;

/* The temporary folder goes when the command ends. */
Project *open_project(const Request *request);
/* The setting of LD_PRELOAD that adds the hook. */
const char *preload_setting(const Project *project);
/* The last lines of a file, each after a line break, and with the user's own paths. */
const char *tail_of(const Project *project, const char *path);
/* What the user has to add to a compile for the effect of the request and the options. */
const char *flags_for_user(const Project *project, Strings options);

const Programs *build(Project *project, const Recipe *recipe);
/* The same in silence; but null if it fails, or takes longer than that. */
const Programs *try_build(Project *project, const Recipe *recipe, double seconds);
/* Puts them where the run finds them. */
void install(Project *project, const Programs *programs);
/* Frees their room on the disk. */
void discard(Project *project, const Programs *programs);

#endif
