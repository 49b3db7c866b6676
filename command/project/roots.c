/* Finds the folders that a build may write into: the current one, those above it that belong to the same build, and
 * those that the commands name. */
#include "project.h"

#include <stdlib.h>

static bool holds_any(const char *folder, const char *names) {
  Strings words = split_words(names);
  EACH(name, words)
    if (exists(path_in(folder, name))) return true;
  return false;
}

static bool holds_build(const char *folder) {
  return holds_any(folder, "Makefile makefile GNUmakefile CMakeLists.txt CMakeCache.txt meson.build build.ninja "
                           "configure compile_commands.json");
}

/* A stray Makefile does not make a project of these. */
static bool is_common_ground(const char *folder) {
  const char *home = getenv("HOME");
  return is_one_of(folder, "/ /tmp /var/tmp /home /usr") || (home && equal(folder, real_path(home)));
}

static void add_place(Roots *roots, const char *spelled) {
  const char *real = real_path(spelled);
  add_once(&roots->folders, real);
  for (const char *at = absolute_path(spelled); !equal(at, "/"); at = folder_name(at))
    if (!equal(at, real_path(at))) add_once(&roots->aliases, at);
}

/* The sources of a build folder that CMake or Meson has set up, or "". */
static const char *sources_of(const char *folder) {
  static const char key[] = "CMAKE_HOME_DIRECTORY:INTERNAL=";
  Strings lines = split_lines(read_text(path_in(folder, "CMakeCache.txt")));
  EACH(line, lines)
    if (starts_with(line, key)) return line + strlen(key);
  return text_at(json_object_get(read_json(path_in(folder, "meson-info/meson-info.json")), "directories"), "source");
}

static void add_project(Roots *roots, const char *folder) {
  add_place(roots, folder);
  if (is_folder(sources_of(folder))) add_place(roots, sources_of(folder));
  for (const char *at = real_path(folder); !exists(path_in(at, ".git")) && !is_common_ground(folder_name(at));) {
    at = folder_name(at);
    if (!holds_build(at) && !exists(path_in(at, ".git"))) break;
    add_place(roots, at);
  }
}

/* Expands a "~" or a variable at the start, as the shell will. */
static const char *expand_start(const char *word) {
  bool has_braces = starts_with(word, "${"), is_home = starts_with(word, "~/");
  if (!is_home && *word != '$') return word;
  const char *name = word + 1 + has_braces;
  int length = is_home ? 0 : (int)strcspn(name, "/}");
  const char *value = getenv(is_home ? "HOME" : format("%.*s", length, name));
  return value ? format("%s%s", value, name + length + (name[length] == '}')) : word;
}

static void add_named(Roots *roots, const char *word, const char *before) {
  bool is_target = is_one_of(before, "cd -C -B -o --build --directory setup > >>");
  if (starts_with(word, "-C") || starts_with(word, "-B") || starts_with(word, "-o/") || *word == '>') {
    word += *word == '>' ? strspn(word, ">") : 2;
    is_target = true;
  } else if (*word != '/' && strchr(word, '=')) {
    word = strchr(word, '=') + 1;
  }
  word = expand_start(format("%.*s", (int)strcspn(word, ";"), word));
  bool leads_out = *word == '/' || starts_with(word, "..");
  if (!*word || is_within(word, "/dev") || is_common_ground(real_path(word))) return;
  if (is_folder(word) && (holds_build(word) || (is_target && leads_out)))
    add_project(roots, word);
  else if (leads_out && (is_target || !exists(word)) && !strpbrk(word, "*?$:"))
    add_place(roots, word);
}

static void add_command(Roots *roots, const char *command) {
  Strings words = split_words(command ? command : "");
  for (int i = 0; i < words.count; i++) add_named(roots, words.items[i], i ? words.items[i - 1] : "");
}

static void add_database(Roots *roots, const char *path) {
  const json_t *entries = read_json(path);
  Strings folders = {0};
  for (size_t i = 0; i < json_array_size(entries); i++)
    add_once(&folders, path_in(folder_name(path), text_at(json_array_get(entries, i), "directory")));
  add_project(roots, folder_name(path));
  EACH(folder, folders) add_project(roots, folder);
}

static bool is_within_any(const char *path, Strings folders, const char *except) {
  EACH(folder, folders)
    if (folder != except && is_within(path, folder)) return true;
  return false;
}

Roots find_roots(const Request *request) {
  Roots all = {0}, roots = {0};
  const char *spelled = getenv("PWD");
  add_project(&all, spelled && equal(real_path(spelled), current_folder()) ? spelled : current_folder());
  add_command(&all, request->build);
  add_command(&all, request->link);
  add_command(&all, request->run);
  if (request->database) add_database(&all, request->database);
  EACH(folder, request->copies) add_place(&all, folder);
  if (contains(all.folders, "/")) fail("the project would be the whole file system; run this in the project's folder");
  EACH(folder, all.folders)
    if (!is_within_any(folder, all.folders, folder)) ADD(roots.folders, folder);
  Strings aliases = {0};
  EACH(alias, all.aliases)
    if (is_within_any(real_path(alias), roots.folders, NULL) && !is_within_any(alias, roots.folders, NULL))
      ADD(aliases, alias);
  EACH(alias, aliases)
    if (!is_within_any(alias, aliases, alias)) ADD(roots.aliases, alias);
  return roots;
}
