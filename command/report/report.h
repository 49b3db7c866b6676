/* What the report says, for the three forms in which it says it. */
#ifndef SLUICE_COMMAND_REPORT_H
#define SLUICE_COMMAND_REPORT_H

#include "../measure/measure.h"

typedef enum { REWRITTEN, REFUSED, OBSTRUCTED, NO_GAIN, UNSEEN } Status;

typedef struct {
  const Remark *remark;
  const char *text, *remedy; /* The remark's two parts; the latter may be empty. */
} Finding;

typedef VEC(Finding) Findings;

typedef struct {
  const Nest *nest;
  const char *place;  /* "solver.c:14" */
  const char *caller; /* The function that has inlined the version that runs; or null. */
  const char *page;   /* The address of its file's page; or null. */
  double share;
  Status status;
  Findings rewrites, obstacles, around; /* The last are the obstacles of a loop around it. */
  VEC(const Region *) guards;           /* The versions whose guards have run. */
} Row;

typedef struct {
  const char *source, *page;
} FilePage;

typedef struct {
  const Request *request;
  Project *project;
  const char *folder;
  Profile profile; /* Without runs if there is no run command. */
  Ranking ranking;
  VEC(Row) rows;
  VEC(FilePage) pages;
} Summary;

/* ---- rows.c ---- */

/* `pages` gives the address of each unit's page. */
void make_rows(Summary *summary, const Table *pages);
/* "rewritten", "guard fails" */
const char *status_name(Status status);
/* "passed 5 of 8 times; 3 times, there is too little work" */
const char *describe_tally(const Tally *tally);
const char *why_unseen(const Row *row);
/* "10.4% at line 12, 3.1% at line 30", or "". */
const char *describe_parts(const Summary *summary, const Row *row);
/* "guard in 'main'" */
const char *name_guard(const Row *row, const Region *region);

/* ---- table.c, page.c and json.c ---- */

void print_table(const Summary *summary);
const char *format_page(const Summary *summary);
json_t *summary_json(const Summary *summary);

#endif
