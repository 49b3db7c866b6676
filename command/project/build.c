/* Builds the copy, again and again. Every build runs the user's command in the same place, after the objects that are
 * to change have been removed. The programs of each build are put aside, so that runs can take turns. */
#include "../hook/hook.h"
#include "project.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static const char *work_file(const Project *project, const char *name) { return path_in(project->work, name); }

static void write_recipe(const Project *project, const Recipe *recipe) {
  const Request *request = project->request;
  Strings options = {0};
  add_all(&options, request->options);
  add_all(&options, recipe->options);
  write_json(work_file(project, "recipe.json"),
             keep_json(json_pack("{sososo sisi}", "plugin", json_text(recipe->has_plugin ? project->plugin : ""),
                                 "flags", json_texts(request->flags), "options", json_texts(options), "has_pages",
                                 recipe->has_pages, "is_watched", request->subcommand != TRY)));
}

static int compare_units(const void *a, const void *b) {
  return strcmp((*(const Unit *const *)a)->source, (*(const Unit *const *)b)->source);
}

static Units read_units(const Project *project) {
  Units units = {0};
  Strings keys = list_folder(work_file(project, "units"));
  EACH(key, keys) {
    const char *folder = path_in(work_file(project, "units"), key);
    const json_t *record = read_json(path_in(folder, "unit.json"));
    if (!record) continue;
    Unit *unit = MAKE(Unit);
    *unit = (Unit){folder,
                   text_at(record, "source"),
                   text_at(record, "output"),
                   text_at(record, "directory"),
                   text_at(record, "compiler"),
                   text_at(record, "skip"),
                   int_at(record, "optimized")};
    ADD(units, unit);
  }
  if (units.count) qsort((void *)units.items, (size_t)units.count, sizeof *units.items, compare_units);
  return units;
}

static void invalidate(const Project *project, Strings only) {
  EACH(unit, project->units) {
    if (only.count && !contains(only, unit->source)) continue;
    remove_tree(unit->folder);
    if (is_within(unit->output, project->mirror.prefix)) unlink(unit->output);
    if (is_within(unit->source, project->mirror.prefix)) utimensat(AT_FDCWD, unit->source, NULL, 0);
  }
}

static const char *watched_units;
static int units_before;

static const char *count_progress(void) {
  int count = list_folder(watched_units).count - units_before;
  return count > 0 ? format("%d file%s", count, plural(count)) : "";
}

static Ending run_build(const Project *project, double seconds) {
  Process process = {shell_command(project->build), .folder = project->folder,
                     .output = work_file(project, "build.log"), .time_limit = seconds, .describe = count_progress};
  add_all(&process.environment, project->environment);
  ADD(process.environment, preload_setting(project));
  ADD(process.environment, format(STAND_IN_VARIABLE "=%s", real_path("/proc/self/exe")));
  ADD(process.environment, format(WORK_VARIABLE "=%s", project->work));
  watched_units = work_file(project, "units");
  units_before = list_folder(watched_units).count;
  unlink(work_file(project, "failed"));
  Ending ending = run_process(&process);
  Strings outside = split_lines(read_text(work_file(project, "outside")));
  if (outside.count)
    fail("the build writes into '%s', outside the folders that were copied; add --copy %s", outside.items[0],
         shell_word(outside.items[0]));
  return ending;
}

static int count_sources(Units units) {
  int count = 0;
  EACH(unit, units) count += *unit->source != 0;
  return count;
}

/* A rule without prerequisites runs only if its target is absent. */
static Ending build_afresh(const Project *project, double seconds) {
  if (project->builds) {
    remove_tree(work_file(project, "units"));
    fill_mirror(&project->mirror);
  }
  Ending ending = run_build(project, seconds);
  if (!has_succeeded(ending) || count_sources(read_units(project))) return ending;
  remove_copied_programs(&project->mirror);
  return run_build(project, seconds);
}

/* A command such as "mkdir build && …" fails the second time, and one that keeps stamps does nothing. */
static Ending build_again(Project *project, const Recipe *recipe, double seconds) {
  install(project, project->built);
  invalidate(project, recipe->only);
  Ending ending = run_build(project, seconds);
  if (ending.is_late || exists(work_file(project, "failed"))) return ending;
  project->needs_fresh_copy =
      !has_succeeded(ending) || count_sources(read_units(project)) < count_sources(project->units);
  return project->needs_fresh_copy ? build_afresh(project, seconds) : ending;
}

static const Programs *put_aside(Project *project, const char *title) {
  Programs *programs = MAKE(Programs);
  *programs = (Programs){title, .folder = format("%s/programs/%d", project->work, project->builds)};
  make_folders(programs->folder);
  Arena *arena = arena_create();
  Entries entries = list_mirror(arena, &project->mirror);
  EACH(entry, entries) {
    if (!is_built_program(&entry)) continue;
    copy_file(entry.path, format("%s/%d", programs->folder, programs->paths.count));
    ADD(programs->paths, format("%s", entry.path));
  }
  arena_destroy(arena);
  return project->built = project->installed = programs;
}

/* All get one time, so that a run command such as "make check" finds nothing to do. */
void install(Project *project, const Programs *programs) {
  if (project->installed == programs) return;
  struct stat status;
  for (int i = 0; i < programs->paths.count; i++) {
    make_folders(folder_name(programs->paths.items[i]));
    copy_file(format("%s/%d", programs->folder, i), programs->paths.items[i]);
    stat(programs->paths.items[i], &status);
  }
  EACH(path, programs->paths) utimensat(AT_FDCWD, path, (struct timespec[]){status.st_mtim, status.st_mtim}, 0);
  project->installed = programs;
}

/* Those of the last build are needed for the next. */
void discard(Project *project, const Programs *programs) {
  if (project->unwanted && project->unwanted != project->built) remove_tree(project->unwanted->folder);
  if (programs == project->built)
    project->unwanted = programs;
  else
    remove_tree(programs->folder);
}

static void review_first_build(const Project *project) {
  Strings foreign = {0}, dropped = {0}, lines = split_lines(read_text(work_file(project, "dropped")));
  int sources = count_sources(project->units), optimized = 0;
  EACH(unit, project->units) {
    optimized += *unit->source && unit->is_optimized;
    if (!strstr(unit->compiler, "lang")) add_once(&foreign, unit->compiler);
  }
  if (!sources)
    fail("the build ran no C, C++ or Fortran compiler; it must compile the program, with a compiler named like cc, "
         "gcc, clang, g++, gfortran or flang, and must not clear the environment%s",
         tail_of(project, work_file(project, "build.log")));
  if (!optimized) fail("the build compiles nothing at -O2 or -O3, where Sluice acts; change it, or add --flags -O3");
  if (optimized < sources)
    note("%d of %d files are not compiled at -O2 or -O3, and Sluice leaves them alone", sources - optimized, sources);
  if (foreign.count) note("LLVM " SLUICE_LLVM_VERSION " stands in for %s, in every build", join(foreign, " and "));
  EACH(line, lines) add_once(&dropped, line);
  if (dropped.count) note("these flags are left out, since LLVM does not know them: %s", shell_words(dropped));
}

static Ending attempt(Project *project, const Recipe *recipe, double seconds) {
  write_recipe(project, recipe);
  bool is_first = !project->builds;
  Ending ending =
      is_first || project->needs_fresh_copy ? build_afresh(project, seconds) : build_again(project, recipe, seconds);
  project->builds++;
  project->installed = NULL;
  if (!has_succeeded(ending)) return ending;
  project->units = read_units(project);
  if (is_first) review_first_build(project);
  put_aside(project, recipe->title);
  return ending;
}

const Programs *try_build(Project *project, const Recipe *recipe, double seconds) {
  return has_succeeded(attempt(project, recipe, seconds)) ? project->built : NULL;
}

const Programs *build(Project *project, const Recipe *recipe) {
  progress("building %s", recipe->title);
  Ending ending = attempt(project, recipe, 0);
  if (!has_succeeded(ending))
    fail("the build %s %s%s", recipe->title, describe_ending(ending),
         tail_of(project, work_file(project, "build.log")));
  return project->built;
}
