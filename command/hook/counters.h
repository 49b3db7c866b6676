/* Finds the counters that the plugin has left in the data of the process. */
#ifndef SLUICE_COMMAND_HOOK_COUNTERS_H
#define SLUICE_COMMAND_HOOK_COUNTERS_H

#include "sluice/lower_counters.h"

typedef void (*CounterVisitor)(Counter *counter, void *user);

void visit_counters(CounterVisitor visit, void *user);
/* `request` is the value of CUT_VARIABLE. Calls `cut` from another thread, once that region has run so often. */
void watch_region(const char *request, void (*cut)(void));

void count_own_time(const char *label);

#endif
