#include "codecs/common/file_bytes.h"

#include <cstdio>

namespace headrace::codecs {

int64_t FileCursor::seek(int64_t offset, int whence) {
  const int64_t base = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? offset_ : size();
  return offset_ = base + std::clamp(offset, -base, size() - base);
}

int64_t FileCursor::read(void* out, int64_t wanted) noexcept {
  try {
    const std::span<const uint8_t> part = bytes_.view(offset_, std::max<int64_t>(wanted, 0));
    std::ranges::copy(part, static_cast<uint8_t*>(out));
    offset_ += std::ssize(part);
    return std::ssize(part);
  } catch (...) {
    failure_ = std::current_exception();
    return 0;
  }
}

}  // namespace headrace::codecs
