/* The graph, shown to people. */
#ifndef SLUICE_REPORT_H
#define SLUICE_REPORT_H

#include "sluice/sdfg.h"

void print_state(Text *text, State *state, const Scope *root, int indent);
void print_sdfg(Text *text, const Sdfg *graph);

#endif
