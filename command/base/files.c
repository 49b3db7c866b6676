/* Paths, folders and whole files. */
#include "base.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

const char *path_in(const char *folder, const char *name) {
  return *name == '/' ? name : format("%s%s%s", folder, ends_with(folder, "/") ? "" : "/", name);
}

const char *base_name(const char *path) { return strrchr(path, '/') ? strrchr(path, '/') + 1 : path; }

const char *folder_name(const char *path) {
  const char *slash = strrchr(path, '/');
  return !slash ? "." : slash == path ? "/" : format("%.*s", (int)(slash - path), path);
}

const char *extension(const char *path) {
  const char *dot = strrchr(base_name(path), '.');
  return dot ? dot + 1 : "";
}

const char *current_folder(void) {
  char path[PATH_MAX];
  if (!getcwd(path, sizeof path)) fail("cannot find the current folder: %s", strerror(errno));
  return format("%s", path);
}

const char *absolute_path(const char *path) {
  const char *result = *path == '/' ? "/" : current_folder();
  for (size_t length; *path; path += length + (path[length] == '/')) {
    length = strcspn(path, "/");
    const char *part = format("%.*s", (int)length, path);
    if (length && !equal(part, ".")) result = equal(part, "..") ? folder_name(result) : path_in(result, part);
  }
  return result;
}

const char *real_path(const char *path) {
  char resolved[PATH_MAX];
  if (realpath(path, resolved)) return format("%s", resolved);
  if (equal(path, folder_name(path))) return path;
  return absolute_path(path_in(real_path(folder_name(path)), base_name(path)));
}

bool is_within(const char *path, const char *folder) {
  return starts_with(path, folder) && (!path[strlen(folder)] || path[strlen(folder)] == '/' || equal(folder, "/"));
}

bool exists(const char *path) { return !access(path, F_OK); }

bool is_folder(const char *path) {
  struct stat status;
  return !stat(path, &status) && S_ISDIR(status.st_mode);
}

Strings list_folder(const char *path) {
  Strings names = {0};
  struct dirent **entries = NULL;
  int count = scandir(path, &entries, NULL, alphasort);
  for (int i = 0; i < count; i++) {
    if (!is_one_of(entries[i]->d_name, ". ..")) ADD(names, format("%s", entries[i]->d_name));
    free(entries[i]);
  }
  free((void *)entries);
  return names;
}

void make_folders(const char *path) {
  if (is_folder(path)) return;
  if (!equal(path, folder_name(path))) make_folders(folder_name(path));
  if (mkdir(path, 0777) && !is_folder(path)) fail("cannot make the folder '%s': %s", path, strerror(errno));
}

void remove_tree(const char *path) {
  struct stat status;
  if (lstat(path, &status)) return;
  if (S_ISDIR(status.st_mode)) {
    chmod(path, S_IRWXU);
    Strings names = list_folder(path);
    EACH(name, names) remove_tree(path_in(path, name));
  }
  remove(path);
}

Bytes map_file(const char *path) {
  struct stat status;
  int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return (Bytes){"", 0};
  size_t length = fstat(file, &status) ? 0 : (size_t)status.st_size;
  const void *data = length ? mmap(NULL, length, PROT_READ, MAP_PRIVATE, file, 0) : MAP_FAILED;
  close(file);
  return data == MAP_FAILED ? (Bytes){"", 0} : (Bytes){data, length};
}

void unmap_file(Bytes bytes) {
  if (bytes.length) munmap((void *)bytes.data, bytes.length);
}

const char *read_text(const char *path) {
  Bytes bytes = map_file(path);
  char *text = memcpy(arena_alloc(lasting(), bytes.length + 1), bytes.data, bytes.length);
  unmap_file(bytes);
  return starts_with(text, "\xef\xbb\xbf") ? text + 3 : text;
}

void write_text(const char *path, const char *text) {
  const char *draft = format("%s.%ld.part", path, (long)getpid());
  FILE *file = fopen(draft, "wb");
  bool is_written = file && fputs(text, file) >= 0;
  if (file) is_written &= !fclose(file);
  if (is_written && !rename(draft, path)) return;
  const char *reason = strerror(errno);
  unlink(draft);
  fail("cannot write '%s': %s", path, reason);
}

void copy_file(const char *from, const char *to) {
  struct stat status;
  int source = open(from, O_RDONLY | O_CLOEXEC);
  if (source < 0 || fstat(source, &status)) fail("cannot read '%s': %s", from, strerror(errno));
  unlink(to);
  int target = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, (status.st_mode & 0777) | S_IRUSR | S_IWUSR);
  ssize_t sent = target < 0 ? -1 : 1;
  while (sent > 0) sent = sendfile(target, source, NULL, 1 << 30);
  if (sent < 0 || close(target)) fail("cannot write '%s': %s", to, strerror(errno));
  close(source);
}

void insist_on_writable(const char *path) {
  const char *folder = folder_name(path);
  while (!exists(folder) && !equal(folder, folder_name(folder))) folder = folder_name(folder);
  if (is_folder(path) || !is_folder(folder) || access(folder, W_OK))
    fail_usage("cannot write '%s'; name another place with --output", path);
}
