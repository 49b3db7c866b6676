// In C, a loop with a constant condition may run for ever, so it stays although nothing reads its results.
// RUN: %same_output %s
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

static void stop(int signal) { _exit(write(1, "still running\n", 14) < 0); }

__attribute__((noinline)) void spin(int n, const int *next) {
  int *unread = malloc(n * sizeof *unread);
  for (int i = 0; i < n; i++) unread[i] = next[i];
  int at = 1;
  while (1) {
    if (at < 0) break;
    at = next[at];
  }
  for (int i = 0; i < n; i++) unread[i] += at;
  free(unread);
}

int next[] = {-1, 2, 1};

int main(void) {
  signal(SIGVTALRM, stop);
  setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 20000}, NULL);
  spin(3, next);
  return 1;
}
