// Bytes that are read in order, from any position.
#pragma once

#include <sys/types.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <stdexcept>

#include "dali/glue/config.h"

namespace dali {
inline namespace HEADRACE_HEADERS {

using ::ssize_t;

struct EndOfStream : std::out_of_range {
  explicit EndOfStream(const char* message = "the stream has ended") : std::out_of_range(message) {}
};

class InputStream {
 public:
  virtual ~InputStream() = default;

  // May read less than is asked for, and reads nothing at the end.
  virtual size_t Read(void* to, size_t bytes) = 0;
  virtual void SeekRead(ptrdiff_t position, int whence = SEEK_SET) = 0;
  virtual ssize_t TellRead() const = 0;
  virtual size_t Size() const = 0;
  ssize_t SSize() const { return static_cast<ssize_t>(Size()); }

  // These three read all, or throw EndOfStream.
  void ReadBytes(void* to, size_t bytes) {
    for (size_t done = 0; done < bytes;) {
      const size_t more = Read(static_cast<char*>(to) + done, bytes - done);
      if (more == 0) throw EndOfStream();
      if (more > bytes - done) throw std::runtime_error("the stream cannot be read");
      done += more;
    }
  }
  template <class T>
  void ReadAll(T* to, size_t count) {
    ReadBytes(to, count * sizeof(T));
  }
  template <class T>
  T ReadOne() {
    T value{};
    ReadBytes(&value, sizeof value);
    return value;
  }

  template <class T = char>
  void Skip(ssize_t count = 1) {
    SeekRead(count * ssize_t{sizeof(T)}, SEEK_CUR);
  }
};

// Over memory that the caller keeps.
class MemInputStream : public InputStream {
 public:
  MemInputStream() = default;
  MemInputStream(const void* data, size_t size) : data_(data), size_(size) {}

  size_t Read(void* to, size_t bytes) override {
    const size_t count = std::min(bytes, size_ - next_);
    if (count > 0) std::memcpy(to, static_cast<const char*>(data_) + next_, count);
    next_ += count;
    return count;
  }

  void SeekRead(ptrdiff_t position, int whence = SEEK_SET) override {
    const size_t origin = whence == SEEK_CUR ? next_ : whence == SEEK_END ? size_ : 0;
    const size_t target = origin + static_cast<size_t>(position);  // huge if before the start
    if (target > size_) throw std::out_of_range("the position is outside the stream");
    next_ = target;
  }

  ssize_t TellRead() const override { return static_cast<ssize_t>(next_); }
  size_t Size() const override { return size_; }

 private:
  const void* data_ = nullptr;
  size_t size_ = 0, next_ = 0;
};

}  // namespace HEADRACE_HEADERS
}  // namespace dali
