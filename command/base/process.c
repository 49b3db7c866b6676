/* Runs one child at a time, in a process group of its own, so that a time limit or Ctrl-C ends all that it started.
 * The signals that matter stay blocked, and are taken while waiting. */
#include "base.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static struct {
  double time;
  const char *message;
} deadline;

void set_deadline(double time, const char *message) {
  deadline.time = time;
  deadline.message = message;
}

/* A signal that the caller has chosen to ignore, as nohup does, is none. */
static sigset_t interrupts(void) {
  static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};
  sigset_t signals;
  sigemptyset(&signals);
  for (int i = 0; i < LENGTH(numbers); i++) {
    struct sigaction action;
    if (!sigaction(numbers[i], NULL, &action) && action.sa_handler != SIG_IGN) sigaddset(&signals, numbers[i]);
  }
  return signals;
}

void catch_interrupts(void) {
  sigset_t signals = interrupts();
  sigaddset(&signals, SIGCHLD);
  signal(SIGCHLD, SIG_DFL);
  sigprocmask(SIG_BLOCK, &signals, NULL);
}

static _Noreturn void stop_for(int signal_number) {
  progress_end();
  fputs("sluice: stopped\n", stderr);
  exit(128 + signal_number);
}

void check_interrupts(void) {
  sigset_t signals = interrupts();
  int signal_number = sigtimedwait(&signals, NULL, &(struct timespec){0});
  if (signal_number > 0) stop_for(signal_number);
}

Strings shell_command(const char *command) {
  Strings words = {0};
  ADD(words, "/bin/sh");
  ADD(words, "-c");
  ADD(words, command);
  return words;
}

static char **environment_with(Strings settings) {
  Strings all = {0};
  for (char **old = environ; *old; old++) {
    bool is_replaced = false;
    EACH(setting, settings) is_replaced |= !strncmp(setting, *old, strcspn(setting, "=") + 1);
    if (!is_replaced) ADD(all, *old);
  }
  add_all(&all, settings);
  ADD(all, NULL);
  return (char **)all.items;
}

static void redirect(posix_spawn_file_actions_t *actions, const Process *process) {
  enum { WRITING = O_WRONLY | O_CREAT | O_TRUNC | O_APPEND };
  posix_spawn_file_actions_addopen(actions, STDIN_FILENO, process->input ? process->input : "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(actions, STDOUT_FILENO, process->output, WRITING, 0666);
  if (process->errors)
    posix_spawn_file_actions_addopen(actions, STDERR_FILENO, process->errors, WRITING, 0666);
  else
    posix_spawn_file_actions_adddup2(actions, STDOUT_FILENO, STDERR_FILENO);
  if (process->folder) posix_spawn_file_actions_addchdir_np(actions, process->folder);
}

static pid_t start(const Process *process, char **environment) {
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  sigset_t none;
  sigemptyset(&none);
  posix_spawn_file_actions_init(&actions);
  redirect(&actions, process);
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
  Strings words = {0};
  add_all(&words, process->words);
  ADD(words, NULL);
  pid_t child;
  int error = posix_spawn(&child, words.items[0], &actions, &attributes, (char **)words.items, environment);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (error) fail("cannot run '%s': %s", words.items[0], strerror(error));
  return child;
}

/* The first signal lets a program such as ninja, whose jobs have groups of their own, end them. */
static void end_group(pid_t child) {
  enum { PATIENCE = 50 };
  kill(-child, SIGTERM);
  bool is_reaped = false;
  for (int i = 0; i < PATIENCE && !kill(-child, 0); i++) {
    nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
    is_reaped = is_reaped || waitpid(child, NULL, WNOHANG) == child;
  }
  kill(-child, SIGKILL);
  if (!is_reaped) waitpid(child, NULL, 0);
}

Ending run_process(const Process *process) {
  char **environment = environment_with(process->environment);
  sigset_t signals = interrupts();
  sigaddset(&signals, SIGCHLD);
  double started = now();
  pid_t child = start(process, environment);
  Ending ending = {0};
  while (waitpid(child, &ending.status, WNOHANG) != child) {
    int signal_number = sigtimedwait(&signals, NULL, &(struct timespec){.tv_nsec = 100000000});
    if (signal_number == SIGCHLD) continue;
    bool is_overdue = deadline.time > 0 && now() > deadline.time;
    ending.is_late = process->time_limit > 0 && now() - started > process->time_limit;
    if (signal_number > 0 || is_overdue || ending.is_late) end_group(child);
    if (signal_number > 0) stop_for(signal_number);
    if (is_overdue) fail("%s", deadline.message);
    if (ending.is_late) break;
    progress_tick(process->describe ? process->describe() : "");
  }
  ending.seconds = now() - started;
  return ending;
}

const char *describe_ending(Ending ending) {
  if (ending.is_late) return format("did not end within %s", format_seconds(ending.seconds));
  if (WIFSIGNALED(ending.status)) return format("was ended by a signal (%s)", strsignal(WTERMSIG(ending.status)));
  return format("exited with %d", WEXITSTATUS(ending.status));
}
