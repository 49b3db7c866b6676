/* Text that stays text. Bytes that are no UTF-8 become U+FFFD. */
#ifndef SLUICE_REPORT_ESCAPE_H
#define SLUICE_REPORT_ESCAPE_H

#include "sluice/support.h"

const char *escape_html(Arena *arena, const char *text);
const char *escape_dot(Arena *arena, const char *text);
/* For a JSON string, also inside a script element. */
const char *escape_json(Arena *arena, const char *text);

#endif
