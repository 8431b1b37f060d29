#include "io/fs/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "core/error.h"
#include "io/fs/path.h"

namespace headrace::io {
namespace {

int open_for_reading(const std::string& path) {
  constexpr int kFlags = O_RDONLY | O_CLOEXEC | O_NOCTTY;
  // Without O_NONBLOCK a pipe would wait for its writer. With it, a file that a file server has
  // leased out is refused at first.
  int descriptor = TEMP_FAILURE_RETRY(open(path.c_str(), kFlags | O_NONBLOCK));
  if (descriptor < 0 && errno == EWOULDBLOCK) {
    descriptor = TEMP_FAILURE_RETRY(open(path.c_str(), kFlags));
  }
  if (descriptor < 0) fail_on_path("open", path, errno);
  return descriptor;
}

size_t size_of_regular_file(int descriptor, const std::string& path) {
  struct stat status {};
  if (fstat(descriptor, &status) != 0) fail_on_path("read", path, errno);
  if (!S_ISREG(status.st_mode)) {
    const char* kind = S_ISDIR(status.st_mode)    ? "folder"
                       : S_ISFIFO(status.st_mode) ? "pipe"
                                                  : "device";
    fail(ErrorKind::kIo, "cannot read \"{}\": it is a {}, not a file", path, kind);
  }
  return status.st_size;
}

}  // namespace

File::File(std::string path) : path_(std::move(path)) {
  check_path(path_);
  descriptor_ = open_for_reading(path_);
  try {
    size_ = size_of_regular_file(descriptor_, path_);
  } catch (...) {
    close(descriptor_);
    throw;
  }
}

File::~File() { close(descriptor_); }

void File::read(size_t offset, std::span<char> to) const {
  while (!to.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(pread(descriptor_, to.data(), to.size(), offset));
    if (count < 0) fail_on_path("read", path_, errno);
    if (count == 0) {
      fail(ErrorKind::kIo, "cannot read \"{}\": it had {} bytes when opened, but has none at {}",
           path_, size_, offset);
    }
    offset += count;
    to = to.subspan(count);
  }
}

FileStatus File::status() const {
  struct stat status {};
  if (fstat(descriptor_, &status) != 0) fail_on_path("read", path_, errno);
  constexpr uint64_t kSecond = 1'000'000'000;
  return {static_cast<size_t>(status.st_size),
          static_cast<int64_t>(status.st_mtim.tv_sec * kSecond + status.st_mtim.tv_nsec),
          status.st_nlink > 0};
}

}  // namespace headrace::io
