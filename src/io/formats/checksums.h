// The two 32-bit CRCs that file formats use.
#pragma once

#include <cstdint>
#include <string_view>

namespace headrace::io {

// That of zip, gzip and zlib's `crc32`.
uint32_t crc32_ieee(std::string_view bytes);

// Castagnoli's.
uint32_t crc32c(std::string_view bytes);

}  // namespace headrace::io
