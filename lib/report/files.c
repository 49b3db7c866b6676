/* The report's files, and the run of Graphviz. */
#include "page.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

static void fail(Report *report, const char *path) {
  if (!report->error)
    report->error = arena_format(report->arena, "-sluice-report: cannot write '%s': %s", path, strerror(errno));
}

static bool is_graph_file(const char *name) {
  size_t length = strlen(name);
  return length > 4 && !strcmp(name + length - 4, ".dot");
}

void prepare_folder(Report *report) {
  const char *graphs = arena_format(report->arena, "%s/%s/", report->folder, report->stem);
  for (const char *slash = graphs; (slash = strchr(slash + 1, '/'));) {
    const char *path = arena_format(report->arena, "%.*s", (int)(slash - graphs), graphs);
    if (mkdir(path, 0777) && errno != EEXIST && access(path, F_OK)) fail(report, path);
  }
  DIR *listing = opendir(graphs);
  if (!listing) return;
  for (const struct dirent *entry; (entry = readdir(listing));)
    if (is_graph_file(entry->d_name)) unlink(arena_format(report->arena, "%s%s", graphs, entry->d_name));
  closedir(listing);
}

const char *write_report_file(Report *report, const char *name, const char *contents) {
  const char *path = arena_format(report->arena, "%s/%s", report->folder, name);
  const char *draft = arena_format(report->arena, "%s.%ld.part", path, (long)getpid());
  FILE *file = fopen(draft, "wb");
  bool is_written = file && fputs(contents, file) >= 0;
  if (file) is_written &= !fclose(file);
  if (!is_written || rename(draft, path)) {
    fail(report, path);
    unlink(draft);
  }
  return path;
}

/* Tells whether dot has started, with the file as its input. */
static bool start_graphviz(Report *report, int input, int output, pid_t *process) {
  char program[] = "dot", format[] = "-Tsvg";
  posix_spawn_file_actions_t actions;
  if (posix_spawn_file_actions_init(&actions)) return false;
  posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  int error = posix_spawnp(process, program, &actions, NULL, (char *[]){program, format, NULL}, environ);
  posix_spawn_file_actions_destroy(&actions);
  report->lacks_graphviz |= error == ENOENT;
  return !error;
}

const char *run_graphviz(Report *report, Arena *arena, const char *path) {
  int ends[2], input = report->lacks_graphviz ? -1 : open(path, O_RDONLY | O_CLOEXEC);
  if (input < 0) return NULL;
  if (pipe(ends)) {
    close(input);
    return NULL;
  }
  pid_t process;
  bool has_started = start_graphviz(report, input, ends[1], &process);
  close(input);
  close(ends[1]);
  Text svg = {.arena = arena};
  char buffer[4096];
  for (ssize_t count; (count = read(ends[0], buffer, sizeof buffer)) > 0 || (count && errno == EINTR);)
    if (count > 0) text_add(&svg, "%.*s", (int)count, buffer);
  close(ends[0]);
  while (has_started && waitpid(process, NULL, 0) < 0 && errno == EINTR) {
  }
  const char *drawing = text_string(&svg);
  return strstr(drawing, "</svg>") ? strstr(drawing, "<svg") : NULL;
}
