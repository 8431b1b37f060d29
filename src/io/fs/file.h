// Reading local files. Every error names the path.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "io/fs/byte_source.h"

namespace headrace::io {

// Enough of a file's state to tell that it has changed.
struct FileStatus {
  size_t size = 0;
  int64_t modified = 0;  // in nanoseconds
  bool has_name = true;  // false once it is deleted or replaced
};

// A regular file, open for reading. Safe on any thread.
class File final : public ByteSource {
 public:
  // Throws, and does not wait, if the path is a pipe, a device or a folder.
  explicit File(std::string path);
  ~File() override;
  File(const File&) = delete;
  File& operator=(const File&) = delete;

  // As it was when the file was opened.
  size_t size() const override { return size_; }

  // Fills all of `to`, or throws.
  void read(size_t offset, std::span<char> to) const override;

  // As it is now.
  FileStatus status() const;

 private:
  std::string path_;
  int descriptor_ = -1;
  size_t size_ = 0;
};

}  // namespace headrace::io
