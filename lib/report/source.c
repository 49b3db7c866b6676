/* The source lines beside a graph. */
#include "page.h"

#include <llvm-c/DebugInfo.h>

const char *source_path(Arena *arena, Location location) {
  LLVMMetadataRef file = location.handle ? LLVMDIScopeGetFile(LLVMDILocationGetScope(location.handle)) : NULL;
  unsigned length = 0;
  const char *folder = file ? LLVMDIFileGetDirectory(file, &length) : NULL;
  return length && *location.file != '/' ? arena_format(arena, "%.*s/%s", (int)length, folder, location.file)
                                         : location.file;
}

static int file_number(Report *report, const char *name) {
  for (int i = 0; i < report->files.count; i++)
    if (!strcmp(report->files.items[i], name)) return i;
  PUSH(report->arena, report->files, arena_format(report->arena, "%s", name));
  return report->files.count - 1;
}

const char *location_class(Report *report, Location location) {
  return location.line ? arena_format(report->arena, "at-%d-%d", file_number(report, location.file), location.line)
                       : "";
}

/* A line is shown if it is close to a location, or in a short gap between two. */
static bool is_shown(LocationList locations, const char *file, int line) {
  enum { MARGIN = 2, GAP = 12 };
  int behind = INT32_MAX, ahead = INT32_MAX;
  EACH(location, locations) {
    if (!location.line || strcmp(location.file, file) != 0) continue;
    if (location.line <= line) behind = MIN(behind, line - location.line);
    if (location.line >= line) ahead = MIN(ahead, location.line - line);
  }
  return MIN(behind, ahead) <= MARGIN || (int64_t)behind + ahead <= GAP;
}

static void print_file(Report *report, Arena *arena, LocationList locations, Location at) {
  size_t length;
  const char *text = read_whole_file(arena, source_path(arena, at), &length);
  if (!text) text = read_whole_file(arena, at.file, &length);
  text_add(&report->body, "<p class=\"file\">%s%s</p>\n", escape_html(arena, at.file), text ? "" : " cannot be read");
  if (text && !strncmp(text, "\xef\xbb\xbf", 3)) text += 3;
  int shown = 0;
  for (at.line = 1; text && *text; at.line++) {
    size_t width = strcspn(text, "\r\n");
    if (is_shown(locations, at.file, at.line)) {
      text_add(&report->body, "<div class=\"line %s%s\"><span>%d</span><code>%s</code></div>\n",
               location_class(report, at), shown && shown + 1 < at.line ? " gap" : "", at.line,
               escape_html(arena, arena_format(arena, "%.*s", (int)width, text)));
      shown = at.line;
    }
    text += width;
    text += *text == '\r';
    text += *text == '\n';
  }
}

void print_source(Report *report, Arena *arena, LocationList locations) {
  VEC(const char *) printed = {0};
  EACH(location, locations) {
    bool is_new = location.line > 0;
    EACH(file, printed) is_new = is_new && strcmp(file, location.file) != 0;
    if (!is_new) continue;
    PUSH(arena, printed, location.file);
    print_file(report, arena, locations, location);
  }
  if (!printed.count)
    text_add(&report->body, "<p class=\"note\">Compile with -g to see the source and its names.</p>\n");
}
