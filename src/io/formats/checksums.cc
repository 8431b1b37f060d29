#include "io/formats/checksums.h"

#include <isa-l/crc.h>

#include <algorithm>

namespace headrace::io {

uint32_t crc32_ieee(std::string_view bytes) {
  return crc32_gzip_refl(0, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
}

uint32_t crc32c(std::string_view bytes) {
  constexpr size_t kLongestCall = size_t{1} << 30;  // the library counts in `int`
  uint32_t crc = ~0U;
  while (!bytes.empty()) {
    const size_t size = std::min(bytes.size(), kLongestCall);
    auto* data = reinterpret_cast<unsigned char*>(const_cast<char*>(bytes.data()));
    crc = crc32_iscsi(data, static_cast<int>(size), crc);
    bytes.remove_prefix(size);
  }
  return ~crc;
}

}  // namespace headrace::io
