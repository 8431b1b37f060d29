#include "io/fs/atomic_write.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <random>

#include "core/error.h"
#include "io/fs/path.h"

namespace headrace::io {
namespace {

constexpr int kMaxLinks = 40;  // as in Linux

// The file at the end of the links need not exist yet.
std::string follow_links(const std::string& path) {
  std::string target = path;
  for (int links = 0; links < kMaxLinks; links++) {
    char text[PATH_MAX];
    const ssize_t size = readlink(target.c_str(), text, sizeof text);
    if (size < 0) return target;
    target = join_path(folder_of(target), std::string_view(text, size));
  }
  fail_on_path("write", path, ELOOP);
}

// The next three return false with errno set.

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(descriptor, bytes.data(), bytes.size()));
    if (count < 0) return false;
    bytes.remove_prefix(count);
  }
  return true;
}

bool sync(int descriptor) {
  return fsync(descriptor) == 0 || errno == EINVAL;  // some file systems have nothing to sync
}

bool write_and_close(int descriptor, std::string_view bytes) {
  const bool written = write_all(descriptor, bytes) && sync(descriptor);
  const int cause = errno;
  const bool closed = close(descriptor) == 0;
  if (!written) errno = cause;
  return written && closed;
}

// Makes a rename last. The file is whole either way, so a failure is no error.
void sync_folder(const std::string& folder) {
  const int descriptor = open((folder + ".").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  sync(descriptor);
  close(descriptor);
}

}  // namespace

void write_file_atomically(const std::string& path, std::string_view bytes) {
  check_writable(path);
  const std::string target = follow_links(path);
  struct stat old {};
  const bool exists = stat(target.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {
    fail(ErrorKind::kIo, "cannot write \"{}\": it is there already, and is not a file", path);
  }

  std::random_device random;
  const std::string draft =
      fmt::format("{}.headrace-{:08x}{:08x}.tmp", folder_of(target), random(), random());
  const mode_t mode = exists ? old.st_mode & 0777 : 0666;
  const int descriptor = open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (descriptor < 0) fail_on_path("write", path, errno);
  if (exists) fchmod(descriptor, mode);  // undoes the umask, where the file system has modes

  if (!write_and_close(descriptor, bytes) || std::rename(draft.c_str(), target.c_str()) != 0) {
    const int cause = errno;
    unlink(draft.c_str());
    fail_on_path("write", path, cause);
  }
  sync_folder(folder_of(target));
}

}  // namespace headrace::io
