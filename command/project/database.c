/* Builds from a compile_commands.json. That file says how to compile, but not how to link. If a program is needed, the
 * link is the user's --link, or else the work of the build folder that holds the file, or else one of all objects. */
#include "project.h"

typedef struct {
  const char *folder, *source, *object;
  Strings words;
} Compile;

typedef VEC(Compile) Compiles;

static Compile read_entry(const char *path, const json_t *entry, size_t index) {
  Compile compile = {path_in(folder_name(path), text_at(entry, "directory")), .words = texts_at(entry, "arguments")};
  if (!compile.words.count) compile.words = split_words(text_at(entry, "command"));
  if (!compile.words.count || !*text_at(entry, "file") || !*text_at(entry, "directory"))
    fail("entry %zu of '%s' needs a \"directory\", a \"file\", and a \"command\" or \"arguments\"", index + 1, path);
  compile.source = path_in(compile.folder, text_at(entry, "file"));
  const char *object = read_invocation(compile.words).output, *name = base_name(compile.source);
  if (!object) object = text_at(entry, "output");
  if (!*object) object = format("%.*so", (int)(strlen(name) - strlen(extension(name))), name);
  compile.object = path_in(compile.folder, object);
  return compile;
}

static Compiles read_database(const char *path) {
  json_error_t error;
  const json_t *entries = keep_json(json_loads(read_text(path), 0, &error));
  if (!entries) fail("%s:%d:%d: this is no JSON: %s", path, error.line, error.column, error.text);
  if (!json_array_size(entries)) fail("'%s' holds no list of compile commands", path);
  Compiles compiles = {0};
  for (size_t i = 0; i < json_array_size(entries); i++) ADD(compiles, read_entry(path, json_array_get(entries, i), i));
  return compiles;
}

static const char *word_in_copy(const Mirror *mirror, const char *word) { return shell_word(relocate(mirror, word)); }

static void add_compile(Text *script, const Mirror *mirror, Compile compile) {
  const char *object = word_in_copy(mirror, compile.object);
  text_add(script, "[ %s -nt %s ] || (mkdir -p %s %s && cd %s &&", object, word_in_copy(mirror, compile.source),
           word_in_copy(mirror, folder_name(compile.object)), word_in_copy(mirror, compile.folder),
           word_in_copy(mirror, compile.folder));
  EACH(word, compile.words) text_add(script, " %s", word_in_copy(mirror, word));
  text_add(script, ")\n");
}

/* The word of the run command that is the program: the first that is a path. */
static const char *program_of(const char *run) {
  Strings words = split_words(run);
  EACH(word, words)
    if (strchr(word, '/') && !strchr(word, '=')) return word;
  fail("a compile_commands.json does not say how to link; give that command with --link");
}

static void add_link(Text *script, const Mirror *mirror, Compiles compiles, const char *run) {
  bool has_cxx = false, has_fortran = false, has_openmp = false;
  Strings objects = {0};
  EACH(compile, compiles) {
    has_fortran |= source_kind(compile.source) == FORTRAN_SOURCE;
    has_cxx |= source_kind(compile.source) == C_SOURCE && !equal(extension(compile.source), "c");
    has_openmp |= contains(compile.words, "-fopenmp");
    if (has_argument((Invocation[]){read_invocation(compile.words)}, "-c"))
      add_once(&objects, word_in_copy(mirror, compile.object));
  }
  if (!objects.count) return;
  const char *program = program_of(run);
  note("linking all objects into '%s'; --link gives another command", program);
  text_add(script, "%s %s%s%s -lm -o %s\n", shell_word(path_in(SLUICE_LLVM_TOOLS, has_fortran ? "flang" : "clang")),
           join(objects, " "), has_cxx ? " -lstdc++" : "", has_openmp ? " -fopenmp" : "",
           word_in_copy(mirror, program));
}

const char *database_command(const Request *request, const Mirror *mirror, const char *work) {
  Compiles compiles = read_database(request->database);
  const char *folder = real_path(folder_name(real_path(request->database)));
  if (!request->link && exists(path_in(folder, "CMakeCache.txt")))
    return format("cmake --build %s --parallel \"$(nproc)\"", word_in_copy(mirror, folder));
  if (!request->link && exists(path_in(folder, "build.ninja")))
    return format("ninja -C %s", word_in_copy(mirror, folder));
  Text script = new_text();
  EACH(compile, compiles) add_compile(&script, mirror, compile);
  if (request->link)
    text_add(&script, "%s\n", relocate(mirror, request->link));
  else if (request->run)
    add_link(&script, mirror, compiles, request->run);
  write_text(path_in(work, "compile.sh"), text_string(&script));
  return format("sh -e %s/compile.sh", work);
}
