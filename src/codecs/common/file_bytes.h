// A file's bytes, of which a decoder may need only a few.
#pragma once

#include <algorithm>
#include <cstdint>
#include <exception>
#include <functional>
#include <span>
#include <string_view>
#include <utility>

#include "codecs/common/bytes.h"

namespace headrace::codecs {

class FileBytes {
 public:
  // Gives a part that lies inside the file, valid until the next call.
  using Read = std::function<std::span<const uint8_t>(size_t offset, size_t size)>;

  FileBytes(size_t size, Read read) : size_(size), read_(std::move(read)) {}

  // The memory must outlive the object.
  FileBytes(std::span<const uint8_t> file)
      : FileBytes(file.size(), [file](size_t at, size_t size) { return file.subspan(at, size); }) {}

  size_t size() const { return size_; }

  // These stop where the file does.
  std::span<const uint8_t> view(size_t offset, size_t size) const {
    offset = std::min(offset, size_);
    return read_(start_ + offset, std::min(size, size_ - offset));
  }
  FileBytes part(size_t offset, size_t size = SIZE_MAX) const {
    FileBytes result = *this;
    offset = std::min(offset, size_);
    result.start_ += offset;
    result.size_ = std::min(size, size_ - offset);
    return result;
  }

  bool has_text(size_t at, std::string_view text) const {
    return has_text_at(view(at, text.size()), 0, text);
  }
  uint64_t number(size_t at, size_t size, std::endian order = std::endian::little) const {
    return read_number(view(at, size), 0, size, order);
  }

 private:
  size_t start_ = 0, size_;
  Read read_;
};

// The file as a C library reads it. No exception may pass through that, so one is kept for later.
class FileCursor {
 public:
  explicit FileCursor(FileBytes bytes) : bytes_(std::move(bytes)) {}

  int64_t size() const { return static_cast<int64_t>(bytes_.size()); }
  int64_t tell() const { return offset_; }
  int64_t seek(int64_t offset, int whence);
  int64_t read(void* out, int64_t wanted) noexcept;

  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  FileBytes bytes_;
  int64_t offset_ = 0;
  std::exception_ptr failure_;
};

}  // namespace headrace::codecs
