// Reading the fields of binary files, and the errors that all codecs share.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "core/error.h"

namespace headrace::codecs {

using Bytes = std::span<const uint8_t>;

// An unsigned number of `size` bytes. Throws if they are not all there.
inline uint64_t read_number(Bytes bytes, size_t at, size_t size,
                            std::endian order = std::endian::little) {
  require(at <= bytes.size() && size <= bytes.size() - at,
          "the file is cut short inside its header");
  uint64_t value = 0;
  for (size_t i = 0; i < size; ++i) {
    value = value << 8 | bytes[at + (order == std::endian::big ? i : size - 1 - i)];
  }
  return value;
}

inline bool has_text_at(Bytes bytes, size_t at, std::string_view text) {
  const std::string_view all(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  return at <= all.size() && all.substr(at).starts_with(text);
}

// For an image whose size is checked against the most that its coding can pack into a byte.
inline void require_room(bool fits, std::string_view format, int64_t height, int64_t width,
                         size_t file_size) {
  require(fits,
          "the {} claims a size of {}x{}, which its {} bytes cannot hold: it is damaged or cut "
          "short",
          format, width, height, file_size);
}

}  // namespace headrace::codecs
