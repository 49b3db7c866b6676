/* The copy of the project. It lies at the project's own path below a prefix, and what is beside that path is linked in,
 * so "../include" still leads somewhere:
 *
 *   PREFIX/home/ann/solver/    a copy
 *   PREFIX/home/ann/include    a link to /home/ann/include
 *
 * Text files that hold the project's absolute path, as those of a configured build folder do, get the prefix too. */
#include "project.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

/* Compiled files are given this time, so that a build takes them for stale. */
enum { LONG_AGO = 1 };

static bool is_name_byte(char c) { return isalnum((unsigned char)c) || (c && strchr("_.-+~*%", c)) || c & 0x80; }

/* True of "-I/src" and "dir=/src", and false of "lib/src" and "$(TOP)/src". */
static bool may_begin_path(const char *text, const char *at) {
  const char *word = NULL;
  for (; at > text && (is_name_byte(at[-1]) || strchr("\"'@", at[-1])); at--)
    if (is_name_byte(at[-1])) word = at - 1;
  return (!word || *word == '-') && (at == text || !strchr("/)}", at[-1]));
}

/* Make, ninja and the shell each escape a blank or a quote in their own way. */
static bool spells(const char *at, const char *path) {
  for (; *path; path++, at++) {
    while (*at && *at != *path && strchr("\\$'\"", *at)) at++;
    if (*at != *path) return false;
    if (*path == '\'' && starts_with(at, "'\\''")) at += 3;
  }
  return !is_name_byte(*at);
}

static bool spells_any(const char *at, Strings paths) {
  EACH(path, paths)
    if (spells(at, path)) return true;
  return false;
}

/* The next place, from `at` on, at which a path of the project begins. */
static const char *find_path(const Mirror *mirror, const char *text, const char *at) {
  for (; (at = strchr(at, '/')); at++)
    if ((spells_any(at, mirror->roots.folders) || spells_any(at, mirror->roots.aliases)) && may_begin_path(text, at) &&
        !starts_with(at, mirror->prefix))
      return at;
  return NULL;
}

static const char *relocate_in(Arena *arena, const Mirror *mirror, const char *text) {
  Text result = {.arena = arena};
  const char *rest = text;
  for (const char *at = text; (at = find_path(mirror, text, at)); rest = at++)
    text_add(&result, "%.*s%s", (int)(at - rest), rest, mirror->prefix);
  if (!result.length) return text;
  text_add(&result, "%s", rest);
  return text_string(&result);
}

const char *relocate(const Mirror *mirror, const char *text) { return relocate_in(lasting(), mirror, text); }

const char *unrelocate(const Mirror *mirror, const char *text) { return replace_all(text, mirror->prefix, ""); }

static const char *copy_of(const Mirror *mirror, const char *path) { return format("%s%s", mirror->prefix, path); }

static bool begins_with(Bytes bytes, const char *start) {
  return bytes.length >= strlen(start) && !memcmp(bytes.data, start, strlen(start));
}

static bool is_compiled(const char *path, Bytes bytes) {
  return begins_with(bytes, "\177ELF") || begins_with(bytes, "!<arch>") || begins_with(bytes, "BC\xc0\xde") ||
         is_one_of(extension(path), "gch pch");
}

static void rewrite_paths(const Mirror *mirror, Bytes bytes, const char *copy) {
  enum { LARGEST_TEXT = 128 << 20 };
  if (bytes.length > LARGEST_TEXT || memchr(bytes.data, 0, bytes.length) || !memchr(bytes.data, '/', bytes.length))
    return;
  Arena *arena = arena_create();
  const char *text = memcpy(arena_alloc(arena, bytes.length + 1), bytes.data, bytes.length);
  const char *moved = relocate_in(arena, mirror, text);
  FILE *file = moved == text ? NULL : fopen(copy, "wb");
  if (moved != text && (!file || fputs(moved, file) < 0 || fclose(file)))
    fail("cannot write '%s': %s", copy, strerror(errno));
  arena_destroy(arena);
}

static void copy_contents(const Mirror *mirror, const char *path, const struct stat *status) {
  const char *copy = copy_of(mirror, path);
  copy_file(path, copy);
  Bytes bytes = map_file(path);
  rewrite_paths(mirror, bytes, copy);
  struct timespec time = is_compiled(path, bytes) ? (struct timespec){.tv_sec = LONG_AGO} : status->st_mtim;
  if (!source_kind(path)) utimensat(AT_FDCWD, copy, (struct timespec[]){time, time}, 0);
  unmap_file(bytes);
}

static void make_link(const char *target, const char *path) {
  if (symlink(target, path) && errno != EEXIST) fail("cannot make the link '%s': %s", path, strerror(errno));
}

static void copy_link(const Mirror *mirror, const char *path) {
  char target[PATH_MAX] = "";
  if (readlink(path, target, sizeof target - 1) > 0) make_link(relocate(mirror, target), copy_of(mirror, path));
}

static void copy_tree(const Mirror *mirror, const char *path, double *bytes) {
  static const double most_bytes = 20e9;
  struct stat status;
  check_interrupts();
  progress_tick("");
  if (equal(path, folder_name(mirror->prefix)) || lstat(path, &status)) return;
  if (S_ISLNK(status.st_mode)) {
    copy_link(mirror, path);
  } else if (ends_with(path, "/.git/objects")) {
    /* They are many, and a build only reads them. */
    make_link(path, copy_of(mirror, path));
  } else if (S_ISDIR(status.st_mode)) {
    make_folders(copy_of(mirror, path));
    Strings names = list_folder(path);
    EACH(name, names) copy_tree(mirror, path_in(path, name), bytes);
  } else if (S_ISREG(status.st_mode) && !access(path, R_OK)) {
    if ((*bytes += (double)status.st_size) > most_bytes)
      fail("there are over 20 GB to copy in %s; move large data elsewhere, and leave a link to it",
           join(mirror->roots.folders, " and "));
    copy_contents(mirror, path, &status);
  }
}

static void link_surroundings(const Mirror *mirror, Strings places) {
  Strings ancestors = {0};
  EACH(place, places)
    for (const char *at = place; !equal(at, "/");) add_once(&ancestors, at = folder_name(at));
  EACH(folder, ancestors) make_folders(copy_of(mirror, folder));
  EACH(folder, ancestors) {
    Strings names = list_folder(folder);
    EACH(name, names) {
      const char *path = path_in(folder, name);
      if (!contains(places, path)) make_link(path, copy_of(mirror, path));
    }
  }
}

void fill_mirror(const Mirror *mirror) {
  Strings places = {0};
  add_all(&places, mirror->roots.folders);
  add_all(&places, mirror->roots.aliases);
  remove_tree(mirror->prefix);
  link_surroundings(mirror, places);
  double bytes = 0;
  EACH(folder, mirror->roots.folders) copy_tree(mirror, folder, &bytes);
  EACH(alias, mirror->roots.aliases) make_link(copy_of(mirror, real_path(alias)), copy_of(mirror, alias));
}

static void list_tree(Entries *entries, const char *path) {
  Entry entry = {.path = path};
  if (lstat(path, &entry.status) || equal(base_name(path), ".git")) return;
  ADD(*entries, entry);
  Strings names = S_ISDIR(entry.status.st_mode) ? list_folder(path) : (Strings){0};
  EACH(name, names) list_tree(entries, path_in(path, name));
}

Entries list_mirror(Arena *arena, const Mirror *mirror) {
  Arena *before = allocate_from(arena);
  Entries entries = {0};
  EACH(folder, mirror->roots.folders) list_tree(&entries, copy_of(mirror, folder));
  allocate_from(before);
  return entries;
}

void restore_entry(const Mirror *mirror, const Entry *entry) {
  const char *original = entry->path + strlen(mirror->prefix);
  struct stat status;
  if (lstat(original, &status) || !S_ISREG(status.st_mode) || status.st_mtim.tv_sec != entry->status.st_mtim.tv_sec ||
      status.st_mtim.tv_nsec != entry->status.st_mtim.tv_nsec)
    return;
  make_folders(folder_name(entry->path));
  copy_contents(mirror, original, &status);
}

static bool is_program(const Entry *entry) {
  if (!S_ISREG(entry->status.st_mode) || !(entry->status.st_mode & S_IXUSR || strstr(base_name(entry->path), ".so")))
    return false;
  Bytes bytes = map_file(entry->path);
  bool is_elf = begins_with(bytes, "\177ELF");
  unmap_file(bytes);
  return is_elf;
}

bool is_built_program(const Entry *entry) { return entry->status.st_mtim.tv_sec != LONG_AGO && is_program(entry); }

void remove_copied_programs(const Mirror *mirror) {
  Entries entries = list_mirror(lasting(), mirror);
  EACH(entry, entries)
    if (is_program(&entry) || equal(extension(entry.path), "o")) unlink(entry.path);
}
