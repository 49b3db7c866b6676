/* What the parts of the visual report share. */
#ifndef SLUICE_REPORT_PAGE_H
#define SLUICE_REPORT_PAGE_H

#include "sluice/report.h"
#include "sluice/report_escape.h"

struct Report {
  Arena *arena;
  const char *source, *folder;
  const char *stem; /* Of the names of its files. */
  Text index, body, script;
  VEC(const char *) files; /* The source files that locations name. */
  int functions;
  bool lacks_graphviz;
  const char *error;
};

/* page.css and page.js, which the build turns into arrays. */
extern const unsigned char report_page_css[], report_page_js[];

/* ---- Source lines ---- */

typedef VEC(Location) LocationList;

/* The class of the elements that belong to a line, "at-FILE-LINE"; empty if the location is unknown. */
const char *location_class(Report *report, Location location);
/* The lines around the locations. */
void print_source(Report *report, Arena *arena, LocationList locations);

/* ---- Graphs and figures ---- */

/* `size` receives the number of its nodes or of its memlets, whichever is greater. */
const char *format_dot(Report *report, State *state, const Scope *root, const char *title, int *size);
/* The data from which page.js computes the figures, as JSON. */
void print_model(Text *text, State *state);

/* ---- Files ---- */

/* Creates the report's folders, and removes the graphs of an earlier run. */
void prepare_folder(Report *report);
/* Replaces the file in one step, so that no reader and no other compile sees half of it. Returns its path. */
const char *write_report_file(Report *report, const char *name, const char *contents);
/* The svg element for a DOT file, or null. */
const char *run_graphviz(Report *report, Arena *arena, const char *path);

#endif
