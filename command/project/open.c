/* Sets up the temporary folder in which all work is done, and finds the files that are installed with the command. */
#include "project.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static const Project *opened;

static void close_project(void) {
  progress_end();
  if (opened->request->keep)
    note("the copy is kept in %s, and the last build's log in %s/build.log", opened->folder, opened->work);
  else
    remove_tree(opened->work);
}

/* Beside the command in a build folder, or else where they are installed. */
static const char *find_library(const char *name) {
  const char *folder = folder_name(real_path("/proc/self/exe")), *path = path_in(folder, base_name(name));
  if (!exists(path)) path = absolute_path(path_in(path_in(folder, SLUICE_LIBRARY_FOLDER), name));
  if (!exists(path)) fail("'%s' is missing; install Sluice again", path);
  return path;
}

/* Its path goes into Makefiles and into LD_PRELOAD, unquoted. */
static const char *make_work_folder(void) {
  const char *parent = getenv("TMPDIR");
  parent = real_path(parent && is_folder(parent) ? parent : "/tmp");
  if (!equal(shell_word(parent), parent) || strpbrk(parent, ":,=%@")) parent = "/tmp";
  char *path = (char *)format("%s/sluice-XXXXXX", parent);
  if (!mkdtemp(path)) fail("cannot make a folder in '%s': %s", parent, strerror(errno));
  return path;
}

/* The compilers that a build names by default need not be installed: these come last on the path. */
static const char *offer_compilers(const Project *project) {
  static const char *const drivers[][2] = {
      {"clang", "cc gcc clang"}, {"clang++", "c++ g++ clang++"}, {"flang", "f77 f95 gfortran flang"}};
  const char *folder = path_in(project->work, "bin");
  make_folders(folder);
  for (int i = 0; i < LENGTH(drivers); i++) {
    Strings names = split_words(drivers[i][1]);
    EACH(name, names)
      if (symlink(path_in(SLUICE_LLVM_TOOLS, drivers[i][0]), path_in(folder, name)))
        fail("cannot make a link in '%s': %s", folder, strerror(errno));
  }
  return folder;
}

/* With a variable such as HOME, a build can put together a path of the project. */
static bool leads_to_project(const Project *project, const char *path) {
  if (*path != '/' || !is_folder(path) || equal(real_path(path), "/")) return false;
  EACH(root, project->mirror.roots.folders)
    if (is_within(root, real_path(path))) return true;
  return false;
}

static Strings environment_in_copy(const Project *project) {
  Strings settings = {0};
  const Mirror *mirror = &project->mirror;
  for (char **setting = environ; *setting; setting++) {
    const char *name = format("%.*s", (int)strcspn(*setting, "="), *setting), *value = getenv(name);
    if (!value || is_one_of(name, "PATH PWD TMPDIR")) continue;
    const char *moved =
        leads_to_project(project, value) ? format("%s%s", mirror->prefix, real_path(value)) : relocate(mirror, value);
    if (moved != value) ADD(settings, format("%s=%s", name, moved));
  }
  const char *path = getenv("PATH");
  ADD(settings, format("PATH=%s:%s", relocate(mirror, path ? path : "/usr/bin:/bin"), offer_compilers(project)));
  ADD(settings, format("PWD=%s", project->folder));
  ADD(settings, format("TMPDIR=%s/tmp", project->work));
  return settings;
}

Project *open_project(const Request *request) {
  Project *project = MAKE(Project);
  project->request = request;
  project->plugin = find_library("libSluice.so");
  project->mirror.roots = find_roots(request);
  project->work = make_work_folder();
  project->mirror.prefix = path_in(project->work, "copy");
  project->folder = format("%s%s", project->mirror.prefix, current_folder());
  opened = project;
  atexit(close_project);
  project->hook = path_in(project->work, "hook.so");
  copy_file(find_library("sluice/libSluiceHook.so"), project->hook);
  make_folders(path_in(project->work, "tmp"));
  project->environment = environment_in_copy(project);
  project->build = request->build ? relocate(&project->mirror, request->build)
                                  : database_command(request, &project->mirror, project->work);
  project->run = request->run ? relocate(&project->mirror, request->run) : NULL;
  progress("copying %s", join(project->mirror.roots.folders, " and "));
  fill_mirror(&project->mirror);
  return project;
}

const char *preload_setting(const Project *project) {
  const char *others = getenv("LD_PRELOAD");
  return format("LD_PRELOAD=%s%s%s", others ? others : "", others ? ":" : "", project->hook);
}

const char *tail_of(const Project *project, const char *path) {
  enum { LINES = 25, BYTES = 1 << 14 };
  Bytes bytes = map_file(path);
  size_t length = MIN(bytes.length, BYTES);
  Strings lines = split_lines(format("%.*s", (int)length, bytes.data + bytes.length - length));
  unmap_file(bytes);
  Text text = new_text();
  for (int i = MAX(0, lines.count - LINES); i < lines.count; i++) text_add(&text, "\n  | %.400s", lines.items[i]);
  return unrelocate(&project->mirror, text_string(&text));
}

const char *flags_for_user(const Project *project, Strings options) {
  Strings words = {0}, all = {0};
  EACH(option, project->request->options)
    if (!starts_with(option, "-sluice-script=") || !strstr(join(options, " "), "-sluice-script=")) ADD(all, option);
  add_all(&all, options);
  add_all(&words, project->request->flags);
  ADD(words, format("-fpass-plugin=%s", project->plugin));
  if (SLUICE_OPTIONS_NEED_LOADING && all.count) ADD(words, format("-fplugin=%s", project->plugin));
  /* A script names loops as debug information does. */
  if (strstr(join(all, " "), "-sluice-script=") && !contains(words, "-g")) ADD(words, "-g");
  EACH(option, all) {
    ADD(words, "-mllvm");
    ADD(words, option);
  }
  return shell_words(words);
}
