// What the parsers of containers read from: a file, or the memory of a test or a fuzzer.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/pool.h"

namespace headrace::io {

// A run of bytes in a source.
struct Extent {
  uint64_t offset = 0, size = 0;

  uint64_t end() const { return offset + size; }
  bool lies_within(uint64_t total) const { return offset <= total && size <= total - offset; }
};

class ByteSource {
 public:
  virtual ~ByteSource() = default;

  virtual size_t size() const = 0;

  // Whether a read costs a round trip, so that one large read is better than a few small ones.
  virtual bool is_remote() const { return false; }

  // Fills all of `to`, or throws.
  virtual void read(size_t offset, std::span<char> to) const = 0;
};

class MemorySource final : public ByteSource {
 public:
  explicit MemorySource(std::string_view bytes) : bytes_(bytes) {}

  size_t size() const override { return bytes_.size(); }
  void read(size_t offset, std::span<char> to) const override;

 private:
  std::string_view bytes_;
};

// The bytes of `extent`, counted from 0.
class SourcePart final : public ByteSource {
 public:
  SourcePart(const ByteSource& source, Extent extent);

  size_t size() const override { return extent_.size; }
  void read(size_t offset, std::span<char> to) const override;

 private:
  const ByteSource& source_;
  Extent extent_;
};

// Parts of a source, read in as few requests as are worth it.
class FetchedParts {
 public:
  FetchedParts() = default;

  // Leaves out what does not lie within the source, or is too large to be worth a copy.
  FetchedParts(const ByteSource& source, std::vector<Extent> wanted, Pool& memory);

  // Returns false, and reads nothing, unless it has all of those bytes.
  bool read(size_t offset, std::span<char> to) const;

 private:
  struct Part {
    Extent extent;
    Array<char> bytes;
  };
  std::vector<Part> parts_;
};

// The same bytes as `source`, which is asked only for those that `parts` lacks.
class Prefetched final : public ByteSource {
 public:
  Prefetched(const ByteSource& source, const FetchedParts& parts)
      : source_(source), parts_(parts) {}

  size_t size() const override { return source_.size(); }
  void read(size_t offset, std::span<char> to) const override {
    if (!parts_.read(offset, to)) source_.read(offset, to);
  }

 private:
  const ByteSource& source_;
  const FetchedParts& parts_;
};

// The first `size` bytes, or all of a shorter source.
std::string head_of(const ByteSource& source, size_t size);

// Throws if the source ends too early.
std::string read_extent(const ByteSource& source, Extent extent);

inline std::string read_all(const ByteSource& source) { return head_of(source, source.size()); }

// Serves a parser's small reads from few large ones. It reads further ahead while the parser's
// reads lie close together, and little while it jumps over large records.
class ReadWindow {
 public:
  explicit ReadWindow(const ByteSource& source) : source_(&source) {}

  uint64_t source_size() const { return source_->size(); }

  // Valid until the next call. Throws if the source ends too early.
  std::string_view view(Extent extent);

 private:
  const ByteSource* source_;
  std::string bytes_;
  uint64_t start_ = 0;
};

// The little-endian number at `offset`, which the caller knows to lie in `bytes`.
template <class T>
T number_at(std::string_view bytes, size_t offset) {
  static_assert(std::endian::native == std::endian::little);
  T number;
  std::memcpy(&number, bytes.data() + offset, sizeof number);
  return number;
}

// The reverse of `number_at`.
template <class T>
void append_number(std::string& bytes, T number) {
  bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
}

// For keeping values of a type without padding, on this machine.
template <class T>
std::string_view as_bytes(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

template <class T>
std::vector<T> from_bytes(std::string_view bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  bytes.copy(reinterpret_cast<char*>(values.data()), values.size() * sizeof(T));
  return values;
}

}  // namespace headrace::io
