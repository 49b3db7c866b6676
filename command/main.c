/* The `sluice` command: tries Sluice on a whole build, reports on its loops, and tunes their schedules. */
#include "hook/hook.h"
#include "project/project.h"

int main(int count, char **words) {
  if (count > 3 && equal(words[1], STAND_IN_WORD)) return stand_in(words[2], count - 3, words + 3);
  /* It is still needed when the exit handlers run. */
  static Request request;
  request = read_request(count, words);
  catch_interrupts();
  int status = request.subcommand == TRY      ? sluice_try(&request)
               : request.subcommand == REPORT ? sluice_report(&request)
                                              : sluice_tune(&request);
  if (fflush(stdout)) fail("cannot write to standard output");
  return status;
}
