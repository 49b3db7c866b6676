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

static Strings environment_in_copy(const Project *project) {
  Strings settings = {0};
  for (char **setting = environ; *setting; setting++) {
    const char *moved = relocate(&project->mirror, *setting);
    if (moved != *setting && !starts_with(moved, "PWD=") && !starts_with(moved, "TMPDIR=")) ADD(settings, moved);
  }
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
  add_all(&all, project->request->options);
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
