#include "codecs/jpeg/cpu/bit_stream.h"

#include <algorithm>

namespace headrace::codecs::jpeg_cpu {
namespace {

constexpr size_t kPadding = BitStream::kOverhangBits / 8 + sizeof(uint64_t);
constexpr uint8_t kMarkerPrefix = 0xFF, kFirstRestart = 0xD0;

}  // namespace

BitStream::BitStream(Bytes scan)
    : rest_(scan), data_(std::make_unique_for_overwrite<uint8_t[]>(scan.size() + kPadding)) {}

void BitStream::extend_to(size_t bits) {
  const size_t wanted = bits / 8 + 1;
  while (size_ < wanted && !rest_.empty()) {
    size_t plain = std::min(rest_.size(), wanted - size_);
    const void* prefix = std::memchr(rest_.data(), kMarkerPrefix, plain);
    if (prefix != nullptr) plain = static_cast<const uint8_t*>(prefix) - rest_.data();
    std::memcpy(&data_[size_], rest_.data(), plain);
    size_ += plain;
    rest_ = rest_.subspan(plain);
    if (prefix == nullptr || rest_.size() < 2 || rest_[1] != 0) break;
    data_[size_++] = kMarkerPrefix;
    rest_ = rest_.subspan(2);
  }
  std::memset(&data_[size_], 0, kPadding);
}

bool BitStream::pass_restart_marker(uint32_t interval) {
  const auto code = std::ranges::find_if(rest_, [](uint8_t byte) { return byte != kMarkerPrefix; });
  if (code == rest_.end() || *code != kFirstRestart + interval % 8) return false;
  rest_ = {code + 1, rest_.end()};
  return true;
}

}  // namespace headrace::codecs::jpeg_cpu
