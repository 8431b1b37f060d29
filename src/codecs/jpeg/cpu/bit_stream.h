// A scan's data without its stuffed zeros and restart markers, copied only as far as it is needed.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>

#include "codecs/common/image_info.h"

namespace headrace::codecs::jpeg_cpu {

// The bits from `position` on, first bit highest. At least kBitsInView of them are the stream's.
constexpr uint32_t kBitsInView = 57;
inline uint64_t peek(const uint8_t* stream, size_t position) {
  uint64_t word;
  std::memcpy(&word, stream + position / 8, sizeof(word));
  if constexpr (std::endian::native == std::endian::little) word = __builtin_bswap64(word);
  return word << (position % 8);
}

class BitStream {
 public:
  // How far past `bits()` one may still peek.
  static constexpr uint32_t kOverhangBits = 128;

  explicit BitStream(Bytes scan);

  const uint8_t* data() const { return data_.get(); }
  uint32_t bits() const { return 8 * size_; }

  // Copies until there are `bits` in all, or up to the next marker or the end of the file.
  void extend_to(size_t bits);
  void extend_to_marker() { extend_to(SIZE_MAX); }

  // At a marker: moves past it, if it is the one that ends the interval of this number.
  bool pass_restart_marker(uint32_t interval);

 private:
  Bytes rest_;
  std::unique_ptr<uint8_t[]> data_;
  size_t size_ = 0;
};

}  // namespace headrace::codecs::jpeg_cpu
